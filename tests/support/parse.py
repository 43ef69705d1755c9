"""Takes an intact trace.dat apart, so that tools can shrink or grow a real recording."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from .abi import Abi
from .compression import decompress
from .container import FLYRECORD_TAG, MAGIC, OPTIONS_TAG, Buffer, Container
from .options import Id, Option

_METADATA = range(Id.HEADER_INFO, Id.CMDLINES + 1)


def read_container(path: Path) -> Container:
    stream = _Stream(path.read_bytes(), Abi())
    if stream.read(len(MAGIC)) != MAGIC:
        raise ValueError(f"{path} is not a trace.dat")
    out = Container(version=int(stream.string()))
    stream.abi = out.abi = Abi("big" if stream.number(1) else "little")
    out.user_long_size, out.page_size = stream.number(1), stream.number(4)
    (_read_version_6 if out.version == 6 else _read_version_7)(stream, out)
    return out


class _Stream(io.BytesIO):
    def __init__(self, raw: bytes, abi: Abi) -> None:
        super().__init__(raw)
        self.abi = abi

    def number(self, size: int) -> int:
        return self.abi.unpack(self.read(size))

    def sized(self, prefix_size: int = 8) -> bytes:
        return self.read(self.number(prefix_size))

    def string(self) -> str:
        return b"".join(iter(lambda: self.read(1).strip(b"\0"), b"")).decode()

    def options(self) -> Iterator[Option]:
        """Stops after the id of DONE, since the versions differ in what follows it."""
        while (option_id := self.number(2)) != Id.DONE:
            yield Option(option_id, self.sized(4))

    def formats(self) -> list[bytes]:
        return [self.sized() for _ in range(self.number(4))]

    def unpacked(self, algorithm: str) -> bytes:
        packed_size, _plain_size = self.number(4), self.number(4)
        return decompress(algorithm, self.read(packed_size))

    def chunks(self, algorithm: str) -> bytes:
        return b"".join(self.unpacked(algorithm) for _ in range(self.number(4)))


def _read_metadata(kind: int, stream: _Stream, out: Container) -> None:
    if kind == Id.HEADER_INFO:
        _, out.header_page = stream.string(), stream.sized()
        _, out.header_event = stream.string(), stream.sized()
        narrow = re.search(rb"commit;\s+offset:8;\s+size:4;", out.header_page)
        out.abi = Abi(out.abi.order, 4 if narrow else 8)
    elif kind == Id.FTRACE_EVENTS:
        out.formats["ftrace"] = stream.formats()
    elif kind == Id.EVENT_FORMATS:
        for _system in range(stream.number(4)):
            system = stream.string()
            out.formats.setdefault(system, []).extend(stream.formats())
    elif kind == Id.KALLSYMS:
        out.kallsyms = stream.sized(4)
    elif kind == Id.PRINTK:
        out.printk = stream.sized(4)
    else:
        out.cmdlines = stream.sized()


def _add_pages(buffer: Buffer, cpu: int, data: bytes) -> None:
    if data:
        size = buffer.page_size
        buffer.cpus[cpu] = [data[at : at + size] for at in range(0, len(data), size)]


def _read_version_6(stream: _Stream, out: Container) -> None:
    for kind in _METADATA:
        _read_metadata(kind, stream, out)
    out.cpu_count = stream.number(4)
    tables = {"": stream.tell()}
    if stream.read(len(OPTIONS_TAG)) == OPTIONS_TAG:
        for option in stream.options():
            if option.id == Id.BUFFER:
                tables[option.payload[8:-1].decode()] = out.abi.unpack(option.payload[:8])
            else:
                out.options.append(option)
        tables[""] = stream.tell()
    for name, offset in tables.items():
        stream.seek(offset)
        out.buffers.append(_read_version_6_buffer(stream, out, name))


def _read_version_6_buffer(stream: _Stream, out: Container, name: str) -> Buffer:
    buffer = Buffer(name, "local", out.page_size)
    if stream.read(len(FLYRECORD_TAG)) != FLYRECORD_TAG:
        buffer.text = stream.read()
        return buffer
    extents = [(stream.number(8), stream.number(8)) for _ in range(out.cpu_count)]
    has_clock = any(option.id == Id.TRACECLOCK for option in out.options)
    if has_clock and (clock := re.search(rb"\[(.+)\]", stream.sized())):
        buffer.clock = clock[1].decode()
    for cpu, (offset, size) in enumerate(extents):
        stream.seek(offset)
        _add_pages(buffer, cpu, stream.read(size))
    return buffer


def _enter_section(stream: _Stream, offset: int) -> tuple[bool, int]:
    """Moves to a section's body; returns whether it is compressed, and its size."""
    stream.seek(offset + 2)
    flags, _description, size = stream.number(2), stream.number(4), stream.number(8)
    return bool(flags & 1), size


def _read_version_7(stream: _Stream, out: Container) -> None:
    out.compression, _ = stream.string(), stream.string()
    options: list[Option] = []
    while offset := stream.number(8):
        _enter_section(stream, offset)
        options += stream.options()
        stream.number(4)
    for option in options:
        payload = _Stream(option.payload, out.abi)
        if option.id in _METADATA:
            compressed, size = _enter_section(stream, payload.number(8))
            body = stream.unpacked(out.compression) if compressed else stream.read(size)
            _read_metadata(option.id, _Stream(body, out.abi), out)
        elif option.id in (Id.BUFFER, Id.BUFFER_TEXT):
            out.buffers.append(_read_version_7_buffer(stream, out, option.id, payload))
        elif option.id == Id.CPUCOUNT:
            out.cpu_count = payload.number(4)
        else:
            out.options.append(option)


def _read_version_7_buffer(stream: _Stream, out: Container, kind: int, option: _Stream) -> Buffer:
    compressed, size = _enter_section(stream, option.number(8))
    buffer = Buffer(option.string(), option.string(), out.page_size)

    def data(plain_size: int) -> bytes:
        return stream.chunks(out.compression) if compressed else stream.read(plain_size)

    if kind == Id.BUFFER_TEXT:
        buffer.text = data(size)
        return buffer
    buffer.page_size = option.number(4)
    for _ in range(option.number(4)):
        cpu, offset, size = option.number(4), option.number(8), option.number(8)
        stream.seek(offset)
        _add_pages(buffer, cpu, data(size) if size else b"")
    return buffer
