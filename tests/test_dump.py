"""`dump`: the text of trace-cmd dump, validation, and damaged files."""

import pytest

from tests.support import options
from tests.support.abi import BIG_32
from tests.support.container import write_container
from tests.support.demo import ticks
from tests.support.fixtures import dump_commands, dump_text, recording, unpacked_folder
from tests.support.options import Id, Option, Sample
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND

each_version = pytest.mark.parametrize("version", [6, 7])
each_layout = pytest.mark.parametrize(
    ("version", "compression"), [(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")]
)


def overwrite(path, offset, raw):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(raw)


@pytest.mark.parametrize("command", dump_commands())
def test_recordings_as_trace_cmd(command):
    assert tracelathe("dump", *command.split(), cwd=unpacked_folder()).out == dump_text(command)


@each_layout
def test_every_option_of_a_big_endian_file_as_trace_cmd(dat, trace_cmd, version, compression):
    trace = ticks([SECOND], version=version, compression=compression, abi=BIG_32, cpu_count=3)
    samples = [[Sample(9, -5, 3, 1), Sample(2, 7), Sample(2, 8)], []]
    trace.options += [
        options.date(5),
        options.offset(-7),
        options.text(Id.HOOK, "hook"),
        options.text(Id.PROCMAPS, "1 0 init\n"),
        options.trace_id(BIG_32, 0xABC),
        options.tsc2nsec(BIG_32, 3, 1, 99),
        options.guest(BIG_32, "inner", 0xDEF, {0: 70, 2: 72}),
        options.time_shift(BIG_32, 0x123, samples),
        Option(Id.UNAME, b""),
        Option(999, b"later"),
    ]
    trace.instance("idle")
    container = trace.container()
    container.formats = {"empty": [], **container.formats, "last": []}
    write_container(container, dat)
    assert tracelathe("dump", "--all", dat).out == trace_cmd("dump", "--all", dat).out


def test_several_files_follow_each_other():
    paths = [recording("v6"), recording("v7-zstd")]
    assert tracelathe("dump", *paths).out == "".join(tracelathe("dump", p).out for p in paths)


def test_cpu_count_that_holds_text(dat):
    """gpuvis's fork of trace-cmd writes one, and trace-cmd dump loses its place there."""
    trace = ticks([SECOND], version=6)
    trace.options += [options.text(Id.CPUCOUNT, "1 2 3 4 5"), options.text(Id.UNAME, "Linux")]
    out = tracelathe("dump", "--options", trace.write(dat)).out
    assert "[Option CPUCOUNT, 10 bytes]\n1 2 3 4 5\n\t\t[Option UNAME, 6 bytes]\nLinux\n" in out


def test_section_of_a_later_format_is_listed(dat):
    end = ticks([SECOND]).write(dat).stat().st_size
    overwrite(dat, end, b"\x63\0\0\0\xff\xff\0\0" + (2).to_bytes(8, "little") + b"hi")
    lines = tracelathe("dump", "--sections", dat).lines
    assert lines[-2] == f'\t[Section 99 @ {end:<16}\t"Unknown", flags 0x0, 2 bytes]'
    assert lines[-1] == f"\t[{len(lines) - 1} sections]"


@each_layout
def test_validation_reads_every_page(dat, version, compression):
    trace = ticks(range(SECOND, SECOND + 9000), version=version, compression=compression)
    trace.write(dat)
    assert tracelathe("dump", "-v", dat).out == f"File {dat} is a valid trace-cmd file\n"
    block = trace.blocks[len(trace.blocks) // 2]
    overwrite(dat, block.offset, b"\xff" * block.size)
    assert tracelathe.run("dump", dat).status == 0
    result = tracelathe.run("dump", "-v", dat)
    assert (result.status, result.out) == (3, "")
    assert "damaged at byte" in result.err


def test_validation_reads_the_symbols(dat):
    container = ticks([SECOND]).container()
    container.kallsyms = b"no address here\n"
    write_container(container, dat)
    assert tracelathe.run("dump", "-v", dat).status == 3


@each_version
def test_validation_reads_latency_text(dat, version):
    trace = ticks([], version=version)
    trace.top.latency_text = "before\0\0\0after\n"
    assert tracelathe.run("dump", "-v", trace.write(dat)).status == 3


@each_version
def test_file_cut_in_its_metadata_shows_what_is_left(dat, version):
    raw = ticks([SECOND], version=version, symbols={0x1000: "last_words"}).write(dat).read_bytes()
    whole = tracelathe("dump", "--events", dat).out
    dat.write_bytes(raw[: raw.index(b"last_words")])
    result = tracelathe.run("dump", "--events", dat)
    assert result.status == 3
    assert len(result.err.splitlines()) == 1
    assert result.out.partition("[Events format")[2] == whole.partition("[Events format")[2] != ""


@each_version
def test_formats_after_a_destroyed_one_are_shown(dat, version):
    raw = ticks([SECOND], version=version).write(dat).read_bytes()
    overwrite(dat, raw.index(b"name: ") - 8, bytes(20))
    result = tracelathe.run("dump", "--all", dat)
    assert result.status == 3
    assert "name: tick\n" in result.out
    assert "\0" not in result.out


@pytest.mark.parametrize("kind", [Id.TIME_SHIFT, Id.GUEST, Id.BUFFER, Id.TRACEID])
@each_version
def test_options_after_a_short_one_are_shown(dat, version, kind):
    trace = ticks([SECOND], version=version)
    trace.options += [Option(kind, b"\xff\xff\xff"), options.text(Id.UNAME, "Linux")]
    result = tracelathe.run("dump", "--options", trace.write(dat))
    assert result.status == 3
    assert "Linux" in result.lines


@pytest.mark.parametrize("command", ["dump --all -v", "report -f", "report -P"])
@each_version
def test_file_cut_in_its_header_is_only_reported(dat, version, command):
    dat.write_bytes(ticks([SECOND], version=version).write(dat).read_bytes()[:15])
    result = tracelathe.run(*command.split(), dat)
    assert (result.status, result.out) == (3, "")
    assert "ends inside its header" in result.err
