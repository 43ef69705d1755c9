"""The parts of a trace.dat as plain bytes, and the writers of file versions 6 and 7."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .abi import LITTLE_64, Abi
from .compression import compress
from .options import Id, Option

MAGIC = b"\x17\x08\x44tracing"
OPTIONS_TAG, FLYRECORD_TAG, LATENCY_TAG = b"options  \0", b"flyrecord\0", b"latency  \0"


@dataclass
class Buffer:
    """An ftrace instance. The top one has no name; a latency buffer has text and no pages."""

    name: str
    clock: str
    page_size: int
    cpus: dict[int, Iterable[bytes]] = field(default_factory=dict)
    text: bytes | None = None


@dataclass
class Container:
    version: int = 7
    compression: str = "none"
    abi: Abi = LITTLE_64
    user_long_size: int = 8
    page_size: int = 4096
    pages_per_chunk: int = 10
    cpu_count: int = 1
    header_page: bytes = b""
    header_event: bytes = b""
    formats: dict[str, list[bytes]] = field(default_factory=dict)  # by system, "ftrace" included
    kallsyms: bytes = b""
    printk: bytes = b""
    cmdlines: bytes = b""
    modules: bytes = b""  # only version 7 holds them
    options: list[Option] = field(default_factory=list)  # none that holds an offset
    buffers: list[Buffer] = field(default_factory=list)


class Block(NamedTuple):
    """Where a page, or a compressed chunk of pages, lies in the written file."""

    instance: str
    cpu: int
    pages: range
    offset: int
    size: int


def write_container(container: Container, path: Path) -> list[Block]:
    with path.open("wb") as file:
        writer = (_Version6 if container.version == 6 else _Version7)(container, file)
        writer.write()
    return writer.blocks


def _string(text: str) -> bytes:
    return text.encode() + b"\0"


class _Writer:
    def __init__(self, container: Container, file: BinaryIO) -> None:
        self.source, self.abi, self.file = container, container.abi, file
        self.blocks: list[Block] = []

    def write(self) -> None:
        raise NotImplementedError

    def put(self, raw: bytes) -> int:
        """Appends, and returns the offset of what was appended."""
        offset = self.file.tell()
        self.file.write(raw)
        return offset

    def patch(self, offset: int, raw: bytes) -> None:
        self.file.seek(offset)
        self.file.write(raw)
        self.file.seek(0, 2)

    def sized(self, raw: bytes, prefix_size: int = 8) -> bytes:
        return self.abi.pack(len(raw), prefix_size) + raw

    def option(self, option: Option) -> bytes:
        return self.abi.u16(option.id) + self.sized(option.payload, 4)

    def put_signature(self) -> None:
        source = self.source
        machine = bytes([self.abi.order == "big", source.user_long_size])
        self.put(MAGIC + _string(str(source.version)) + machine + self.abi.u32(source.page_size))

    def format_list(self, texts: list[bytes]) -> bytes:
        return self.abi.u32(len(texts)) + b"".join(map(self.sized, texts))

    def metadata(self) -> dict[Id, bytes]:
        """The same in both versions, and in file order."""
        source = self.source
        systems = [
            _string(system) + self.format_list(texts)
            for system, texts in source.formats.items()
            if system != "ftrace"
        ]
        page = _string("header_page") + self.sized(source.header_page)
        return {
            Id.HEADER_INFO: page + _string("header_event") + self.sized(source.header_event),
            Id.FTRACE_EVENTS: self.format_list(source.formats.get("ftrace", [])),
            Id.EVENT_FORMATS: self.abi.u32(len(systems)) + b"".join(systems),
            Id.KALLSYMS: self.sized(source.kallsyms, 4),
            Id.PRINTK: self.sized(source.printk, 4),
            Id.CMDLINES: self.sized(source.cmdlines),
        }

    def put_cpu(self, buffer: Buffer, cpu: int) -> bytes:
        """Writes one CPU's data, and returns its offset and size as a table holds them."""
        self.put(bytes(-self.file.tell() % buffer.page_size))
        start = self.file.tell()
        self.put_pages(buffer, cpu)
        return self.abi.u64(start) + self.abi.u64(self.file.tell() - start)

    def put_pages(self, buffer: Buffer, cpu: int) -> None:
        for index, page in enumerate(buffer.cpus.get(cpu, ())):
            pages = range(index, index + 1)
            self.blocks.append(Block(buffer.name, cpu, pages, self.put(page), len(page)))


class _Version6(_Writer):
    def write(self) -> None:
        top, *instances = self.source.buffers
        self.put_signature()
        self.put(b"".join(self.metadata().values()) + self.abi.u32(self.source.cpu_count))
        pointers = self.put_options(instances) if self.source.options or instances else []
        if top.text is not None:
            self.put(LATENCY_TAG + top.text)
            return
        self.put_flyrecord(top)
        for pointer, instance in zip(pointers, instances, strict=True):
            self.patch(pointer, self.abi.u64(self.file.tell()))
            self.put_flyrecord(instance)

    def put_options(self, instances: list[Buffer]) -> list[int]:
        """Returns where each instance's offset is to be filled in."""
        self.put(OPTIONS_TAG + b"".join(map(self.option, self.source.options)))
        options = [Option(Id.BUFFER, bytes(8) + _string(each.name)) for each in instances]
        pointers = [self.put(self.option(option)) + 6 for option in options]
        self.put(self.abi.u16(Id.DONE))
        return pointers

    def put_flyrecord(self, buffer: Buffer) -> None:
        self.put(FLYRECORD_TAG)
        table = self.put(bytes(16 * self.source.cpu_count))
        if any(option.id == Id.TRACECLOCK for option in self.source.options):
            self.put(self.sized(f"[{buffer.clock}]".encode()))
        for cpu in range(self.source.cpu_count):
            self.patch(table + 16 * cpu, self.put_cpu(buffer, cpu))


class _Version7(_Writer):
    def __init__(self, container: Container, file: BinaryIO) -> None:
        super().__init__(container, file)
        self.compressed = container.compression != "none"
        self.strings = b""
        self.next_options_pointer = 0

    def write(self) -> None:
        self.put_signature()
        self.put(_string(self.source.compression) + _string("1.0" if self.compressed else ""))
        self.next_options_pointer = self.put(bytes(8))
        sections = [
            Option(kind, self.abi.u64(self.put_section(kind, body)))
            for kind, body in self.metadata().items()
        ]
        if self.source.modules:
            start = self.put_section(Id.MODULES_FILE, self.source.modules)
            sections.append(Option(Id.MODULES_FILE, self.abi.u64(start)))
        cpu_count = Option(Id.CPUCOUNT, self.abi.u32(self.source.cpu_count))
        self.put_options([*sections, *self.source.options, cpu_count])
        for buffer in self.source.buffers:
            put_data = self.put_flyrecord if buffer.text is None else self.put_latency
            self.put_options([put_data(buffer)])
        with self.section(Id.STRINGS, self.compressed):
            self.put(self.packed(self.strings))

    @contextmanager
    def section(self, kind: Id, compressed: bool) -> Iterator[int]:
        description = self.abi.u32(len(self.strings))
        self.strings += _string("options" if kind == Id.DONE else kind.name.lower())
        start = self.put(self.abi.u16(kind) + self.abi.u16(compressed) + description + bytes(8))
        yield start
        self.patch(start + 8, self.abi.u64(self.file.tell() - start - 16))

    def packed(self, raw: bytes) -> bytes:
        if not self.compressed:
            return raw
        body = compress(self.source.compression, raw)
        return self.abi.u32(len(body)) + self.abi.u32(len(raw)) + body

    def put_section(self, kind: Id, body: bytes) -> int:
        with self.section(kind, self.compressed) as start:
            self.put(self.packed(body))
        return start

    def put_options(self, options: list[Option]) -> None:
        with self.section(Id.DONE, compressed=False) as start:
            self.put(b"".join(map(self.option, [*options, Option(Id.DONE, bytes(8))])))
        self.patch(self.next_options_pointer, self.abi.u64(start))
        self.next_options_pointer = self.file.tell() - 8

    def buffer_head(self, buffer: Buffer, section: int) -> bytes:
        return self.abi.u64(section) + _string(buffer.name) + _string(buffer.clock)

    def put_latency(self, buffer: Buffer) -> Option:
        with self.section(Id.BUFFER_TEXT, self.compressed) as start:
            chunk_count = self.abi.u32(1) if self.compressed else b""
            self.put(chunk_count + self.packed(buffer.text or b""))
        return Option(Id.BUFFER_TEXT, self.buffer_head(buffer, start))

    def put_flyrecord(self, buffer: Buffer) -> Option:
        with self.section(Id.BUFFER, self.compressed) as start:
            cpus = [self.abi.u32(cpu) + self.put_cpu(buffer, cpu) for cpu in sorted(buffer.cpus)]
        table = self.abi.u32(buffer.page_size) + self.abi.u32(len(cpus)) + b"".join(cpus)
        return Option(Id.BUFFER, self.buffer_head(buffer, start) + table)

    def put_pages(self, buffer: Buffer, cpu: int) -> None:
        if not self.compressed:
            super().put_pages(buffer, cpu)
            return
        count_offset, chunk_count, pages = self.put(bytes(4)), 0, iter(buffer.cpus[cpu])
        while chunk := list(islice(pages, self.source.pages_per_chunk)):
            first, raw = chunk_count * self.source.pages_per_chunk, self.packed(b"".join(chunk))
            held = range(first, first + len(chunk))
            self.blocks.append(Block(buffer.name, cpu, held, self.put(raw), len(raw)))
            chunk_count += 1
        self.patch(count_offset, self.abi.u32(chunk_count))
