"""The kernel's %p extensions. The answers are those of Documentation/core-api/printk-formats."""

import ipaddress
import random

import pytest

from tests.support.abi import ALL_ABIS, LITTLE_64
from tests.support.demo import bodies
from tests.support.events import EventFormat

MAC = bytes([0, 1, 2, 3, 4, 0xAB])
IP4 = bytes([192, 0, 2, 7])
IP6 = ipaddress.IPv6Address("2001:db8::1").packed
UUID = bytes(range(0xA0, 0xB0))
SOCKET4 = LITTLE_64.u16(2) + (8080).to_bytes(2, "big") + IP4 + bytes(8)
SOCKET6 = LITTLE_64.u16(10) + (443).to_bytes(2, "big") + bytes(4) + IP6 + LITTLE_64.u32(3)

POINTING_AT_BYTES = [
    ("%pM", MAC, "00:01:02:03:04:ab"),
    ("%pMR", MAC, "ab:04:03:02:01:00"),
    ("%pMF", MAC, "00-01-02-03-04-ab"),
    ("%pm", MAC, "0001020304ab"),
    ("%pmR", MAC, "ab0403020100"),
    ("%pI4", IP4, "192.0.2.7"),
    ("%pi4", IP4, "192.000.002.007"),
    ("%pI4b", IP4, "192.0.2.7"),
    ("%pI4n", IP4, "192.0.2.7"),
    ("%pI4l", IP4, "7.2.0.192"),
    ("%pI4h", IP4, "7.2.0.192"),
    ("%pI6", IP6, "2001:0db8:0000:0000:0000:0000:0000:0001"),
    ("%pi6", IP6, "20010db8000000000000000000000001"),
    ("%pI6c", IP6, "2001:db8::1"),
    ("%pI6c", bytes(16), "::"),
    ("%pI6c", bytes(10) + b"\xff\xff" + IP4, "::ffff:192.0.2.7"),
    ("%pIS", SOCKET4, "192.0.2.7"),
    ("%pISpc", SOCKET4, "192.0.2.7:8080"),
    ("%pISc", SOCKET6, "2001:db8::1"),
    ("%pISpc", SOCKET6, "[2001:db8::1]:443"),
    ("%pISsc", SOCKET6, "[2001:db8::1]%3"),
    ("%pU", UUID, "a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf"),
    ("%pUB", UUID, "A0A1A2A3-A4A5-A6A7-A8A9-AAABACADAEAF"),
    ("%pUl", UUID, "a3a2a1a0-a5a4-a7a6-a8a9-aaabacadaeaf"),
    ("%pUL", UUID, "A3A2A1A0-A5A4-A7A6-A8A9-AAABACADAEAF"),
    ("%3ph", MAC, "00 01 02"),
    ("%3phC", MAC, "00:01:02"),
    ("%3phD", MAC, "00-01-02"),
    ("%6phN", MAC, "0001020304ab"),
]
SYMBOLS = {0x1000: "first", 0x1100: "second", 0x1180: "in_module\t[ext4]", 0x1200: "last"}


@pytest.mark.parametrize("style", ["trace-cmd", "ftrace"])
@pytest.mark.parametrize(
    ("conversion", "raw", "text"), POINTING_AT_BYTES, ids=lambda v: str(v)[:20]
)
def test_pointing_at_bytes(dat, style, conversion, raw, text):
    fixed = EventFormat("demo", "fixed", [f"u8 v[{len(raw)}]"], f'"{conversion}", REC->v')
    dynamic = EventFormat(
        "demo", "dynamic", ["__data_loc u8[] v"], f'"{conversion}", __get_dynamic_array(v)'
    )
    assert bodies(dat, [fixed(v=raw), dynamic(v=raw)], "--style", style) == [text, text]


def test_width_in_the_kernels_style(dat):
    event = EventFormat("demo", "peer", ["u8 v[4]"], '"[%-12pI4]", REC->v')
    assert bodies(dat, [event(v=IP4)], "--style", "ftrace") == ["[192.0.2.7   ]"]


def test_address_of_a_number_field(dat):
    event = EventFormat("demo", "peer", ["u32 saddr"], '"%pI4", &REC->saddr')
    assert bodies(dat, [event(saddr=IP4)]) == ["192.0.2.7"]


def test_compressed_ipv6_is_rfc_5952(dat):
    rng = random.Random(1)
    groups = [[0x2001] + [rng.choice([0, 0, 1, 0xABC]) for _ in range(7)] for _ in range(300)]
    packed = [b"".join(group.to_bytes(2, "big") for group in address) for address in groups]
    event = EventFormat("demo", "peer", ["u8 v[16]"], '"%pI6c", REC->v')
    expected = [str(ipaddress.IPv6Address(raw)) for raw in packed]
    assert bodies(dat, [event(v=raw) for raw in packed]) == expected


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_bitmaps(dat, abi):
    event = EventFormat(
        "demo", "cpus", ["unsigned long v[2]"], '"%*pb %*pbl", 12, REC->v, 12, REC->v'
    )
    assert bodies(dat, [event(v=[0xF779, 0])], abi=abi) == ["779 0,3-6,8-10"]


@pytest.mark.parametrize(
    ("conversion", "address", "trace_cmd_text", "kernel_text"),
    [
        ("%ps", 0x1010, "first", "first"),
        ("%pf", 0x1010, "first", "first"),
        ("%pS", 0x1110, "second+0x10", "second+0x10/0x80"),
        ("%pF", 0x1110, "second+0x10", "second+0x10/0x80"),
        ("%ps", 0x1184, "in_module", "in_module [ext4]"),
        ("%pS", 0x1184, "in_module+0x4", "in_module+0x4/0x80 [ext4]"),
        ("%ps", 0x10, "0x10", "0x10"),
        ("%p", 0xABCD, "0xabcd", "000000000000abcd"),
    ],
)
def test_by_value_in_each_tools_habit(dat, conversion, address, trace_cmd_text, kernel_text):
    events = [EventFormat("demo", "at", ["void * v"], f'"{conversion}", REC->v')(v=address)]
    assert bodies(dat, events, symbols=SYMBOLS) == [trace_cmd_text]
    assert bodies(dat, events, "--style", "ftrace", symbols=SYMBOLS) == [kernel_text]


@pytest.mark.parametrize(
    ("conversion", "value", "text"),
    [
        ("%px", 0xABCD, "000000000000abcd"),
        ("%pe", -12, "-ENOMEM"),
        ("%pB", 0x1100, "first+0x100/0x100"),
    ],
)
def test_by_value_in_the_kernels_style(dat, conversion, value, text):
    events = [EventFormat("demo", "at", ["void * v"], f'"{conversion}", REC->v')(v=value)]
    assert bodies(dat, events, "--style", "ftrace", symbols=SYMBOLS) == [text]


def test_unsorted_symbols(dat):
    events = [EventFormat("demo", "at", ["void * v"], '"%ps", REC->v')(v=0x1104)]
    assert bodies(dat, events, symbols=dict(reversed(SYMBOLS.items()))) == ["second"]
