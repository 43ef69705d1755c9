"""Finds the pieces of an intact trace that are decoded as one, and the lines that each gives."""

import re
import struct
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from .compression import decompress
from .parse import read_container
from .perf_data import Bit, Kind
from .ringbuffer import read_page

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# Magic, UUID, stream and instance; times; sizes; sequence number and losses; CPU.
LTTNG_HEAD = struct.Struct("<32x2Q2Q16xI")


@dataclass(frozen=True)
class Unit:
    """A page, compressed block, packet, record or line."""

    file: Path
    start: int
    end: int
    lines: frozenset[int]  # the numbers of the report's lines that cannot be made without it


def _lines_at(lines: list[str]) -> Callable[[Iterable[int]], frozenset[int]]:
    numbers, time = defaultdict(list), 0
    for number, line in enumerate(lines):
        if found := re.search(r" (\d+)\.(\d{9}):", line):
            time = int(found[1] + found[2])
        numbers[time].append(number)
    return lambda times: frozenset(number for time in times for number in numbers[time])


def tracedat_units(path: Path, lines: list[str]) -> Iterator[Unit]:
    raw, container, lines_at = path.read_bytes(), read_container(path), _lines_at(lines)
    size = container.page_size
    pages = {
        page: [time for time, _ in read_page(container.abi, page)]
        for pages in container.buffers[0].cpus.values()
        for page in pages
    }
    if container.compression == "none":
        for page, times in pages.items():
            yield Unit(path, raw.index(page), raw.index(page) + size, lines_at(times))
        return
    for frame in re.finditer(re.escape(ZSTD_MAGIC), raw):
        start = frame.start() - 8
        end = frame.start() + container.abi.unpack(raw[start : start + 4])
        plain = decompress("zstd", raw[frame.start() : end])
        held = [plain[at : at + size] for at in range(0, len(plain), size)]
        if held and held[0] in pages:
            yield Unit(path, start, end, lines_at(time for page in held for time in pages[page]))


def _records(raw: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    while start + 8 <= end:
        kind, size = struct.unpack_from("<I2xH", raw, start)
        if start + size <= end:
            yield kind, start, start + size
        start += size


def perf_units(path: Path, lines: list[str]) -> Iterator[Unit]:
    raw, lines_at = path.read_bytes(), _lines_at(lines)
    attrs, _, data, size = struct.unpack_from("<4Q", raw, 24)
    (fields,) = struct.unpack_from("<Q", raw, attrs + 24)
    time_at = 8 + 8 * (fields & (Bit.IDENTIFIER | Bit.IP | Bit.TID)).bit_count()

    def samples(held: bytes) -> frozenset[int]:
        starts = (at for kind, at, _ in _records(held, 0, len(held)) if kind == Kind.SAMPLE)
        return lines_at(struct.unpack_from("<Q", held, at + time_at)[0] for at in starts)

    packed = b""
    for kind, start, end in _records(raw, data, data + size):
        if kind != Kind.COMPRESSED:
            yield Unit(path, start, end, samples(raw[start:end]))
            continue
        # All compressed records are one stream, which never ends properly.
        before = subprocess.run(["zstd", "-qdc"], input=packed, capture_output=True, check=False)
        yield Unit(path, start, end, frozenset(range(len(lines))) - samples(before.stdout))
        packed += raw[start + 8 : end]


def lttng_units(path: Path, lines: list[str]) -> Iterator[Unit]:
    found = (re.match(r"\[(\d+)\].*? cpu_id = (\d+)", line) for line in lines)
    events = {number: (int(each[2]), int(each[1])) for number, each in enumerate(found) if each}
    for file in sorted(path.glob("kernel/*_[0-9]*")):
        raw, start = file.read_bytes(), 0
        while start < len(raw):
            begin, end, _, bits, cpu = LTTNG_HEAD.unpack_from(raw, start)
            held = (n for n, event in events.items() if (cpu, begin) <= event <= (cpu, end))
            yield Unit(file, start, start + bits // 8, frozenset(held))
            start += bits // 8


def text_units(path: Path, lines: list[str]) -> Iterator[Unit]:
    """A line needs the newline before it, too."""
    numbers = defaultdict(set)
    for number, line in enumerate(lines):
        numbers[line.encode() + b"\n"].add(number)
    written = path.read_bytes().splitlines(keepends=True)
    for raw, end in zip(written, accumulate(map(len, written)), strict=True):
        if not raw.startswith(b"#"):
            yield Unit(path, end - len(raw) - 1, end, frozenset(numbers[raw]))
