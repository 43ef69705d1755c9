"""Types and names that a version of CTF, or Babeltrace, has no words for keep their values."""

import re

import pytest

from tests.support.ctf_packets import BARE_TRACE, write_bare
from tests.support.ctf_types import fragments
from tests.support.programs import tracelathe
from tests.test_ctf_types import BYTE, ctf2_event, structure, tsdl_event

STRING = {"type": "null-terminated-string"}
SIGNED = BYTE | {"type": "fixed-length-signed-integer"}
BOOLEAN = BYTE | {"type": "fixed-length-boolean"}
TAG = BYTE | {"mappings": {"a": [[0, 0]], "b": [[1, 1]]}}


def variant(path, *options):
    """An option is a name or None, a range and a class."""
    listed = [
        {"selector-field-ranges": [span], "field-class": member} | ({"name": name} if name else {})
        for name, span, member in options
    ]
    return {"type": "variant", "selector-field-location": {"path": path}, "options": listed}


def either(path, a=BYTE, b=STRING):
    return variant(path, ("a", [0, 0], a), ("b", [1, 1], b))


def optional(path, content):
    return {"type": "optional", "selector-field-location": {"path": path}, "field-class": content}


def sequence(path, element=BYTE):
    location = {"length-field-location": {"path": path}}
    return {"type": "dynamic-length-array", "element-field-class": element} | location


def array(element):
    return {"type": "static-length-array", "length": 1, "element-field-class": element}


def in_stream(stream, fields):
    return tsdl_event(fields).replace("event {", f"stream {{ {stream} }}; event {{")


# Metadata and a stream. The values that count are 70 to 79 and "x", in the order of the stream.
CASES = {
    "overlapping ranges": (
        ctf2_event(t=BYTE, v=variant(["t"], ("a", [0, 5], BYTE), ("b", [3, 9], STRING))),
        b"\4F\x09x\0",
    ),
    "overlapping labels": (
        tsdl_event("enum : u8 { a = 0 ... 5, b = 3 ... 9 } t; variant <t> { u8 a; string b; } v;"),
        b"\4F\x09x\0",
    ),
    "labels that choose otherwise": (
        ctf2_event(t=TAG, v=variant(["t"], ("b", [0, 0], BYTE), ("a", [1, 1], STRING))),
        b"\0F\1x\0",
    ),
    "nameless options of a signed tag": (
        ctf2_event(t=SIGNED, v=variant(["t"], (None, [-9, 0], BYTE), (None, [1, 900], STRING))),
        b"\xffF\1x\0",
    ),
    "labels that are no names": (
        ctf2_event(
            t=BYTE | {"mappings": {"a b": [[0, 0]], "int": [[1, 1]]}},
            v=variant(["t"], ("a b", [0, 0], BYTE), ("int", [1, 1], STRING)),
        ),
        b"\0F\1x\0",
    ),
    "option and label without a partner": (
        tsdl_event("enum : u8 { a, c, d } t; variant <t> { u8 a; u16 b; string _c; } v;"),
        b"\0F\1x\0",
    ),
    "options that differ by an underscore": (
        tsdl_event("enum : u8 { a, _a } t; variant <t> { u8 a; string _a; } v;"),
        b"\0F\1x\0",
    ),
    "tag in a structure": (ctf2_event(s=structure(t=TAG), v=either(["s", "t"])), b"\0F\1x\0"),
    "tag behind another of its name": (
        ctf2_event(t=TAG, s=structure(t=TAG, v=either([None, "t"]))),
        b"\0\1F\1\0x\0",
    ),
    "tag with the name of an option": (
        ctf2_event(b=TAG, v=either(["b"], a=either(["b"]))),
        b"\0F\1x\0",
    ),
    "tag in a context": (
        in_stream(
            "event.context := struct { enum : u8 { a, b } t; };",
            "variant <stream.event.context.t> { u8 a; string b; } v;",
        ),
        b"\0F\1x\0",
    ),
    "variant in the event's own context": (
        f"""{BARE_TRACE}event {{ name = e;
            context := struct {{ u8 n; enum : u8 {{ a }} t; variant <t> {{ u8 a; }} v; }};
            fields := struct {{ u8 event_context, k, s[event.context.n]; }}; }};""",
        b"\2\0FGHIJ",
    ),
    "sequence in the context of an event without fields": (
        BARE_TRACE + "event { name = e; context := struct { u8 n, s[n]; }; };",
        b"\2FG",
    ),
    "array of variants": (ctf2_event(t=TAG, v=array(either(["t"]))), b"\0F\1x\0"),
    "length in a header": (
        in_stream(
            "event.header := struct { u8 n; };",
            "u8 s[stream.event.header.n][stream.event.header.n];"
            "integer { size = 8; encoding = UTF8; } t[stream.event.header.n];",
        ),
        b"\1Fx\0",
    ),
    "length in a structure": (ctf2_event(s=structure(n=BYTE), a=sequence(["s", "n"])), b"\2FG"),
    "length in any option": (
        ctf2_event(
            t=TAG,
            v=either(["t"], structure(n=BYTE), structure(s=STRING, n=BYTE)),
            a=sequence(["v", "n"]),
        ),
        b"\0\1F\1x\0\2GH",
    ),
    "length in one option": (
        tsdl_event(
            "enum : u8 { a, b } t; variant <t> { struct { u8 n; } a; u8 b; } v; u8 s[v.a.n];"
        ),
        b"\0\2FG",
    ),
    "length in an optional": (
        ctf2_event(on=BOOLEAN, n=optional(["on"], BYTE), a=sequence(["n"])),
        b"\1\2FG",
    ),
    "length behind another of its name": (
        ctf2_event(n=BYTE, s=structure(n=BYTE, a=sequence([None, "n"]))),
        b"\2\1FG",
    ),
    "hidden length in an element": (
        ctf2_event(l=array(structure(n=BYTE, s=structure(n=BYTE, a=sequence([None, "n"]))))),
        b"\2\1FG",
    ),
    "hidden length in an option": (
        ctf2_event(
            t=TAG,
            v=either(["t"], structure(n=BYTE, s=structure(n=BYTE, a=sequence([None, "n"])))),
        ),
        b"\0\2\1FG\1x\0",
    ),
    "length with the name of an added field": (
        ctf2_event(value=BYTE, on=BOOLEAN, o=optional(["on"], sequence(["value"]))),
        b"\2\1FG\1\0",
    ),
    "length with an underscore": (
        ctf2_event(n=BYTE, _n=BYTE, a=sequence(["_n"]), b=sequence(["n"])),
        b"\1\2FGH",
    ),
    "length that has labels": (ctf2_event(n=TAG, a=sequence(["n"])), b"\1F"),
    "names that collide when escaped": (
        ctf2_event(**{"a-b": BYTE, "a_2db": BYTE, "a_2db_dupl_1": BYTE, "s": sequence(["a-b"])}),
        b"\1FGH",
    ),
    "keywords, digits and underscores": (
        ctf2_event(**dict.fromkeys(["int", "_int", "1", "_1", "_", "__", "é", "Bool"], BYTE)),
        b"FGHIJKLM",
    ),
    "empty name": (ctf2_event(**{"": BYTE, "_": BYTE}), b"FG"),
    "odd labels": (
        ctf2_event(
            a=BYTE | {"mappings": {"": [[70, 70]], '"\\\n': [[0, 999]], "far": [[300, 400]]}},
            b=BYTE | {"mappings": {"far": [[300, 400]]}},
        ),
        b"FG",
    ),
    "labels that are not UTF-8": (tsdl_event(r'enum : u8 { "\351", "\350" } a;'), b"F"),
    "names in the environment": (
        fragments(
            {"type": "trace-class", "environment": {"a-b": 1, "_a_2db": "", "": -2, "env": 3}}
        )
        + ctf2_event(a=BYTE).removeprefix(fragments()),
        b"F",
    ),
}


@pytest.mark.parametrize("to", ["ctf", "ctf2"])
@pytest.mark.parametrize("reader", ["own", pytest.param("babeltrace", marks=pytest.mark.corpus)])
@pytest.mark.parametrize("case", CASES)
def test_values_survive(request, tmp_path, case, reader, to):
    text, stream = CASES[case]
    (tmp_path / "in").mkdir()
    out = tmp_path / "out"
    tracelathe("convert", write_bare(tmp_path / "in", text, stream), "--to", to, "-o", out)
    if reader == "own":
        shown = tracelathe("report", out).out
    else:
        shown = request.getfixturevalue("babeltrace2")(out).out
    expected = ['"x"' if byte == ord("x") else str(byte) for byte in stream if 70 <= byte < 128]
    assert re.findall(r' (7\d|"x")[ ,]', shown) == expected


def test_a_name_that_needs_no_change_stays(tmp_path):
    (tmp_path / "in").mkdir()
    trace = write_bare(tmp_path / "in", ctf2_event(**{"a-b": BYTE, "a_2db": BYTE}), b"\1\2")
    assert "_dupl_" in tracelathe("convert", trace, "-o", tmp_path / "a.ctf").err
    assert tracelathe("report", tmp_path / "a.ctf").lines == ["e: { a_2db_dupl_1 = 1, a_2db = 2 }"]


@pytest.mark.corpus
@pytest.mark.parametrize("to", ["ctf", "ctf2"])
def test_hexadecimal_integers_of_nearly_64_bits(tmp_path, babeltrace2, to):
    fields = "integer { size = 61; base = 16; } a; integer { size = 3; } b;"
    (tmp_path / "in").mkdir()
    trace = write_bare(tmp_path / "in", tsdl_event(fields), b"\x21" + bytes(6) + b"\x30")
    tracelathe("convert", trace, "--to", to, "-o", tmp_path / "out")
    assert babeltrace2(tmp_path / "out").lines == ["e: { a = 0x1000000000000021, b = 1 }"]
