"""Peak memory follows neither the number of streams and events nor the length of lines."""

import subprocess
from pathlib import Path

import pytest

from tests.support.ctf_packets import packets_of, write_trace
from tests.support.demo import TICK, numbers, report, ticks
from tests.support.events import EventFormat
from tests.support.perf_data import Attr, Bit, Recording
from tests.support.programs import TRACELATHE, tracelathe
from tests.support.synthetic import SECOND, Trace

pytestmark = pytest.mark.native

LIMIT = 40 * 10**6
unsanitized = pytest.mark.skipif(
    TRACELATHE.parent.name in ("asan", "tsan"), reason="sanitizers take memory of their own"
)


def peak_while_printing(*args, verb="report"):
    """wait4() would count this process's memory too, so ask while the output holds it back."""
    peak, command = 0, [TRACELATHE, verb, "--threads", "2", *args]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.stdout and process.stdout.read(1 << 20):
            _, _, after = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")
            peak = max(peak, int(after.split()[0]) * 1024 if after else 0)
    assert (process.returncode, peak > 0) == (0, True)
    return peak


def long_lines(dat, count):
    event, trace = EventFormat("demo", "wide", ["int n"], '"n=%-30000d|", REC->n'), Trace()
    for n in range(count):
        trace.cpu(n % 2).add(SECOND + n, event(n=n))
    return trace.write(dat)


@unsanitized
def test_many_compressed_cpus(dat):
    trace = ticks([SECOND + n for n in range(3000)], compression="zstd")
    trace.top.cpus.update(dict.fromkeys(range(300), trace.cpu(0)))
    assert peak_while_printing(trace.write(dat)) < LIMIT


@unsanitized
@pytest.mark.parametrize("style", ["trace-cmd", "ftrace"])
def test_long_lines(dat, style):
    assert peak_while_printing("--style", style, long_lines(dat, 4000)) < LIMIT


@unsanitized
def test_perf_data_that_was_written_backwards(tmp_path):
    r = Recording([Attr(fields=Bit.TIME)])
    head = r.sample(0)[:8]
    data = b"".join(head + time.to_bytes(8, "little") for time in range(400_000, 0, -1))
    assert peak_while_printing(r.write(tmp_path / "perf.data", data)) < LIMIT


def test_long_lines_keep_their_order(dat):
    lines = tracelathe("report", "--threads", 4, long_lines(dat, 2500)).lines[1:]
    assert [int(line.partition("n=")[2][:9]) for line in lines] == list(range(2500))


@pytest.mark.parametrize("first", [0, 7777])
def test_block_that_is_read_in_parts(dat, first):
    path = ticks([SECOND + n for n in range(9000)], compression="zstd").write(dat)
    printed = report("--memory", "10k", "--begin", f"{SECOND + first}ns", path)
    assert numbers(printed) == list(range(first, 9000))


@unsanitized
def test_long_filter_on_every_event(dat):
    trace = ticks([SECOND + n for n in range(50_000)])
    for n in range(1000):
        trace.declare(EventFormat("demo", f"e{n}", TICK.fields, TICK.print_fmt))
    tasks = "||".join(f"common_pid=={n}" for n in range(200))
    assert peak_while_printing("-F", f".*: {tasks}", trace.write(dat)) < LIMIT


@unsanitized
def test_five_thousand_ctf_streams(tmp_path):
    count = 5000
    write_trace(tmp_path, (packets_of(range(cpu, 40 * count, count), 40) for cpu in range(count)))
    assert peak_while_printing(tmp_path) < LIMIT


@unsanitized
@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_a_large_answer_of_sql(dat, form):
    sql = "SELECT printf('%3000d', ts_ns), NULL, 0.5 FROM events"
    ticks([SECOND + n for n in range(20_000)]).write(dat)
    assert peak_while_printing(dat, sql, "--format", form, verb="sql") < LIMIT


@unsanitized
def test_a_computed_constant_of_sql_is_no_join(dat):
    trace = ticks([SECOND + n for n in range(4000)], compression="zstd")
    trace.top.cpus.update(dict.fromkeys(range(250), trace.cpu(0)))
    sql = "SELECT ts_ns, fields FROM events WHERE ts_ns > 2 * 3"
    assert peak_while_printing(trace.write(dat), sql, "--format", "csv", verb="sql") < LIMIT
