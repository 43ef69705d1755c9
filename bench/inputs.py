"""Where the reference tools and the traces are, and the traces that are derived from those."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.support.container import write_container
from tests.support.parse import read_container
from tests.support.programs import SHARED, Program, tracelathe, unpack_shared

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tracelathe/bench")
_WRAPPER = SHARED / "tools/reference"
# What goes before a reference tool's name: nothing if it is taken from PATH.
WRAPPER = (str(_WRAPPER),) if _WRAPPER.exists() else ()

trace_cmd = Program((*WRAPPER, "trace-cmd"))
Derivation = Callable[[Path, Path], None]


def standard_traces() -> Path | None:
    return unpack_shared("bench") if (SHARED / "bench").is_dir() else None


def count_events(trace: Path) -> int:
    return int(json.loads(tracelathe("info", "--format", "json", trace).out)["events"])


def derived(source: Path, derive: Derivation) -> Path:
    status = source.stat()
    identity = f"{source.resolve()} {status.st_size} {status.st_mtime_ns}".encode()
    path = CACHE / f"{source.stem}-{derive.__name__}-{hashlib.sha256(identity).hexdigest()[:8]}"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(path.name + ".part")
        derive(source, unfinished)
        unfinished.rename(path)
    return path


def zstd_copy(source: Path, out: Path) -> None:
    trace_cmd("convert", "-i", source, "-o", out, "--file-version", 7, "--compression", "zstd")


def saved_report(source: Path, out: Path) -> None:
    with out.open("wb") as file:
        trace_cmd("report", "-i", source, stdout=file)


def fifty_events(source: Path, out: Path) -> None:
    """Keeps all symbols and formats, which are what makes a start slow."""
    trace_cmd("split", "-i", source, "-o", out, "-e", 50)
    numbered = out.with_name(out.name + ".1")  # as trace-cmd 3.1 names it
    if numbered.exists():
        numbered.rename(out)


def repeat(source: Path, out: Path, count: int) -> None:
    """Repeats the recording end to end. Only the base time of each page needs to move."""
    trace = read_container(source)
    abi = trace.abi

    def repeated(pages: list[bytes], period: int) -> Iterator[bytes]:
        for shift in range(0, count * period, period):
            yield from (abi.u64(abi.unpack(page[:8]) + shift) + page[8:] for page in pages)

    for buffer in trace.buffers:
        cpus = {cpu: list(pages) for cpu, pages in buffer.cpus.items()}
        times = [abi.unpack(page[:8]) for pages in cpus.values() for page in pages]
        # Twice the span leaves room for the events of the last pages.
        period = 2 * (max(times, default=0) - min(times, default=0)) + 1
        buffer.cpus = {cpu: repeated(pages, period) for cpu, pages in cpus.items()}
    trace.compression = "none"
    write_container(trace, out)


def tenfold(source: Path, out: Path) -> None:
    repeat(source, out, 10)


def hundred_million(source: Path, out: Path) -> None:
    """With at least so many events."""
    repeat(source, out, math.ceil(10**8 / count_events(source)))


def ctf2_copy(source: Path, out: Path) -> None:
    tracelathe("convert", source, "--to", "ctf2", "-o", out)


def moment(source: Path, out: Path) -> None:
    """A thousandth of its time, from the middle."""
    tracelathe("cut", source, "--begin", "50%", "--end", "50.1%", "-o", out)
