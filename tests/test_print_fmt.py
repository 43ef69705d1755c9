"""The `print fmt` language. The answers are C's, and those of the kernel's trace_output.c."""

import pytest

from tests.support.abi import ALL_ABIS, LITTLE_32
from tests.support.demo import bodies
from tests.support.events import EventFormat

FIELDS = {
    "int i": -42,
    "unsigned int u": 0xFFFF_FFF0,
    "s8 tiny": -3,
    "u8 byte": 200,
    "short half": -300,
    "u16 port": 0x1234,
    "long long wide": -(2**63),
    "u64 big": 2**64 - 1,
    "int zero": 0,
    "int five": 5,
    "char letter": ord("Q"),
    "char name[8]": b"bash\0XYZ",
    "char full[4]": b"abcd",
    "u8 raw[4]": [0xDE, 0xAD, 0x00, 0x0F],
    "u32 words[3]": [1, 0x20, 0x300],
    "__data_loc char[] path": "/usr/bin",
    "__rel_loc char[] near": "close by",
    "__data_loc char[] nothing": b"",
    "__data_loc u8[] blob": [1, 2, 0xFF],
    "__data_loc u16[] halves": [7, 0x100],
    "const char * why": 0xC000_1000,
}
VALUES = {field.split()[-1].partition("[")[0]: value for field, value in FIELDS.items()}
FLAGS = '{ 1, "A" }, { 2, "B" }, { 4, "C" }'

CASES = [
    # Conversions
    ('"%d %i %u %x %X %o", REC->i, REC->i, REC->u, REC->u, REC->u, REC->five + 3',
     "-42 -42 4294967280 fffffff0 FFFFFFF0 10"),
    ('"%d %u", REC->u, REC->i', "-16 4294967254"),
    ('"%d %d %d", REC->tiny, REC->byte, REC->half', "-3 200 -300"),
    ('"%hhd %hhu %hd %hx", REC->byte, REC->tiny, REC->u, REC->i', "-56 253 -16 ffd6"),
    ('"%lld %llu %llx %Lu", REC->wide, REC->big, REC->big, REC->big',
     f"{-(2**63)} {2**64 - 1} {'f' * 16} {2**64 - 1}"),
    ('"[%5d] [%-5d] [%05d] [%+d] [% d]", REC->i, REC->i, REC->i, REC->five, REC->five',
     "[  -42] [-42  ] [-0042] [+5] [ 5]"),
    ('"[%.3d] [%6.3d] [%#x] [%#06x] [%#o]", REC->five, REC->i, REC->port, REC->five, REC->five',
     "[005] [  -042] [0x1234] [0x0005] [05]"),
    ('"[%*d] [%-*d] [%0*x]", REC->five, 1, 3, 2, 4, 10', "[    1] [2  ] [000a]"),
    ('"%c%c 100%%", REC->letter, REC->zero ? \'y\' : \'n\'', "Qn 100%"),
    ('"%zu %zd", (size_t)REC->five, (ssize_t)REC->i', "5 -42"),
    # Strings
    ('"%s|%.4s", REC->name, REC->full', "bash|abcd"),
    ('"%s", REC->full', "abcd"),
    ('"[%6s] [%-6s] [%.2s] [%.*s]", REC->name, REC->name, REC->name, 3, REC->name',
     "[  bash] [bash  ] [ba] [bas]"),
    ('"%s %s [%s]", __get_str(path), __get_rel_str(near), __get_str(nothing)',
     "/usr/bin close by []"),
    ('"%s", REC->why', "end of tick"),
    ('"a" "b %s", "c" "d"', "ab cd"),
    (r'"say \"%d\"\tnow", REC->five', 'say "5"\tnow'),
    ('"no arguments"', "no arguments"),
    ('"%s%s", REC->five ? "yes" : "no", REC->zero ? "" : REC->name', "yesbash"),
    ('"%s", REC->five == 1 ? "one" : REC->five == 5 ? __get_str(path) : "many"', "/usr/bin"),
    # Expressions that libtraceevent gets wrong, and others that random tests do not make
    ('"%d %d %d", REC->five - 2 - 1, REC->five * (1 + 2), REC->five ^ 1', "2 15 4"),
    ('"%d %d", REC->i < 0, REC->i < REC->u', "1 1"),
    ('"%d %d %d", REC->i / 5, REC->i % 5, REC->i >> 1', "-8 -2 -21"),
    ('"%d %d %d", (u8)REC->i, (s8)REC->byte, (bool)REC->port', "214 -56 1"),
    ('"%d %d %d", 010, 0x1fUL > 3, \'a\'', "8 1 97"),
    ('"%u %u", REC->words[2], REC->raw[REC->five - 4]', "768 173"),
    ('"%d", (REC)->five + (REC->five)', "10"),
    ('"%d %d", (int)sizeof(u64), (int)sizeof(REC->words)', "8 12"),
    ('"%d", REC->zero ?: REC->five', "5"),
    ('"%d", __builtin_expect(!!(REC->five), 0)', "1"),
    ('"%d", ({ int a = REC->five; int b = 9; a < b ? a : b; })', "5"),
    ('"%u", ((u16 *)__get_dynamic_array(halves))[1]', "256"),
    ('"%u", __get_dynamic_array_len(halves)', "4"),
    # Helpers
    (f'"%s", __print_flags(REC->five, "|", {FLAGS})', "A|C"),
    (f'"%s", __print_flags(REC->five + 0x30, ", ", {FLAGS})', "A, C, 0x30"),
    (f'"[%s]", __print_flags(REC->zero, "|", {FLAGS})', "[]"),
    ('"%s", __print_flags(REC->five, "|", { 1 | 4, "AC" }, { 1, "A" })', "AC"),
    ('"%s", __print_flags_u64(REC->wide, "|", { 1ULL << 63, "TOP" })', "TOP"),
    ('"%s", __print_symbolic(REC->five, { 4, "four" }, { (2 + 3), "five" })', "five"),
    ('"%s", __print_symbolic(REC->port, { 4, "four" })', "0x1234"),
    ('"%s", __print_symbolic(REC->i, { -42, "ENOMSG" })', "ENOMSG"),
    ('"[%-6s]", __print_symbolic(REC->five, { 5, "five" }, { -1, ((void *)0) })', "[five  ]"),
    ('"%s", __print_hex(REC->raw, 4)', "de ad 00 0f"),
    ('"%s", __print_hex_str(REC->raw, 3)', "dead00"),
    ('"%s", __print_hex(__get_dynamic_array(blob), __get_dynamic_array_len(blob))', "01 02 ff"),
]  # fmt: skip


def printed(dat, print_fmt, *flags, **settings):
    event = EventFormat("demo", "case", list(FIELDS), print_fmt)(**VALUES)
    return bodies(dat, [event], *flags, printk={0xC000_1000: "end of tick"}, **settings)[0]


@pytest.mark.parametrize(("print_fmt", "text"), CASES, ids=[case[0] for case in CASES])
def test_in_every_style_and_on_every_machine(dat, print_fmt, text):
    texts = [printed(dat, print_fmt, abi=abi) for abi in ALL_ABIS]
    assert [*texts, printed(dat, print_fmt, "--style", "ftrace")] == [text] * 5


def test_long_is_the_kernels(dat):
    print_fmt = '"%lx %d", (unsigned long)REC->i, (int)sizeof(long)'
    assert printed(dat, print_fmt) == "ffffffffffffffd6 8"
    assert printed(dat, print_fmt, abi=LITTLE_32) == "ffffffd6 4"


def test_array_in_the_kernels_style(dat):
    text = printed(dat, '"%s", __print_array(REC->words, 3, sizeof(u32))', "--style", "ftrace")
    assert text == "{0x1,0x20,0x300}"


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_bitmask_is_made_of_longs(dat, abi):
    mask = EventFormat("demo", "m", ["__data_loc unsigned long[] m"], '"%s", __get_bitmask(m)')
    longs = [0x1_0000_0003] if abi.long_size == 8 else [3, 1]
    assert bodies(dat, [mask(m=longs)], abi=abi) == ["00000001,00000003"]


def test_string_that_runs_to_the_end_of_the_record(dat):
    tail = EventFormat("demo", "tail", ["int n", "char text[]"], '"%s.", REC->text')
    assert bodies(dat, [tail(text="short"), tail(text=b"no NUL!!")]) == ["short.", "no NUL!!."]


def small(print_fmt):
    return [EventFormat("demo", "case", ["int a", "char b[4]"], print_fmt)(a=7, b="xy")]


@pytest.mark.parametrize("print_fmt", ['"%d", REC->a +', '"%d", (REC->a', '"%d", REC->missing'])
def test_broken_format_prints_the_fields(dat, print_fmt):
    assert bodies(dat, small(print_fmt)) == ["[FAILED TO PARSE] a=7 b=xy"]


def test_format_that_needs_a_kernel_variable_prints_the_fields(dat):
    assert bodies(dat, small('"left=%lu", REC->a - jiffies'))[0].endswith("a=7 b=xy")


@pytest.mark.parametrize(
    "expression",
    [
        "REC->a / 0",
        "REC->a % (REC->a - 7)",
        "(-2147483647 - 1) / (6 - REC->a)",
        "1 << 200",
        "REC->b[1000000]",
        "REC->b[-REC->a]",
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 9999 + "1",
    ],
    ids=lambda expression: expression[:30],
)
def test_undefined_or_absurd_expression_still_gives_a_line(dat, expression):
    assert len(bodies(dat, small(f'"%d", {expression}'))) == 1
