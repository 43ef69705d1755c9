"""Random CTF types. Each declares itself in both languages, writes a value as the specifications
lay it out, and says how Babeltrace prints that value."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Protocol

Json = dict[str, Any]


class Bits:
    """A packet that is being written, as one bit to an item."""

    def __init__(self, big_endian: bool) -> None:
        self.big_endian = big_endian
        self.bits: list[int] = []

    def align(self, alignment: int) -> None:
        self.bits += [0] * (-len(self.bits) % alignment)

    def put(self, value: int, size: int) -> None:
        places = range(size)[:: -1 if self.big_endian else 1]
        self.bits += [value >> place & 1 for place in places]

    def put_bytes(self, raw: bytes) -> None:
        for byte in raw:
            self.put(byte, 8)

    def to_bytes(self) -> bytes:
        self.align(8)
        step = 1 if self.big_endian else -1
        groups = (self.bits[at : at + 8][::step] for at in range(0, len(self.bits), 8))
        return bytes(int("".join(map(str, group)), 2) for group in groups)


class Type(Protocol):
    @property
    def alignment(self) -> int: ...
    def tsdl(self, name: str) -> str: ...
    def ctf2(self, order: str) -> Json: ...
    def write(self, out: Bits, random: Random) -> str: ...


def _fixed(kind: str, size: int, alignment: int, order: str) -> Json:
    return {
        "type": f"fixed-length-{kind}",
        "length": size,
        "alignment": alignment,
        "byte-order": order,
    }


@dataclass
class Integer:
    size: int
    alignment: int = 8
    signed: bool = False
    base: int = 10

    def tsdl(self, name: str) -> str:
        return (
            f"integer {{ size = {self.size}; align = {self.alignment}; "
            f"signed = {int(self.signed)}; base = {self.base}; }} {name}"
        )

    def ctf2(self, order: str) -> Json:
        kind = "signed-integer" if self.signed else "unsigned-integer"
        return _fixed(kind, self.size, self.alignment, order) | {
            "preferred-display-base": self.base
        }

    def put(self, out: Bits, value: int) -> None:
        out.align(self.alignment)
        out.put(value, self.size)

    def write(self, out: Bits, random: Random) -> str:
        value = random.getrandbits(self.size) >> random.choice([0, random.randrange(self.size)])
        self.put(out, value)
        if self.base == 2:
            return f"0b{value:0{self.size}b}"
        if self.signed and value >> self.size - 1:
            value -= 1 << self.size
        if self.base == 10:
            return str(value)
        # A negative number shows its bits up to a whole digit.
        digit = 4 if self.base == 16 else 3
        value %= 1 << min(-(-self.size // digit) * digit, 64)
        return f"0x{value:X}" if self.base == 16 else f"0{value:o}"


@dataclass
class Real:
    size: int
    alignment: int

    def tsdl(self, name: str) -> str:
        exponent = 8 if self.size == 32 else 11
        return (
            f"floating_point {{ exp_dig = {exponent}; mant_dig = {self.size - exponent}; "
            f"align = {self.alignment}; }} {name}"
        )

    def ctf2(self, order: str) -> Json:
        return _fixed("floating-point-number", self.size, self.alignment, order)

    def write(self, out: Bits, random: Random) -> str:
        code = ">f" if self.size == 32 else ">d"
        raw = struct.pack(code, random.uniform(-1, 1) * 10 ** random.randint(-8, 8))
        out.align(self.alignment)
        out.put(int.from_bytes(raw, "big"), self.size)
        return f"{struct.unpack(code, raw)[0]:g}"


ESCAPES = {"\\": r"\\", '"': r"\"", "'": r"\'", "?": r"\?", "\n": r"\n", "\x01": r"\x01"}


@dataclass
class Text:
    size: int | None  # None for one that ends at a NUL
    alignment: int = 8

    def tsdl(self, name: str) -> str:
        if self.size is None:
            return f"string {name}"
        return f"integer {{ size = 8; encoding = UTF8; }} {name}[{self.size}]"

    def ctf2(self, order: str) -> Json:
        if self.size is None:
            return {"type": "null-terminated-string"}
        return {"type": "static-length-string", "length": self.size}

    def write(self, out: Bits, random: Random) -> str:
        length = random.randint(0, 40 if self.size is None else self.size)
        text = "".join(random.choices("abcdefghijklmnop /" * 4 + "".join(ESCAPES), k=length))
        out.align(8)
        out.put_bytes((text.encode() + b"\0").ljust(self.size or 0, b"?")[: self.size])
        return '"' + "".join(ESCAPES.get(c, c) for c in text) + '"'


def _elements(element: Type, count: int, out: Bits, random: Random) -> str:
    out.align(element.alignment)
    return "[" + ",".join(f" [{i}] = {element.write(out, random)}" for i in range(count)) + " ]"


def _structure(members: dict[str, Json]) -> Json:
    classes = [{"name": name, "field-class": member} for name, member in members.items()]
    return {"type": "structure", "member-classes": classes}


@dataclass
class Array:
    element: Type
    count: int

    @property
    def alignment(self) -> int:
        return self.element.alignment

    def tsdl(self, name: str) -> str:
        return self.element.tsdl(f"{name}[{self.count}]")

    def ctf2(self, order: str) -> Json:
        element = self.element.ctf2(order)
        return {"type": "static-length-array", "length": self.count, "element-field-class": element}

    def write(self, out: Bits, random: Random) -> str:
        return _elements(self.element, self.count, out, random)


@dataclass
class Sequence:
    """A structure of a length and that many elements."""

    length: Integer
    element: Type

    @property
    def alignment(self) -> int:
        return max(self.length.alignment, self.element.alignment)

    def tsdl(self, name: str) -> str:
        return f"struct {{ {self.length.tsdl('n')}; {self.element.tsdl('items[n]')}; }} {name}"

    def ctf2(self, order: str) -> Json:
        items = {
            "type": "dynamic-length-array",
            "length-field-location": {"path": ["n"]},
            "element-field-class": self.element.ctf2(order),
        }
        return _structure({"n": self.length.ctf2(order), "items": items})

    def write(self, out: Bits, random: Random) -> str:
        count = random.randrange(4)
        out.align(self.alignment)
        self.length.put(out, count)
        return f"{{ n = {count}, items = {_elements(self.element, count, out, random)} }}"


@dataclass
class Variant:
    """A structure of a tag and the option that it chooses."""

    tag: Integer
    options: list[Type]

    @property
    def alignment(self) -> int:
        return self.tag.alignment

    def tsdl(self, name: str) -> str:
        labels = ", ".join(f"o{i}" for i in range(len(self.options)))
        options = " ".join(f"{option.tsdl(f'o{i}')};" for i, option in enumerate(self.options))
        tag = f"enum : {self.tag.tsdl('')} {{ {labels} }} tag"
        return f"struct {{ {tag}; variant <tag> {{ {options} }} v; }} {name}"

    def ctf2(self, order: str) -> Json:
        labels = {f"o{i}": [[i, i]] for i in range(len(self.options))}
        options = [
            {"name": label, "selector-field-ranges": ranges, "field-class": option.ctf2(order)}
            for (label, ranges), option in zip(labels.items(), self.options, strict=True)
        ]
        v = {"type": "variant", "selector-field-location": {"path": ["tag"]}, "options": options}
        return _structure({"tag": self.tag.ctf2(order) | {"mappings": labels}, "v": v})

    def write(self, out: Bits, random: Random) -> str:
        chosen = random.randrange(len(self.options))
        self.tag.put(out, chosen)
        value = self.options[chosen].write(out, random)
        return f'{{ tag = ( "o{chosen}" : container = {chosen} ), v = {{ {value} }} }}'


@dataclass
class Struct:
    members: list[Type]
    least_alignment: int = 1

    @property
    def alignment(self) -> int:
        return max([self.least_alignment, *(member.alignment for member in self.members)])

    def tsdl(self, name: str) -> str:
        members = " ".join(f"{member.tsdl(f'_m{i}')};" for i, member in enumerate(self.members))
        return f"struct {{ {members} }} align({self.least_alignment}) {name}"

    def ctf2(self, order: str) -> Json:
        members = {f"m{i}": member.ctf2(order) for i, member in enumerate(self.members)}
        return _structure(members) | {"minimum-alignment": self.least_alignment}

    def write(self, out: Bits, random: Random) -> str:
        out.align(self.alignment)
        values = (f" m{i} = {member.write(out, random)}" for i, member in enumerate(self.members))
        return "{" + ",".join(values) + " }"


def random_type(random: Random, depth: int) -> Type:
    alignment = random.choice([1, 1, 8, 8, 8, 16, 32, 64])
    kind = random.randrange(9 if depth else 5)
    if kind < 3:
        size = random.choice([8, 16, 32, 64, random.randint(1, 64)])
        return Integer(size, alignment, random.random() < 0.5, random.choice([10, 10, 16, 8, 2]))
    if kind == 3:
        return Real(random.choice([32, 64]), alignment)
    if kind == 4:
        return Text(random.choice([None, 3, 16, 20]))
    parts = [random_type(random, depth - 1) for _ in range(random.randint(1, 3))]
    small = Integer(random.choice([3, 8, 32]), alignment)
    compounds: list[Type] = [
        Array(parts[0], random.randrange(4)),
        Sequence(small, parts[0]),
        Variant(small, parts),
        Struct(parts, alignment),
    ]
    return compounds[kind - 5]


def fragments(*objects: Json) -> str:
    """CTF 2 metadata."""
    return "".join(f"\x1e{json.dumps(o)}\n" for o in ({"type": "preamble", "version": 2}, *objects))


def _metadata(payloads: list[Struct], big_endian: bool, ctf2: bool) -> str:
    order, size, number = "big-endian" if big_endian else "little-endian", Integer(32), Integer(8)
    if not ctf2:
        return (
            f"/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = {order[0]}e; }};\n"
            f"stream {{ packet.context := struct {{ {size.tsdl('content_size')}; "
            f"{size.tsdl('packet_size')}; }};\n"
            f"event.header := struct {{ {number.tsdl('id')}; }}; }};\n"
        ) + "".join(
            f"event {{ name = e{i}; id = {i}; fields := {payload.tsdl('')}; }};\n"
            for i, payload in enumerate(payloads)
        )
    sizes = {
        part: size.ctf2(order) | {"roles": [f"packet-{part}-length"]}
        for part in ("content", "total")
    }
    header = {"id": number.ctf2(order) | {"roles": ["event-record-class-id"]}}
    stream = {
        "type": "data-stream-class",
        "packet-context-field-class": _structure(sizes),
        "event-record-header-field-class": _structure(header),
    }
    events = (
        {"type": "event-record-class", "name": f"e{i}", "id": i, "payload-field-class": payload}
        for i, payload in enumerate(payload.ctf2(order) for payload in payloads)
    )
    return fragments({"type": "trace-class"}, stream, *events)


def write_random_trace(folder: Path, seed: int, ctf2: bool) -> list[str]:
    """Returns the lines that stand for it."""
    random, big_endian, lines = Random(seed), seed % 2 == 1, []
    payloads = [
        Struct([random_type(random, random.randrange(4)) for _ in range(random.randrange(5))])
        for _ in range(12)
    ]
    (folder / "metadata").write_text(_metadata(payloads, big_endian, ctf2))
    with (folder / "stream").open("wb") as stream:
        for _ in range(3):
            out = Bits(big_endian)
            out.put(0, 64)
            for number in random.choices(range(len(payloads)), k=50):
                Integer(8).put(out, number)
                lines.append(f"e{number}: {payloads[number].write(out, random)}")
            content, packet = len(out.bits), out.to_bytes() + bytes(random.randrange(9))
            sizes = struct.pack(">II" if big_endian else "<II", content, 8 * len(packet))
            stream.write(sizes + packet[len(sizes) :])
    return lines
