"""A small input that claims more than a limit of docs/reliability.md takes no memory or time."""

import gzip
import json
import resource
import struct

import pytest

from tests.support import options
from tests.support.compression import compress
from tests.support.container import write_container
from tests.support.ctf_packets import BARE_TRACE, write_bare
from tests.support.demo import TICK, ticks
from tests.support.events import EventFormat
from tests.support.perf_data import HEADER_SIZE, Attr, Bit, Kind, Recording
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND
from tests.test_archives import tar
from tests.test_memory import unsanitized

pytestmark = [unsanitized, pytest.mark.native]

MIB = 1 << 20
CPU_SECONDS = 10  # Ends a loop; none of these takes a second.
LINE = "a-1 [000] 1.000001: "


def capped(*args, command="report"):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (512 * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)

    result = tracelathe.run(command, "--threads", "2", *args, preexec_fn=cap)
    assert "memory" not in result.err
    return result


def assert_refused(path, status, message):
    result = capped(path)
    assert (result.status, message in result.err) == (status, True), result.err


def patch(path, offset, layout, *values):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(struct.pack(layout, *values))
    return path


def test_cpus(dat):
    trace = ticks([SECOND])
    trace.cpu(16384).add(SECOND, TICK())
    assert_refused(trace.write(dat), 3, "CPUs")


def test_instances(dat):
    trace = ticks([SECOND])
    for number in range(4096):
        trace.instance(f"i{number}")
    assert_refused(trace.write(dat), 3, "more than 4096 instances")


def test_page_size(dat):
    raw = ticks([SECOND]).write(dat).read_bytes()
    patch(dat, raw.rindex(struct.pack("<II", 4096, 1)), "<I", 32 * MIB)
    assert_refused(dat, 3, "page")


def test_compressed_block(dat):
    trace = ticks([SECOND], compression="zstd")
    trace.write(dat)
    assert_refused(patch(dat, trace.blocks[0].offset + 4, "<I", 257 * MIB), 3, "compressed block")


def test_compressed_section(dat):
    raw = ticks([SECOND], compression="zstd").write(dat).read_bytes()
    size = raw.index(compress("zstd", b"")[:4]) - 4
    assert_refused(patch(dat, size, "<I", 513 * MIB), 3, "impossible sizes")


def test_sections(dat):
    empty = struct.pack("<HHIQ", options.Id.PRINTK, 0, 0, 0)
    dat.write_bytes(ticks([SECOND]).write(dat).read_bytes() + empty * 65536)
    assert_refused(dat, 3, "more than 65536 sections")


def test_field_of_a_tracepoint(dat):
    trace = ticks([SECOND])
    container = trace.container()
    (text,) = container.formats["demo"]
    container.formats["demo"] = [text.replace(b"offset:8;", b"offset:%d;" % MIB)]
    write_container(container, dat)
    assert_refused(dat, 3, "format")


def test_nesting_of_a_print_format(dat):
    event = EventFormat("demo", "deep", ["int n"], '"%d", ' + "(" * 100_000)
    trace = ticks([])
    trace.cpu(0).add(SECOND, event(n=7))
    assert capped(trace.write(dat)).lines[-1].endswith("n=7")


def test_nesting_of_a_filter(dat):
    result = capped("--filter", "tick: " + "(" * 100_000, ticks([SECOND]).write(dat))
    assert (result.status, "more than 100 deep" in result.err) == (2, True)


def test_perf_events(dat):
    perf = Recording([Attr(size=64)])
    attr = perf.record(Kind.ATTR, perf.attrs[0].pack(perf.abi))
    assert_refused(perf.write_pipe(dat, attr * 65536), 3, "descriptions of the events")


def test_perf_section(dat):
    """The file is as long as it claims, but sparse."""
    perf = Recording()
    patch(perf.write(dat, perf.sample(SECOND)), HEADER_SIZE + 8 + 128 + 8, "<Q", 600 * MIB)
    patch(dat, 601 * MIB, "B", 0)
    assert_refused(dat, 3, "ids")


def test_perf_data_files(tmp_path):
    perf = Recording()
    folder = perf.write_folder(tmp_path / "perf", perf.sample(SECOND), [b""] * 4097)
    assert_refused(folder, 3, "more than 4096")


def test_frames(dat):
    perf = Recording([Attr(fields=Bit.IP | Bit.TID | Bit.TIME | Bit.CALLCHAIN)])
    perf.write(dat, perf.sample(SECOND, callchain=[8000, *range(1, 8001)]))
    row = capped("--to", "json", "-o", "-", dat, command="convert").out
    assert len(json.loads(row)["stack"]) == 4096


DOUBLING = "struct s0 { u8 a; };" + "".join(
    f"struct s{i + 1} {{ struct s{i} a, b; }};" for i in range(50)
)
CTF_FIELDS = {
    "more than 64 deep": "struct {" * 100_000,
    "more than 500000 fields": DOUBLING + "struct s50 x;",
    "power of two": "integer { size = 8; align = 2097152; } a;",
    "more than 16 MiB": "u8 a[10000000], b[10000000];",
    "larger than 16 MiB": "u64 n; struct { } a[n];",
}


@pytest.mark.parametrize("message", CTF_FIELDS)
def test_ctf_types(tmp_path, message):
    text = f"{BARE_TRACE}event {{ name = e; fields := struct {{ {CTF_FIELDS[message]} }}; }};"
    status = 3 if message.startswith("larger") else 1
    assert_refused(write_bare(tmp_path, text, b"\xff" * 32), status, message)


def test_ctf_metadata(tmp_path):
    patch(write_bare(tmp_path, BARE_TRACE) / "metadata", 600 * MIB, "B", 0)
    assert_refused(tmp_path, 1, "larger than 64 MiB")


TEXTS = {
    "line": lambda: LINE + "e: " + "x" * (256 << 10) + "\n",
    "CPUs": lambda: LINE.replace("000]", "16384]") + "e: n=1\n",
    "kinds": lambda: "".join(f"{LINE}e{n}: n=1\n" for n in range(65536)),
    "instances": lambda: "".join(f"i{n}: {'':15}{LINE}e: n=1\n" for n in range(65)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text(dat, name):
    dat.write_text(LINE + "e: n=1\n" + TEXTS[name]())
    assert_refused(dat, 3, "cannot be read")


def test_fields_of_a_line(dat):
    dat.write_text(LINE + "e:" + "".join(f" f{n}=1" for n in range(10_000)) + "\n")
    assert capped(dat).out == dat.read_text()


ARCHIVES = {
    "more than 256 MiB": lambda: compress("zstd", b"bomb" * MIB) * 200,
    "100000 entries": lambda: tar([(f"{n}.gz", gzip.compress(b"x")) for n in range(300)]),
    "more than 3 times": lambda: tar([("a", tar([("b", tar([("c", tar([("d", b"x")]))]))]))]),
}


@pytest.mark.parametrize("message", ARCHIVES)
def test_archives(dat, message):
    dat.write_bytes(ARCHIVES[message]())
    assert_refused(dat, 1, message)
