#include "formats/tracedat/payloads.h"

bool buffer_option_read(const struct tracedat *file, const struct option_record *option,
			struct buffer_option *buffer)
{
	struct cursor in = cursor_over(option->payload, file->swap);

	*buffer = (struct buffer_option){ .header = cursor_u64(&in), .clock = SPAN("") };
	if (file->version == 6) {
		buffer->name = span_to_nul(cursor_rest(&in));
		return !cursor_overran(&in);
	}
	buffer->name = cursor_string(&in);
	buffer->clock = cursor_string(&in);
	if (option->id == OPTION_BUFFER) {
		buffer->page_size = cursor_u32(&in);
		buffer->cpus_left = cursor_u32(&in);
	}
	buffer->cpus = in;
	return !cursor_overran(&in);
}

bool buffer_option_next(struct buffer_option *buffer, struct cpu_entry *entry)
{
	if (!buffer->cpus_left)
		return false;
	entry->cpu = cursor_u32(&buffer->cpus);
	entry->offset = cursor_u64(&buffer->cpus);
	entry->size = cursor_u64(&buffer->cpus);
	if (cursor_overran(&buffer->cpus))
		return false;
	buffer->cpus_left--;
	return true;
}

struct guest_option guest_option_read(struct cursor *in)
{
	struct guest_option guest = { .name = cursor_string(in), .in = in };

	guest.trace_id = cursor_u64(in);
	guest.cpus_left = cursor_u32(in);
	return guest;
}

bool guest_option_next(struct guest_option *guest, struct guest_cpu *cpu)
{
	if (!guest->cpus_left)
		return false;
	guest->cpus_left--;
	cpu->cpu = cursor_u32(guest->in);
	cpu->host_tid = (int32_t)cursor_u32(guest->in);
	return !cursor_overran(guest->in);
}
