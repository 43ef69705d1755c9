"""What is fuzzed. commands.c explains slots, commands and the layout of an input."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tests.support import ctf_fixtures, fixtures
from tests.support.container import Buffer, write_container
from tests.support.events import EventFormat
from tests.support.synthetic import SECOND, Trace

from . import seeds

FORMAT_ID = 700
FORMAT_ROOM, RECORD_ROOM = 8192, 1024
LTTNG = "lttng-kernel-discarded/kernel"
# Those with roles or special printers. All of a kernel's formats would make each run slow.
SYSTEMS = ("ftrace", "sched", "irq", "kvm", "block", "kmem", "raw_syscalls", "timer", "power")


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], Iterable[list[bytes]]]  # each as its pieces
    commands: Sequence[str] = ()  # words are separated by spaces
    lay_out: Callable[[Path], list[str]] = lambda _: []  # fills a folder, and returns the slots
    longest: int = seeds.LONGEST
    program: str = "fuzz_commands"


def _on_trace(*commands: str) -> list[str]:
    """The files that a trace names are looked for where there are none."""
    names_code = ("report", "script", "flame", "funcs", "hist", "convert")
    return [
        f"{command} trace --threads 1" + " --symfs none" * command.startswith(names_code)
        for command in commands
    ]


PRINTING = _on_trace(
    "report",
    "report -R -l",
    "report --style ftrace",
    "report --style perf",
    "report --style babeltrace",
    "convert --to json -o -",
)
READING = PRINTING + _on_trace(
    "report --begin 50% --end 90%",
    "info",
    "summary",
    "why",
    "irq",
    "syscalls",
    "block",
    "funcs",
    "hist",
    "flame",
    "mem --leaks",
    "convert --to perfetto -o -",
    "convert --to ctf --overwrite -o out.ctf",
    "convert --to ctf2 --overwrite -o out.ctf",
    "convert --to parquet --overwrite -o out.parquet",
    "cut --begin 30% --overwrite -o out",
)
TRACE_DAT = [*READING, "dump --all trace", *_on_trace("convert --to dat6 -o out.dat", "report -w")]
PERF = READING + _on_trace(
    "script --header -I --show-task-events --show-mmap-events --show-switch-events",
    "script -F +addr,+weight,+data_src",
    "script -F +brstacksym",
    "script -F +uregs",
    "convert --to-json /dev/null",
)
SELECTING = _on_trace(
    *(f"report {option} {{}}" for option in ("--filter", "-F", "--begin", "--end", "--event")),
    *(f"report {option} {{}}" for option in ("--cpu", "--task", "--timerange")),
    "script --time {}",
    "cut --around 50% --width {} -o out",
)


def _one_file(_: Path) -> list[str]:
    return ["trace"]


def _pages(folder: Path) -> list[str]:
    kernel = seeds.recordings()["all-events-6.1"]
    size = kernel.page_size
    trace = replace(
        seeds.recordings()["printk"],
        compression="none",
        cpu_count=2,
        formats={system: kernel.formats.get(system, []) for system in SYSTEMS},
        buffers=[Buffer("", "local", size, {cpu: [bytes(size)] * 2 for cpu in (0, 1)})],
    )
    blocks = write_container(trace, folder / "trace")
    return [f"trace {block.offset} {2 * size}" for block in blocks[::2]]


def _format_and_record(folder: Path) -> list[str]:
    filler = b"\xa5" * (RECORD_ROOM - 8)
    wide = EventFormat("fuzz", "wide", [f"u8 raw[{len(filler)}]"], '""', FORMAT_ID)
    trace = Trace(symbols={0xFFFFFFFF81000000: "start"}, printk={0xFFFFFFFF82000000: "%d %s"})
    trace.cpu(0).add(SECOND, wide(raw=filler))
    container = trace.container()
    container.formats["fuzz"] = [b"\n" * FORMAT_ROOM]
    write_container(container, folder / "trace")
    raw = (folder / "trace").read_bytes()
    text, record = raw.index(b"\n" * FORMAT_ROOM), raw.index(filler) - 6
    return [f"trace {text} {FORMAT_ROOM}", f"trace {record} {RECORD_ROOM - 2}"]


def _metadata_and_stream(folder: Path) -> list[str]:
    (folder / "trace").mkdir()
    return ["trace/metadata", "trace/stream"]


def _streams_and_index(folder: Path) -> list[str]:
    (folder / "trace/index").mkdir(parents=True)
    shutil.copy(ctf_fixtures.session(LTTNG) / "metadata", folder / "trace")
    return ["trace/a", "trace/index/a.idx", "trace/b"]


def _recording(folder: Path) -> list[str]:
    shutil.copy(fixtures.ROOT / "examples/hog.dat", folder / "trace")
    return []


TARGETS = {
    "container": Target(seeds.containers, TRACE_DAT, _one_file),
    "pages": Target(seeds.page_pairs, TRACE_DAT, _pages),
    "event-formats": Target(
        partial(seeds.formats_with_records, FORMAT_ID),
        [*PRINTING, "check-events trace", *_on_trace("convert --to ctf --overwrite -o out.ctf")],
        _format_and_record,
        FORMAT_ROOM,
    ),
    "perf": Target(seeds.perf_files, PERF, _one_file),
    "tsdl": Target(partial(seeds.ctf_traces, as_json=False), READING, _metadata_and_stream),
    "ctf2": Target(partial(seeds.ctf_traces, as_json=True), READING, _metadata_and_stream),
    "ctf-streams": Target(
        lambda: seeds.ctf_streams(ctf_fixtures.session(LTTNG)), READING, _streams_and_index
    ),
    "text": Target(seeds.texts, READING, _one_file, 4096),
    "selection": Target(seeds.selections, SELECTING, _recording, 512),
    "agent": Target(seeds.agent_messages, program="fuzz_messages"),
    "viewer": Target(seeds.requests, (), _recording, 512, "fuzz_requests"),
}
