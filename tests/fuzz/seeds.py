"""First inputs for the fuzzers: the project's recordings, and the traces that its tests write."""

import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tests.support import fixtures, perf_fixtures
from tests.support.compression import read_zst, unpack_archive
from tests.support.container import FLYRECORD_TAG, MAGIC, Container
from tests.support.ctf_fixtures import SESSIONS
from tests.support.options import Id
from tests.support.parse import read_container
from tests.support.programs import ROOT, TRACELATHE, tracelathe
from tests.support.ringbuffer import read_page

LONGEST = 24 * 1024
WRITTEN = TRACELATHE.parent / "fuzz/written"
_CTF_PACKET_MAGIC = b"\x57\x1d\xd1\x75"
_CTF_PACKET_HEADER = 37


def _write_traces() -> None:
    pytest = [sys.executable, "-m", "pytest", "-q", "--numprocesses=auto", "--basetemp", WRITTEN]
    WRITTEN.parent.mkdir(exist_ok=True)
    subprocess.run(pytest, cwd=ROOT, check=False, stdout=subprocess.DEVNULL)
    recordings = [*fixtures.unpacked_folder().iterdir()]
    recordings += unpack_archive(perf_fixtures.RECORDINGS).iterdir()
    recordings += unpack_archive(SESSIONS).iterdir()
    for path in recordings:
        out = WRITTEN / path.name
        tracelathe.run("cut", path, "--end", "2%", "--compression", "none", "-o", f"{out}.dat")
        tracelathe.run("cut", path, "--end", "2%", "-o", out)
        for target in ("ctf", "ctf2"):
            tracelathe.run("convert", path, "--end", "5%", "--to", target, "-o", f"{out}.{target}")


@cache
def _small_files() -> dict[Path, bytes]:
    if not WRITTEN.exists():
        _write_traces()
    folders = (WRITTEN, unpack_archive(perf_fixtures.RECORDINGS), unpack_archive(SESSIONS))
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    plain = (path for path in paths if path.is_file() and not path.is_symlink())
    return {path: path.read_bytes() for path in plain if path.stat().st_size <= LONGEST}


def _starting_with(*starts: bytes) -> Iterator[list[bytes]]:
    return ([raw] for raw in _small_files().values() if raw.startswith(starts))


def containers() -> Iterator[list[bytes]]:
    return _starting_with(MAGIC)


def perf_files() -> Iterator[list[bytes]]:
    return _starting_with(b"PERFILE2", b"2ELIFREP", b"PERFFILE")


def texts() -> Iterator[list[bytes]]:
    yield from ([raw[:2048]] for path, raw in _small_files().items() if path.suffix == ".txt")
    for path in sorted(fixtures.FOLDER.glob("*/*.txt.zst")):
        raw = read_zst(path)
        yield from ([raw[:800] + raw[at : at + 1500]] for at in range(800, 20000, 3000))
    for name in fixtures.trace_names():
        for flags in ((), ("-l",), ("-R",), ("--style", "ftrace")):
            printed = tracelathe.run("report", *flags, fixtures.recording(name)).out
            yield [printed[:2048].encode(errors="surrogateescape")]


def _unwrapped(metadata: bytes) -> bytes:
    """The text in packets of metadata, whose sizes almost any mutation would break."""
    text = b""
    while metadata.startswith(_CTF_PACKET_MAGIC) and len(metadata) > _CTF_PACKET_HEADER:
        content, whole = struct.unpack_from("<II", metadata, 24)
        text += metadata[_CTF_PACKET_HEADER : content // 8]
        metadata = metadata[max(whole // 8, 1) :]
    return text or metadata


def ctf_traces(*, as_json: bool) -> Iterator[list[bytes]]:
    files = _small_files()
    for path, raw in files.items():
        if path.name == "metadata" and _unwrapped(raw).startswith(b"\x1e") == as_json:
            stream = next(
                (files[other] for other in path.parent.iterdir() if other in files.keys() - {path}),
                b"",
            )
            yield from ([text, stream[:4096]] for text in {raw, _unwrapped(raw)})


def ctf_streams(folder: Path) -> Iterator[list[bytes]]:
    for index in sorted(folder.glob("index/*.idx")):
        stream = (folder / index.stem).read_bytes()
        yield [stream[:8192], index.read_bytes(), stream[8192:12288]]
        yield [stream[:12288], b"", b""]


@cache
def recordings() -> dict[str, Container]:
    return {name: read_container(fixtures.recording(name)) for name in fixtures.trace_names()}


def pages_of(trace: Container) -> list[bytes]:
    return [page for buffer in trace.buffers for pages in buffer.cpus.values() for page in pages]


def format_id(text: bytes) -> int:
    return int(text.split(b"ID: ")[1].split()[0])


def page_pairs() -> Iterator[list[bytes]]:
    for trace in recordings().values():
        pages = pages_of(trace)[:8]
        yield from ([a, b] for a, b in zip(pages[::2], pages[1::2], strict=False))


def formats_with_records(new_id: int) -> Iterator[list[bytes]]:
    """Each format with what follows the type in one of its records."""
    for trace in recordings().values():
        records = {
            trace.abi.unpack(payload[:2]): payload[2:]
            for page in pages_of(trace)
            for _, payload in read_page(trace.abi, page)
        }
        for text in (text for texts in trace.formats.values() for text in texts):
            if record := records.get(format_id(text)):
                yield [re.sub(rb"ID: \d+", b"ID: %d" % new_id, text), record]


def selections() -> Iterator[list[bytes]]:
    """Every string that the tests of selection hold."""
    for topic in ("filter", "selection", "windows"):
        source = (ROOT / f"tests/test_{topic}.py").read_bytes()
        yield from ([match[2]] for match in re.finditer(rb"""(["'])(.{1,100}?)\1""", source))
    for text in (
        'sched_switch: prev_pid + 1 > next_pid && (next_comm ~ "s*" || !(prev_state & 2))',
        'sched_wak.*,irq/.*: COMM =~ "^k" && CPU != 1',
        "2027-01-02 12:00:00.5",
    ):
        yield [text.encode()]


def _message(kind: int, fixed: bytes, payload: bytes) -> bytes:
    return struct.pack(">III", 12 + len(fixed) + len(payload), kind, len(fixed)) + fixed + payload


def _parameter(kind: int, value: bytes) -> bytes:
    return struct.pack(">II", kind, len(value)) + value


def agent_messages() -> Iterator[list[bytes]]:
    """A request, a response, a step of clock sync, and the metadata of guests."""
    words = _parameter(0, struct.pack(">I", 2) + b"-e\0sched\0") + _parameter(1, b"ptp\0kvm\0\0")
    method = b"ptp".ljust(16, b"\0")
    yield [_message(6, struct.pack(">QQ", 0, 7), words)]
    yield [_message(7, struct.pack(">IIIQ16sI", 0, 2, 4096, 7, method, 900), b"901\x00902\0")]
    yield [_message(9, method + struct.pack(">I", 3), struct.pack(">IIQI", 1, 1, 5, 1) * 200)]
    names = struct.pack("<Q", 7) + b"1 init\n"
    for (raw,) in containers():
        head, tag, _ = raw.partition(FLYRECORD_TAG)
        if tag:
            yield [head + tag, struct.pack("<HI", Id.CMDLINES, len(names)) + names]


def requests() -> Iterator[list[bytes]]:
    """Every route, on examples/hog.dat."""
    window = "begin=4620000000&end=4870000000"
    lanes = "cpu.0.1,irq.0.1,events.0.0,idle.0.0,task.0.141,field.power:cpu_idle.state"
    analyses = ("summary", "latency", "tasks", "irq", "hist&text=1", "why", "funcs", "mem")
    for address in (
        *("traces", "cancel?job=a", "status", "events", "analyses", "downloads", "sql"),
        "tasks?search=a&offset=1&limit=5\nlocalhost:80\nhttp://localhost:80",
        "rows?position=3&count=20&cpu=1&hide_task=hog&hide_event=cpu_idle\n[::1]:8080",
        "filter?filter=sched_switch:%20prev_pid%3E1&task=141&comm=audio&tid=1&instance=top",
        *("position?time=4700000000&event=sched:*", "position?index=7", "position?at=40%25"),
        "search?text=hog&column=any&direction=previous&from=900",
        "event?index=12",
        *("lanes?group=tasks&search=o&offset=0&limit=9", f"lanes?ids={lanes}"),
        f"timeline?lanes={lanes}&{window}&width=300",
        "overview?width=100",
        "span?lane=task.0.141&time=4760000000&row=0&within=1000",
        *(f"analysis?name={name}&{window}&top=3" for name in analyses),
        "analysis?name=spans&start=softirq_entry&stop=softirq_exit&key=vec&sort=count",
        "why?task=141&time=4751031464&preempted=1&job=a",
        "sql?query=SELECT+comm,count(*)+FROM+sched_switch+WHERE+cpu=1+GROUP+BY+1&top=4",
        f"flame?weight=count&detail=100&{window}",
        *(f"download?to={name}&context=1&{window}" for name in ("cut", "json", "perfetto")),
    ):
        yield [f"api/{address}".encode()]
