"""Event formats: their text in a trace.dat, and the payloads that they describe."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from .abi import Abi, padded

Value = int | str | bytes | Sequence[int]

COMMON_FIELDS = (
    "unsigned short common_type",
    "unsigned char common_flags",
    "unsigned char common_preempt_count",
    "int common_pid",
)
_LONG = 0  # Stands for the kernel's word size in the table below.
_TYPES = {
    (1, True): "char, signed char, s8",
    (1, False): "unsigned char, u8, bool",
    (2, True): "short, s16",
    (2, False): "unsigned short, u16, umode_t",
    (4, True): "int, s32, pid_t",
    (4, False): "unsigned int, unsigned, u32, dev_t, gfp_t",
    (8, True): "long long, s64, loff_t",
    (8, False): "unsigned long long, u64, sector_t",
    (_LONG, True): "long, ssize_t",
    (_LONG, False): "unsigned long, size_t, ino_t, cpumask_t",
}
_SHAPES = {name: shape for shape, names in _TYPES.items() for name in names.split(", ")}
_DECLARATION = re.compile(
    r"(?:(?P<location>__data_loc|__rel_loc) )?(?P<type>.+?)(?:\[\])? ?"
    r"(?<!\w)(?P<name>\w+)(?:\[(?P<count>\d*)\])?"
)


@dataclass(frozen=True)
class Field:
    declaration: str
    name: str
    offset: int
    size: int  # 0 for an array that runs to the end of the record
    element_size: int
    signed: bool
    location: str | None

    def encode(self, value: Value, abi: Abi) -> bytes:
        if isinstance(value, str):
            return value.encode() + b"\0"
        if isinstance(value, bytes):
            return value
        numbers = [value] if isinstance(value, int) else value
        return b"".join(abi.pack(number, self.element_size) for number in numbers)

    def text(self) -> str:
        return (
            f"\tfield:{self.declaration};\toffset:{self.offset};"
            f"\tsize:{self.size};\tsigned:{int(self.signed)};\n"
        )


def _element_shape(c_type: str, abi: Abi) -> tuple[int, bool]:
    name = c_type.removeprefix("const ").removeprefix("__")
    if name.startswith("enum "):
        name = "unsigned int"
    size, signed = (_LONG, False) if name.endswith("*") else _SHAPES[name]
    return size or abi.long_size, signed


@cache
def lay_out(declarations: tuple[str, ...], abi: Abi) -> dict[str, Field]:
    """Places the common fields and then these as a C compiler would: naturally aligned."""
    fields, offset = {}, 0
    for declaration in COMMON_FIELDS + declarations:
        match = _DECLARATION.fullmatch(declaration)
        if not match:
            raise ValueError(f"not a field declaration: {declaration}")
        name, location = match["name"], match["location"]
        element_size, signed = _element_shape(match["type"], abi)
        count = 1 if match["count"] is None else int(match["count"] or 0)
        size, alignment = (4, 4) if location else (count * element_size, element_size)
        offset += -offset % alignment
        fields[name] = Field(declaration, name, offset, size, element_size, signed, location)
        offset += size
    return fields


@dataclass(frozen=True, eq=False)
class EventFormat:
    """`fields` are C declarations as a format file has them; calling it makes an Event."""

    system: str
    name: str
    fields: Sequence[str]
    print_fmt: str
    id: int | None = None

    def __call__(self, /, **values: Value) -> "Event":
        return Event(self, values)

    def text(self, event_id: int, abi: Abi) -> bytes:
        lines = [field.text() for field in lay_out(tuple(self.fields), abi).values()]
        lines.insert(len(COMMON_FIELDS), "\n")
        head = f"name: {self.name}\nID: {event_id}\nformat:\n"
        return f"{head}{''.join(lines)}\nprint fmt: {self.print_fmt}\n".encode()

    def pack(self, values: Mapping[str, Value], abi: Abi) -> bytes:
        """Fields that are not given are zero. Text that fills its array loses the NUL."""
        fields = lay_out(tuple(self.fields), abi)
        if unknown := values.keys() - fields.keys():
            raise ValueError(f"{self.name} has no field {', '.join(unknown)}")
        payload = bytearray(max(field.offset + field.size for field in fields.values()))
        for field in fields.values():
            raw = field.encode(values.get(field.name, b""), abi)
            if field.location:
                payload[:] = padded(bytes(payload), field.element_size)
                origin = field.offset + 4 if field.location == "__rel_loc" else 0
                pointer = abi.u32(len(raw) << 16 | len(payload) - origin)
                payload += raw
                raw = pointer
            elif field.size and isinstance(values.get(field.name), str):
                raw = raw[: field.size]
            # A last array may outgrow its declaration, as a kernel stack's does.
            payload[field.offset : field.offset + len(raw)] = raw
        return bytes(payload)


@dataclass(frozen=True)
class Event:
    format: EventFormat
    values: Mapping[str, Value]
