#include "tracepoint/print/addresses.h"

#include "base/cursor.h"

#define MAC_SIZE 6
#define IPV4_SIZE 4
#define IPV6_SIZE 16
#define IPV6_WORDS 8
/* Linux's numbers, the same on every architecture. */
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10
#define FLOW_LABEL_MASK 0x0fffffff

#define NETWORK_SWAP (!HOST_IS_BIG_ENDIAN)

static bool has_option(struct span suffix, char option)
{
	struct span options = span_from(suffix, 2);

	return memchr(options.data, option, options.size) != NULL;
}

bool print_mac_address(struct text *out, struct span suffix, struct span bytes)
{
	struct span option = span_from(suffix, 1);
	char address[MAC_SIZE];

	if (bytes.size < MAC_SIZE)
		return false;
	for (unsigned i = 0; i < MAC_SIZE; i++)
		address[i] = bytes.data[span_starts(option, "R") ? MAC_SIZE - 1 - i : i];
	text_hex_bytes(out, (struct span){ address, MAC_SIZE },
		       suffix.data[0] == 'm'    ? "" :
		       span_starts(option, "F") ? "-" :
						  ":");
	return true;
}

static void print_ipv4(struct text *out, const char *address, bool zeros, bool reversed)
{
	for (unsigned i = 0; i < IPV4_SIZE; i++) {
		uint8_t part = load_u8(address + (reversed ? IPV4_SIZE - 1 - i : i));

		if (i)
			text_char(out, '.');
		if (zeros)
			text_commit(out, put_digits(text_room(out), part, 3));
		else
			text_unsigned(out, part);
	}
}

static void print_ipv4_as_asked(struct text *out, struct span suffix, const char *address,
				bool swap)
{
	bool little_endian = swap == HOST_IS_BIG_ENDIAN;

	print_ipv4(out, address, suffix.data[0] == 'i',
		   has_option(suffix, 'l') || (has_option(suffix, 'h') && little_endian));
}

/* IPv4-mapped and ISATAP addresses. */
static bool ends_in_ipv4(const uint16_t *words)
{
	bool mapped = !(words[0] | words[1] | words[2] | words[3] | words[4]) && words[5] == 0xffff;

	return mapped || ((words[4] | 0x0200) == 0x0200 && words[5] == 0x5efe);
}

/* RFC 5952: the first longest run of two or more zeros becomes "::". */
static void print_short_ipv6(struct text *out, const char *address, const uint16_t *words)
{
	unsigned count = ends_in_ipv4(words) ? IPV6_WORDS - 2 : IPV6_WORDS;
	unsigned gap = IPV6_WORDS, longest = 1;

	for (unsigned i = 0, run = 0; i < count; i++) {
		run = words[i] ? 0 : run + 1;
		if (run > longest) {
			longest = run;
			gap = i + 1 - run;
		}
	}
	for (unsigned i = 0; i < count; i++) {
		if (i == gap) {
			text_string(out, i ? ":" : "::");
			i += longest - 1;
			continue;
		}
		text_hex(out, words[i], 1);
		if (i + 1 < IPV6_WORDS)
			text_char(out, ':');
	}
	if (count < IPV6_WORDS)
		print_ipv4(out, address + IPV6_SIZE - IPV4_SIZE, false, false);
}

static void print_ipv6(struct text *out, struct span suffix, const char *address)
{
	bool colons = suffix.data[0] == 'I';
	uint16_t words[IPV6_WORDS];

	for (size_t i = 0; i < IPV6_WORDS; i++)
		words[i] = load_u16(address + 2 * i, NETWORK_SWAP);
	if (colons && has_option(suffix, 'c')) {
		print_short_ipv6(out, address, words);
		return;
	}
	for (unsigned i = 0; i < IPV6_WORDS; i++) {
		if (i && colons)
			text_char(out, ':');
		text_hex(out, words[i], 4);
	}
}

static void print_option(struct text *out, struct span suffix, char option, char mark,
			 uint32_t value)
{
	if (has_option(suffix, option)) {
		text_char(out, mark);
		text_unsigned(out, value);
	}
}

static bool print_socket_address(struct text *out, struct span suffix, struct span bytes, bool swap)
{
	struct cursor in = cursor_over(bytes, NETWORK_SWAP);
	uint16_t family = bytes.size >= 2 ? load_u16(cursor_bytes(&in, 2).data, swap) : 0;
	uint16_t port = cursor_u16(&in);

	if (family == FAMILY_IPV4 && cursor_left(&in) >= IPV4_SIZE) {
		print_ipv4_as_asked(out, suffix, in.at, swap);
		print_option(out, suffix, 'p', ':', port);
		return true;
	}
	uint32_t flow = cursor_u32(&in);
	struct span address = cursor_bytes(&in, IPV6_SIZE);
	bool brackets =
		has_option(suffix, 'p') || has_option(suffix, 'f') || has_option(suffix, 's');

	if (family != FAMILY_IPV6 || cursor_overran(&in))
		return false;
	in.swap = swap;
	text_string(out, brackets ? "[" : "");
	print_ipv6(out, suffix, address.data);
	text_string(out, brackets ? "]" : "");
	print_option(out, suffix, 'p', ':', port);
	print_option(out, suffix, 'f', '/', flow & FLOW_LABEL_MASK);
	print_option(out, suffix, 's', '%', cursor_u32(&in));
	return true;
}

bool print_ip_address(struct text *out, struct span suffix, struct span bytes, bool swap)
{
	struct span version = span_from(suffix, 1);

	if (span_starts(version, "4") && bytes.size >= IPV4_SIZE)
		print_ipv4_as_asked(out, suffix, bytes.data, swap);
	else if (span_starts(version, "6") && bytes.size >= IPV6_SIZE)
		print_ipv6(out, suffix, bytes.data);
	else
		return span_starts(version, "S") && print_socket_address(out, suffix, bytes, swap);
	return true;
}
