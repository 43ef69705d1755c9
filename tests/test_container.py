"""Every way to lay out the same events in a trace.dat prints the same text."""

import pytest

from tests.support import options
from tests.support.abi import ALL_ABIS, BIG_32, LITTLE_64
from tests.support.container import write_container
from tests.support.demo import TICK, busy, numbers, report, ticks
from tests.support.options import Id, Option
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

PACKINGS = [(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")]
each_packing = pytest.mark.parametrize(("version", "compression"), PACKINGS)


@pytest.fixture(params=[4096, 65536])
def page_size(request):
    return request.param


@pytest.fixture(params=ALL_ABIS, ids=str)
def variant(request, dat, version, compression, page_size):
    trace, times = busy(
        1500, version=version, compression=compression, abi=request.param, page_size=page_size
    )
    return trace.write(dat), times


@each_packing
def test_variant_holds_the_events_that_were_written(variant):
    path, times = variant
    printed = report(path)
    assert [entry.ns for entry in printed] == times
    assert numbers(printed) == list(range(len(times)))


@each_packing
def test_variant_prints_as_in_trace_cmd(variant, trace_cmd):
    path, _ = variant
    assert tracelathe("report", path).lines == trace_cmd("report", path).lines


@pytest.mark.parametrize("version", [6, 7])
def test_32_bit_recorder_on_a_64_bit_kernel(dat, version):
    trace = ticks([SECOND, 2 * SECOND], version=version, abi=LITTLE_64, user_long_size=4)
    assert numbers(report(trace.write(dat))) == [0, 1]


@pytest.mark.parametrize("pages_per_chunk", [1, 3, 100])
def test_chunks_of_any_length(dat, pages_per_chunk):
    trace, _ = busy(3000, compression="zlib", pages_per_chunk=pages_per_chunk)
    assert numbers(report(trace.write(dat))) == list(range(3000))


def test_compressed_size_without_its_chunk_count(dat):
    """Before 3.2, trace-cmd wrote each CPU's size 4 bytes too small."""
    trace, _ = busy(2000, cpus=1, compression="zlib")
    raw = trace.write(dat).read_bytes()
    start = trace.blocks[0].offset - 4
    size = trace.blocks[-1].offset + trace.blocks[-1].size - start
    entry = trace.abi.u64(start) + trace.abi.u64(size)
    assert raw.count(entry) == 1
    dat.write_bytes(raw.replace(entry, trace.abi.u64(start) + trace.abi.u64(size - 4)))
    assert numbers(report(dat)) == list(range(2000))


@each_packing
def test_sparse_cpus(dat, version, compression):
    trace = Trace(version=version, compression=compression, cpu_count=300)
    for n, cpu in enumerate([257, 2, 64]):
        trace.cpu(cpu).add(SECOND + n, TICK(n=n))
    assert [entry.cpu for entry in report(trace.write(dat))] == [257, 2, 64]


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize("abi", [LITTLE_64, BIG_32], ids=str)
def test_unknown_options_are_skipped(dat, version, abi):
    trace = ticks([SECOND], version=version, abi=abi)
    trace.options += [Option(999, b"odd"), Option(65535, b""), options.offset(5)]
    result = tracelathe("report", "-t", trace.write(dat))
    assert " 1.000000005: tick:" in result.out
    assert result.err == ""


def test_option_text_need_not_end_in_nul(dat):
    trace = ticks([SECOND], options=[Option(Id.OFFSET, b"12"), Option(0x3434, b"")])
    assert report(trace.write(dat))[0].ns == SECOND + 12


def test_version_6_without_options(dat):
    container = ticks([SECOND], version=6).container()
    container.options.clear()
    write_container(container, dat)
    assert [entry.time for entry in report(dat)] == ["1.000000000"]


@each_packing
def test_no_events(dat, version, compression):
    trace = Trace(version=version, compression=compression, cpu_count=2)
    assert tracelathe("report", trace.write(dat)).out == "cpus=2\n"


@each_packing
def test_latency_buffer_is_printed_as_it_is(dat, version, compression):
    trace = Trace(version=version, compression=compression)
    trace.top.latency_text = "# tracer: irqsoff\n#\n  ls-7   0d..1    3us : do_IRQ\n"
    assert tracelathe("report", trace.write(dat)).out == f"cpus=1\n{trace.top.latency_text}\n"


def test_task_names(dat):
    trace = Trace(comms={7: "Web Content", 8: "kworker/u8:2"})
    for pid in (7, 8, 9, 0):
        trace.cpu(0).add(SECOND, TICK(), pid=pid)
    names = [entry.comm for entry in report(trace.write(dat))]
    assert names == ["Web Content", "kworker/u8:2", "<...>", "<idle>"]
