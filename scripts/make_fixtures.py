"""Shrinks recordings into tests/fixtures/ and examples/demo.dat.

Usage: python3 -m scripts.make_fixtures FOLDER    (the unpacked ../shared/corpus/recorded)
"""

import re
import sys
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tests.support import fixtures
from tests.support.compression import write_zst
from tests.support.container import Buffer, Container, write_container
from tests.support.parse import read_container
from tests.support.programs import ROOT, decode, trace_cmds
from tests.support.ringbuffer import RingBuffer, read_page
from tests.support.text import entries


class Record(NamedTuple):
    time: int
    cpu: int
    position: int  # among the records of its CPU
    payload: bytes


Selection = Callable[[list[Record]], list[Record]]


def each_event(count: int) -> Selection:
    """Up to `count` records of every event, spread over the recording."""

    def select(records: list[Record]) -> list[Record]:
        by_id = defaultdict(list)
        for record in records:
            by_id[record.payload[:2]].append(record)
        return [kept for same in by_id.values() for kept in same[:: -(-len(same) // count)]]

    return select


class Recipe(NamedTuple):
    pages: int | None = None  # of each CPU, kept byte for byte
    select: Selection | None = None  # records to put on new pages
    source: str = ""
    all_formats: bool = False
    kernel_text: bool = False
    convert: str = ""  # flags with which trace-cmd rewrites the file, so that its layout is real


RECIPES = {
    "v6": Recipe(3, convert="--file-version 6 --compression none"),
    "v7-plain": Recipe(3, convert="--file-version 7 --compression none"),
    "v7-zstd": Recipe(11, convert="--file-version 7 --compression zstd"),
    "v7-zlib": Recipe(3, convert="--file-version 7 --compression zlib"),
    "all-events-6.1": Recipe(select=each_event(8), kernel_text=True),
    "all-events-6.12": Recipe(select=each_event(8), kernel_text=True, all_formats=True),
    "printk": Recipe(kernel_text=True),
    "printk-unusual": Recipe(kernel_text=True),
    "host": Recipe(select=each_event(60), source="host-guest/trace"),
    "guest": Recipe(select=each_event(30), source="host-guest/trace-inner"),
    "host-mono": Recipe(select=each_event(60), source="host-guest-interval/trace"),
    "guest-mono": Recipe(select=each_event(30), source="host-guest-interval/trace-inner"),
    "subbuf": Recipe(1),
    "instances": Recipe(1),
    "instances-v6": Recipe(1),
    "lost": Recipe(5),
    **dict.fromkeys(["date", "tsc2nsec", "x86-tsc", "lost-extract", "kmem", "blk"], Recipe(2)),
    **dict.fromkeys(["function", "func-stack", "event-stacks", "timerlat", "osnoise"], Recipe(2)),
    **dict.fromkeys(["graph-small", "graph-depth"], Recipe(4)),
    **dict.fromkeys(["empty", "time-extend", "user-stacks", "marker", "probes", "hwlat"], Recipe()),
    **dict.fromkeys(["latency-wakeup", "latency-wakeup-rt-v6"], Recipe()),
}
DEMO = Recipe(
    select=lambda records: records[2000:2040],
    source="v7-plain",
    convert="--file-version 7 --compression zstd",
)
TELLS_HZ = b"name: writeback_single_inode\n"


def records_of(trace: Container, buffer: Buffer) -> list[Record]:
    return sorted(
        Record(time, cpu, position, payload)
        for cpu, pages in buffer.cpus.items()
        for position, (time, payload) in enumerate(
            event for page in pages for event in read_page(trace.abi, page)
        )
    )


def repack(trace: Container, buffer: Buffer, records: list[Record]) -> None:
    rings: dict[int, RingBuffer] = defaultdict(lambda: RingBuffer(trace.abi, buffer.page_size))
    for record in sorted(records):
        rings[record.cpu].add_payload(record.time, record.payload)
    buffer.cpus = {cpu: ring.page_bytes() for cpu, ring in rings.items()}


def drop_unused_formats(trace: Container, records: list[Record]) -> None:
    used = {b"%d" % trace.abi.unpack(record.payload[:2]) for record in records}
    for system in sorted(trace.formats.keys() - {"ftrace"}):
        texts = trace.formats[system]
        texts[:] = [
            text
            for text in texts
            if re.findall(rb"\nID: (\d+)", text)[0] in used or text.startswith(TELLS_HZ)
        ]
        if not texts:
            del trace.formats[system]


def words_of(trace: Container, records: list[Record]) -> Iterator[int]:
    for record in records:
        for at in range(0, len(record.payload), 4):
            yield trace.abi.unpack(record.payload[at : at + trace.abi.long_size])


def drop_unused_symbols(trace: Container, records: list[Record]) -> None:
    """Keeps each symbol that a payload may point into, and the next, which gives its size.

    Of several names for one address the first stays, which is the one that the kernel prints.
    """
    lines: dict[int, bytes] = {}
    for line in trace.kallsyms.splitlines(keepends=True):
        address, kind, _ = line.split(maxsplit=2)
        if kind not in b"Aa":
            lines.setdefault(int(address, 16), line)
    addresses = sorted(lines)
    kept = set(addresses[:1] + addresses[-1:])
    for word in set(words_of(trace, records)):
        if after := bisect_right(addresses, word):
            kept.update(addresses[after - 1 : after + 1])
    trace.kallsyms = b"".join(line for address, line in lines.items() if address in kept)


def kernel_lines(text: str, total: int, kept: list[Record]) -> str:
    """The kernel's text of the kept records, which it prints in the same order on each CPU."""
    printed = entries(text)
    if len(printed) != total:
        raise ValueError(f"the kernel printed {len(printed)} events of {total}")
    by_cpu = defaultdict(list)
    for entry in printed:
        by_cpu[entry.cpu].append(entry.text + "\n")
    return "".join(by_cpu[record.cpu][record.position] for record in sorted(kept))


def shrink(folder: Path, name: str, recipe: Recipe) -> bytes:
    source = folder / f"{recipe.source or name}.dat"
    trace = read_container(source)
    kept: list[Record] = []
    total = 0
    for buffer in trace.buffers:
        buffer.cpus = {cpu: list(islice(pages, recipe.pages)) for cpu, pages in buffer.cpus.items()}
        records = records_of(trace, buffer)
        total += len(records)
        if recipe.select:
            records = recipe.select(records)
            repack(trace, buffer, records)
        kept += records
    if not recipe.all_formats:
        drop_unused_formats(trace, kept)
    drop_unused_symbols(trace, kept)
    if recipe.kernel_text:
        text = decode((folder / f"{name}.txt").read_bytes())
        text = kernel_lines(text, total, kept) if recipe.select else text
        write_zst(fixtures.FOLDER / f"kernel/{name}.txt.zst", text.encode(errors="surrogateescape"))
    return serialise(trace, recipe.convert)


def serialise(trace: Container, convert: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.dat"), Path(scratch, "theirs.dat")
        write_container(trace, ours)
        if convert:
            trace_cmds()["3.3.1"]("convert", "-i", ours, "-o", theirs, *convert.split())
        return (theirs if convert else ours).read_bytes()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    for name, recipe in RECIPES.items():
        write_zst(fixtures.FOLDER / f"traces/{name}.dat.zst", shrink(folder, name, recipe))
    (ROOT / "examples/demo.dat").write_bytes(shrink(folder, "demo", DEMO))


if __name__ == "__main__":
    main()
