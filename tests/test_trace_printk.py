"""trace_printk's packed arguments, trace_puts and trace_marker."""

import pytest

from tests.support.abi import ALL_ABIS, padded
from tests.support.demo import bodies
from tests.support.kernel_events import BPRINT, BPUTS, PRINT

CALLER, TEXT = 0x1004, 0x9000
SYMBOLS = {0x1000: "caller", 0x2000: "callee", 0x3000: "end"}
LONG = "long"

# Arguments are text, or a size and a number, as vbin_printf() stores them.
CASES = [
    ("plain", [], "plain"),
    ("%d %u %x", [(4, -1), (4, -1), (4, 255)], "-1 4294967295 ff"),
    ("%d %lld %d", [(4, 1), (8, -(2**40)), (4, 3)], f"1 {-(2**40)} 3"),
    ("%ld %zu %d", [(LONG, -5), (LONG, 6), (4, 7)], "-5 6 7"),
    ("%s=%d", ["ab", (4, 9)], "ab=9"),
    ("%s%s|%s", ["a", "", "bcd"], "a|bcd"),
    ("%c%c %d", [(1, ord("o")), (1, ord("k")), (4, 2)], "ok 2"),
    ("%c%s", [(1, ord(">")), "text"], ">text"),
    ("[%-4d] [%+d] [% d]", [(4, 1), (4, 2), (4, 3)], "[1   ] [+2] [ 3]"),
    ("[%*d] [%.*s]", [(4, 4), (4, 7), (4, 2), "abcdef"], "[   7] [ab]"),
    ("%ps %d", [(LONG, 0x2008), (4, 1)], "callee 1"),
    ("%pI4 %pM %d", ["192.0.2.7", "00:01:02:03:04:05", (4, 1)], "192.0.2.7 00:01:02:03:04:05 1"),
    ('100%% "sure"\tof %d', [(4, 1)], '100% "sure"\tof 1'),
]


def pack(arguments, abi):
    raw = b""
    for argument in arguments:
        if isinstance(argument, str):
            raw += argument.encode() + b"\0"
        else:
            size = abi.long_size if argument[0] == LONG else argument[0]
            raw = padded(raw, min(size, 4)) + abi.pack(argument[1], size)
    return raw


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
@pytest.mark.parametrize(("fmt", "arguments", "text"), CASES, ids=[case[0] for case in CASES])
def test_packed_arguments(dat, abi, fmt, arguments, text):
    event = BPRINT(ip=CALLER, fmt=TEXT, buf=pack(arguments, abi))
    printed = bodies(dat, [event], abi=abi, symbols=SYMBOLS, printk={TEXT: fmt + "\n"})
    assert printed == [f"caller: {text}"]


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_bputs_text_is_no_format(dat, abi):
    events = [BPUTS(ip=CALLER, str=TEXT)]
    printed = bodies(dat, events, abi=abi, symbols=SYMBOLS, printk={TEXT: "50%d %s\n"})
    assert printed == ["caller: 50%d %s"]


def test_marker(dat):
    texts = ["B|12|frame\n", "no newline", "naïve ✓\n", "%s%n\n"]
    printed = bodies(dat, [PRINT(ip=CALLER, buf=text) for text in texts], symbols=SYMBOLS)
    assert printed == [f"caller: {text.rstrip()}" for text in texts]


def test_missing_format_names_its_address_and_spoils_no_other_event(dat):
    events = [BPRINT(ip=CALLER, fmt=0xDEAD0), BPRINT(ip=CALLER, fmt=TEXT, buf=[5])]
    missing, known = bodies(dat, events, symbols=SYMBOLS, printk={TEXT: "n=%d"})
    assert "dead0" in missing
    assert known == "caller: n=5"
