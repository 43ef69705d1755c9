"""Field types, in both languages of metadata, and what metadata is refused."""

import ctypes
import struct

import pytest

from tests.support.ctf_packets import (
    BARE_TRACE,
    Packet,
    metadata,
    report_seconds,
    times_in,
    write_bare,
    write_trace,
)
from tests.support.ctf_types import fragments, write_random_trace
from tests.support.programs import tracelathe

BYTE = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian"}


def structure(**members):
    classes = [{"name": name, "field-class": member} for name, member in members.items()]
    return {"type": "structure", "member-classes": classes}


def ctf2_event(**members):
    payload = structure(**members)
    event = {"type": "event-record-class", "name": "e", "payload-field-class": payload}
    return fragments({"type": "data-stream-class"}, event)


def tsdl_event(fields):
    return f"{BARE_TRACE}event {{ name = e; fields := struct {{ {fields} }}; }};"


@pytest.mark.parametrize("ctf2", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_random_types(tmp_path, seed, ctf2):
    expected = write_random_trace(tmp_path, seed, ctf2)
    assert tracelathe("report", tmp_path).lines == expected
    # Small windows make events straddle them.
    assert tracelathe("report", "--memory=1K", tmp_path).lines == expected


@pytest.mark.parametrize(
    ("field", "stream", "shown"),
    [
        # LEB128's usual examples.
        ({"type": "variable-length-unsigned-integer"}, b"\xe5\x8e\x26", "624485"),
        ({"type": "variable-length-signed-integer"}, b"\xc0\xbb\x78", "-123456"),
        ({"type": "variable-length-unsigned-integer"}, b"\xff" * 9 + b"\1", str(2**64 - 1)),
        ({"type": "variable-length-signed-integer"}, b"\x80" * 9 + b"\x7f", str(-(2**63))),
        (BYTE | {"bit-order": "last-to-first"}, b"\x03", "192"),
        (BYTE | {"type": "fixed-length-boolean"}, b"\x02", "true"),
        (BYTE | {"type": "fixed-length-bit-array"}, b"\xab", "0xAB"),
        (
            BYTE
            | {
                "type": "fixed-length-bit-map",
                "flags": {"b": [[0, 1]], "a": [[7, 7]], "c": [[2, 6]]},
            },
            b"\x82",
            '0x82 { "a", "b" }',
        ),
        (
            BYTE | {"mappings": {"b": [[0, 9]], "a": [[5, 5]]}},
            b"\5",
            '( "a", "b" : container = 5 )',
        ),
        (BYTE | {"mappings": {"a": [[5, 5]]}}, b"\6", "( <unknown> : container = 6 )"),
        ({"type": "static-length-blob", "length": 2}, b"\x0a\xff", "{ 0a ff }"),
        *(
            ({"type": "null-terminated-string", "encoding": code}, "é€😀\0".encode(code), '"é€😀"')
            for code in ("utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be")
        ),
    ],
)
def test_field_classes_of_ctf2(tmp_path, field, stream, shown):
    write_bare(tmp_path, ctf2_event(x=field), stream)
    assert tracelathe("report", tmp_path).lines == [f"e: {{ x = {shown} }}"]


def test_optional(tmp_path):
    optional = {
        "type": "optional",
        "selector-field-location": {"path": ["on"]},
        "field-class": BYTE,
    }
    text = ctf2_event(on=BYTE | {"type": "fixed-length-boolean"}, x=optional)
    write_bare(tmp_path, text, b"\0\1\7")
    absent, present = "e: { on = false, x = <none> }", "e: { on = true, x = { 7 } }"
    assert tracelathe("report", tmp_path).lines == [absent, present]
    assert tracelathe("report", "--filter", "e: x < 9", tmp_path).lines == [present]


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("outer.inner.n == 2", [2]),
        ("outer.s == 'x' && outer.inner.n > 1", [3]),
        ("v.a == 0", [1]),
        ("v.a != 9", [1, 3]),
        ("v.b.r > 0.5 || v.a > 5", [2, 3]),
        ("v.b.r < outer.inner.n", [2]),
    ],
)
def test_filters_on_nested_fields(tmp_path, test, kept):
    fields = """struct { string s; struct { u8 n; } inner; } outer; enum : u8 { a, b } tag;
        variant <tag> { u8 a;
            struct { floating_point { exp_dig = 8; mant_dig = 24; } r; } b; } v;"""
    stream = b"x\0\1\0\0" + b"yy\0\2\1" + struct.pack("<f", 0.75) + b"x\0\3\0\7"
    write_bare(tmp_path, tsdl_event(fields), stream)
    lines = tracelathe("report", "--filter", f"e: {test}", tmp_path).lines
    assert [int(line.split("n = ")[1][0]) for line in lines] == kept


def test_event_larger_than_any_window(tmp_path):
    write_bare(tmp_path, tsdl_event("string s;"), b"a" * 3_000_000 + b"\0b\0")
    assert tracelathe("report", tmp_path).lines == [
        f'e: {{ s = "{text}" }}' for text in ("a" * 3_000_000, "b")
    ]


def test_comments_typedefs_and_lengths_from_elsewhere(tmp_path):
    text = f"""{BARE_TRACE} // a comment with a " and a /*
        env {{ two = 0x2; }}; typealias u8 := unsigned char; typedef unsigned char pair[env.two];
        stream {{ event.context := struct {{ u8 _n; }}; }};
        event {{ name = "a//b";
            fields := struct {{ pair p; u8 __q[stream.event.context._n]; }}; }};"""
    write_bare(tmp_path, text.replace("\n", "\r\n"), b"\1\2\3\4")
    assert tracelathe("report", "--names=payload", tmp_path).lines == [
        "a//b: { 1 }, { p = [ [0] = 2, [1] = 3 ], _q = [ [0] = 4 ] }"
    ]


@pytest.mark.parametrize(
    ("declarations", "fields", "stream", "shown"),
    [
        ("struct s { u8 x; };", "u8 a; struct s align(16) b;", b"\1\0\2", "a = 1, b = { x = 2 }"),
        ("typealias u8 := struct page *;", "struct page *a;", b"\1", "a = 1"),
        ("", "const u8 a; const struct { u8 x; } b;", b"\1\2", "a = 1, b = { x = 2 }"),
        ("typealias u16 := const u8;", "const u8 a;", b"\1\1", "a = 257"),
        ("", "integer { size = ((8)); } a[(1)];", b"\1", "a = [ [0] = 1 ]"),
        (
            "",
            r"""enum : u8 { L"\u00e9\U0001F600\\u00e9" = L'a' } a;""",
            b"a",
            r'a = ( "é😀\\u00e9" : container = 97 )',
        ),
        ("", "enum : u8 { x } a; variant <a> { u8 y; };", b"\0", 'a = ( "x" : container = 0 )'),
    ],
)
def test_corners_of_the_grammar(tmp_path, declarations, fields, stream, shown):
    write_bare(tmp_path, tsdl_event(fields).replace("event {", declarations + "event {"), stream)
    assert tracelathe("report", tmp_path).lines == [f"e: {{ {shown} }}"]


@pytest.mark.parametrize(
    ("order", "base"), [("le", ctypes.LittleEndianStructure), ("be", ctypes.BigEndianStructure)]
)
def test_bit_fields_are_laid_out_as_in_c(tmp_path, order, base):
    widths, values = {"a": 12, "b": 5, "c": 8, "d": 8}, (-2000, 9, 100, -7)

    class Example(base):
        _fields_ = tuple((name, ctypes.c_int16, width) for name, width in widths.items())

    short = f"integer {{ size = 16; align = 16; signed = true; byte_order = {order}; }}"
    members = ", ".join(f"{name}:{width}" for name, width in widths.items())
    text = tsdl_event(f"u8 first; struct {{ {short} {members}; }} s; u8 last;")
    write_bare(tmp_path, text, b"\1\0" + bytes(Example(*values))[:5] + b"\2")
    assert tracelathe("report", tmp_path).lines == [
        "e: { first = 1, s = { a = -2000, b = 9, c = 100, d = -7 }, last = 2 }"
    ]


def test_a_packets_times_need_only_the_usual_endings(tmp_path):
    text = metadata().replace("timestamp_begin, timestamp_end", "ccnt_begin, ccnt_end")
    times = [1 << 40, (1 << 40) + 5]
    assert times_in(report_seconds(write_trace(tmp_path, [[Packet(times, 0)]], text))) == times


def test_roles_of_options_without_names(tmp_path):
    time = {"roles": ["default-clock-timestamp"]}
    options = [
        {"selector-field-ranges": [[size, size]], "field-class": BYTE | time | {"length": size}}
        for size in (8, 16)
    ]
    either = {"type": "variant", "selector-field-location": {"path": ["size"]}, "options": options}
    stream = {
        "type": "data-stream-class",
        "default-clock-class-id": "c",
        "event-record-header-field-class": structure(size=BYTE, time=either),
    }
    clock = {"type": "clock-class", "id": "c", "frequency": 10**9}
    text = fragments(clock, stream, {"type": "event-record-class"})
    assert times_in(report_seconds(write_bare(tmp_path, text, b"\x10\1\1\x08\5"))) == [257, 261]


def test_length_in_an_option_that_is_not_chosen(tmp_path):
    fields = "enum : u8 { a, b } t; variant <t> { struct { u8 n; } a; u8 b; } v; u8 s[v.a.n];"
    result = tracelathe.run("report", write_bare(tmp_path, tsdl_event(fields), b"\0\1\7\1\1\7"))
    assert (result.status, len(result.lines)) == (3, 1)
    assert "at byte 3: an event lacks a field that gives a length" in result.err


def test_slip_is_read_with_a_notice(tmp_path):
    write_bare(tmp_path, tsdl_event("\n integer { size = 8; colour = red; } n;"), b"\7")
    result = tracelathe("report", tmp_path)
    assert result.lines == ["e: { n = 7 }"]
    assert "line 8, column 22: the unknown attribute 'colour'" in result.err


DOUBLING = "struct s0 { u8 a; };" + "".join(
    f"struct s{i + 1} {{ struct s{i} a, b; }};" for i in range(50)
)
REFUSED = {
    "line 8, column 3: expected ';' at 'u8'": tsdl_event("u8 a\n  u8 b;".replace("a", "a[1]")),
    "line 8, column 5: no field 'n'": tsdl_event("u8\n  a[n]; u8 n;"),
    "the type 'u7' is not declared": tsdl_event("u7 a;"),
    "'a' is declared twice": tsdl_event("u8 a, a;"),
    "must be a power of two": tsdl_event("integer { size = 8; align = 3; } a;"),
    "nest more than 64 deep": tsdl_event("struct {" * 100_000),
    "more than 500000 fields": tsdl_event(DOUBLING + "struct s50 x;"),
    "fields take more than 16 MiB": tsdl_event("u8 a[10000000], b[10000000];"),
    "aligned on its size": tsdl_event("u16 a:3;"),
    "'wide' must be rising pairs": ctf2_event(
        x=BYTE | {"type": "fixed-length-signed-integer", "mappings": {"wide": [[0, 2**64 - 1]]}}
    ),
    "does not fit the sign of the field 't'": ctf2_event(
        t=BYTE,
        x={
            "type": "optional",
            "selector-field-location": {"path": ["t"]},
            "selector-field-ranges": [[-1, 1]],
            "field-class": BYTE,
        },
    ),
    "there is no trace block": "/* CTF 1.8 */",
    "it is empty": "",
    "line 3, column 2: this fragment lacks the property 'length'": ctf2_event(
        x={"type": "static-length-string"}
    ),
    "line 2, column 11: unexpected character": fragments() + '\x1e{"type": @}',
    "nesting too deep": fragments() + "\x1e" + "[" * 100_000,
    "needs an extension": fragments({"type": "data-stream-class", "extensions": {"a": {"b": 1}}}),
}


@pytest.mark.parametrize("complaint", REFUSED)
def test_bad_metadata_is_refused_with_its_place(tmp_path, complaint):
    result = tracelathe.run("report", write_bare(tmp_path, REFUSED[complaint]))
    assert (result.status, result.out) == (1, "")
    assert f"{tmp_path}/metadata: " in result.err
    assert complaint in result.err


def test_metadata_past_the_limit_of_size(tmp_path):
    with (tmp_path / "metadata").open("wb") as file:
        file.truncate(65 << 20)
    assert "larger than 64 MiB" in tracelathe.run("report", tmp_path).err
