"""perf.data in all its forms, written by the tests, so that what it holds is known."""

import json
import random

import pytest

from tests.support.abi import ALL_ABIS, BIG_64, LITTLE_64
from tests.support.kernel_events import SCHED_SWITCH
from tests.support.perf_data import (
    DEFER_CALLCHAIN,
    IN_KERNEL,
    IN_USER,
    SAMPLE_ID_ALL,
    USER_DEFERRED,
    USUAL,
    Attr,
    Bit,
    Feature,
    Kind,
    Recording,
    text,
)
from tests.support.programs import tracelathe

SECOND = 10**9
KERNEL = 0xFFFFFFFF81000000
COUNT = 500


@pytest.fixture
def perf(tmp_path):
    return tmp_path / "perf.data"


def columns(path, fields, *more, **settings):
    lines = tracelathe("script", "-i", path, "-F", fields, "--ns", *more, **settings).lines
    return [line.split() for line in lines if line]


def addresses(path, **settings):
    return [int(line[0], 16) for line in columns(path, "ip", **settings)]


def numbered(recording, numbers=range(COUNT)):
    """Samples whose address is their number."""
    return b"".join(recording.sample(SECOND + n, ip=n) for n in numbers)


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_line_of_a_sample(perf, abi, form):
    r = Recording(abi=abi)
    data = r.comm(1, "worker") + r.mmap(2, "/bin/none", range(0x1000, 0x2000))
    getattr(r, form)(perf, data + r.sample(3 * SECOND + 4999, 0x1234, cpu=5, period=250))
    assert tracelathe("script", "-i", perf).lines == [
        "          worker       7 [005]     3.000004:        250 cpu-clock:"
        "              1234 [unknown] (/bin/none)"
    ]


@pytest.mark.parametrize("size", [64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 256])
def test_attr_of_any_size(perf, size):
    r = Recording([Attr(size=size)])
    assert addresses(r.write(perf, numbered(r))) == list(range(COUNT))


@pytest.mark.parametrize("kind", [Kind.COMPRESSED, Kind.COMPRESSED2])
@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_compressed_records_straddle_payloads(perf, kind, form):
    r = Recording()
    getattr(r, form)(perf, r.compressed(numbered(r), kind, piece=101))
    assert addresses(perf) == list(range(COUNT))


@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_standard_input(perf, form):
    r = Recording()
    getattr(r, form)(perf, numbered(r))
    assert addresses("-", input=perf.read_bytes()) == list(range(COUNT))


def test_folder_whose_files_are_not_sorted(perf):
    r = Recording()
    parts = [numbered(r, range(start, COUNT, 4)) for start in range(4)]
    r.write_folder(perf, parts[0], [parts[1] + parts[2], parts[3]])
    assert addresses(perf) == list(range(COUNT))


def test_default_input_is_perf_data(perf):
    r = Recording()
    r.write(perf, numbered(r))
    assert len(tracelathe("script", cwd=perf.parent).lines) == COUNT


@pytest.mark.parametrize("has_rounds", [True, False])
@pytest.mark.parametrize("threads", [1, 3])
def test_buffers_are_merged_in_time_order(perf, has_rounds, threads):
    r, chance = Recording(), random.Random(1)
    buffers, data = [b""] * 8, b""
    for n in range(20000):
        cpu = chance.randrange(8)
        buffers[cpu] += r.sample(SECOND + n // 3, ip=n // 3, cpu=cpu)
        if n % 1000 == 999:
            data += b"".join(buffers) + (r.end_of_round() if has_rounds else b"")
            buffers = [b""] * 8
    found = columns(r.write(perf, data), "ip", "--threads", threads)
    assert [int(line[0], 16) for line in found] == [n // 3 for n in range(20000)]


@pytest.mark.parametrize("abi", [LITTLE_64, BIG_64], ids=str)
def test_every_member_of_a_sample_is_a_field(perf, abi):
    names = "addr stream_id period weight data_src transaction phys_addr cgroup"
    numbers = {name: 100 + n for n, name in enumerate(names.split())}
    numbers |= {"data_page_size": 4096, "code_page_size": 8192}
    r = Recording([Attr(fields=~Bit.WEIGHT_STRUCT, registers=0b101)], abi)
    sized = {
        "read": 55,
        "callchain": [2, IN_USER, 0x1000],
        "raw": r.raw(b"abcd"),
        "branch_stack": [1, 0x10, 0x20, 0],
        "regs_user": [2, 31, 32],
        "stack_user": [8, 77, 8],
        "regs_intr": [2, 41, 42],
        "aux": [8, 0],
    }
    r.write(perf, r.sample(SECOND, **numbers, **sized))
    for name, value in numbers.items():
        for wanted, count in ((value, 1), (value + 1, 0)):
            found = tracelathe(
                "script", perf, "-F", "time", "--filter", f"cpu-clock: {name} == {wanted}"
            )
            assert len(found.lines) == count, name
    assert columns(perf, "iregs,uregs,brstack") == [
        ["ABI:2", "AX:0x29", "CX:0x2a", "ABI:2", "AX:0x1f", "CX:0x20", "0x10/0x20/-/-/-/0//-"]
    ]


@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_branch_counters_of_one_event_are_in_the_samples_of_its_group(perf, form):
    fields, any_branch, counters = USUAL | Bit.BRANCH_STACK | Bit.WEIGHT, 1 << 3, 1 << 19
    kinds = {"alone": any_branch, "leader": any_branch, "counted": counters}
    r = Recording([Attr(name, fields, n, branch_type=kinds[name]) for n, name in enumerate(kinds)])
    r.add_group(leader=1, size=2)
    data = r.sample(1, branch_stack=[1, 0x10, 0x20, 0], weight=50)
    data += r.sample(2, attr=1, branch_stack=[1, 0x10, 0x20, 0, 3], weight=60)
    getattr(r, form)(perf, data)
    assert columns(perf, "event,weight") == [["alone:", "50"], ["leader:", "60"]]


@pytest.mark.parametrize("index", [[], [-1]], ids=["no stack", "empty stack"])
def test_sample_without_branches_may_lack_their_index(perf, index):
    any_branch, hardware_index = 1 << 3, 1 << 17
    fields = USUAL | Bit.BRANCH_STACK | Bit.WEIGHT
    r = Recording([Attr(fields=fields, branch_type=any_branch | hardware_index)])
    r.write(perf, r.sample(1, branch_stack=[0, *index], weight=50))
    assert columns(perf, "weight") == [["50"]]


@pytest.mark.parametrize("abi", [LITTLE_64, BIG_64], ids=str)
def test_an_off_cpu_sample_is_what_its_raw_holds(perf, abi):
    r = Recording([Attr("offcpu-time", USUAL | Bit.RAW, config=10)], abi)
    slept = r.halves(20, 21) + r.words(600_000_000, 3, IN_USER, 0xA0, 0xB0, 1)
    data = r.sample(SECOND, KERNEL, pid=0, raw=r.raw(slept))
    r.write(perf, data)
    assert columns(perf, "pid,tid,period,ip") == [["20/21", "600000000"], ["a0"], ["b0"]]
    assert "BPF" not in tracelathe("script", perf).out
    assert tracelathe("script", perf, "--filter", "offcpu-time: ip == 0xa0").lines
    r.write(perf, data + r.sample(2 * SECOND, raw=r.raw(slept[:12])))
    damaged = tracelathe.run("script", perf, "-F", "tid")
    assert (damaged.status, damaged.out.split()) == (3, ["21"])


@pytest.mark.parametrize("abi", [LITTLE_64, BIG_64], ids=str)
def test_vector_registers_are_stepped_over(perf, abi):
    r = Recording([Attr(fields=USUAL | Bit.REGS_USER | Bit.WEIGHT, registers=1)], abi)
    simd_64, two_vectors_and_a_predicate = 6, [2, 4, 1, 1, *[9] * 9]
    r.write(perf, r.sample(1, regs_user=[simd_64, 31, *two_vectors_and_a_predicate], weight=50))
    assert columns(perf, "weight") == [["50"]]


def test_events_with_layouts_of_their_own(perf):
    r = Recording(
        [Attr("first"), Attr("second", Bit.IDENTIFIER | Bit.TID | Bit.TIME | Bit.IP, id=2)]
    )
    r.write(perf, r.sample(1, 0xA, period=5) + r.sample(2, 0xB, attr=1))
    assert columns(perf, "event,period,ip") == [["5", "first:", "a"], ["1000", "second:", "b"]]
    assert columns(perf, "ip", "--event", "second") == [["b"]]


def test_a_group_gives_each_counter_its_rise(perf):
    fields, with_ids = USUAL | Bit.READ, 0b1100
    r = Recording([Attr(name, fields, n, read_format=with_ids) for n, name in ((1, "a"), (2, "b"))])
    totals = [(10, 7), (25, 7), (30, 9)]
    r.write(
        perf, b"".join(r.sample(n + 1, read=[2, a, 1, b, 2]) for n, (a, b) in enumerate(totals))
    )
    expected = ["10 a:", "7 b:", "15 a:", "5 a:", "2 b:"]
    assert [" ".join(line) for line in columns(perf, "event,period")] == expected


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_tracepoint(perf, abi, form):
    r = Recording([Attr("sched:sched_switch", USUAL | Bit.RAW, id=300, format=SCHED_SWITCH)], abi)
    values = {"prev_comm": "a", "prev_pid": 7, "prev_prio": 120, "prev_state": 2}
    values |= {"next_comm": "b", "next_pid": 8, "next_prio": 99, "common_type": 300}
    getattr(r, form)(perf, r.sample(SECOND, raw=r.raw(SCHED_SWITCH.pack(values, abi))))
    assert tracelathe("script", "-F", "trace", perf).out == "a:7 [120] D ==> b:8 [99]\n"
    assert not tracelathe("script", "--filter", "sched_switch: next_pid != 8", perf).out


def test_names_and_mappings_are_those_of_the_moment(perf):
    r = Recording()
    data = r.comm(1, "shell") + r.mmap(2, "/old", range(0x1000, 0x4000)) + r.fork(3, 7, 8, 8)
    data += r.sample(4, 0x2000, pid=8) + r.comm(5, "child", pid=8)
    data += r.mmap(6, "/new", range(0x2000, 0x3000), pid=8)
    data += b"".join(r.sample(7, ip, pid=8) for ip in (0x1FFF, 0x2000, 0x3000, 0x4000))
    data += r.sample(8, 0x2000) + r.fork(9, 8, 8, 9) + r.sample(10, 0x2000, pid=8, tid=9)
    data += r.sample(11, 0x2000, pid=10)
    assert [f"{line[0]} {line[2]}" for line in columns(r.write(perf, data), "comm,ip,dso")] == [
        "shell (/old)",
        "child (/old)",
        "child (/new)",
        "child (/old)",
        "child ([unknown])",
        "shell (/old)",
        "child (/new)",
        ":10 ([unknown])",
    ]


def test_a_window_keeps_the_names_from_before_it(perf):
    r = Recording()
    rounds = (r.sample(n * SECOND) + r.end_of_round() for n in range(1, 50))
    r.write(
        perf, r.comm(1, "early") + r.mmap(2, "/bin/early", range(0x1000, 0x2000)) + b"".join(rounds)
    )
    assert columns(perf, "comm,time,ip,dso", "--begin", "49") == [
        ["early", "49.000000000:", "1000", "(/bin/early)"]
    ]


def test_deferred_frames_join_their_sample(perf):
    r = Recording([Attr(fields=USUAL | Bit.CALLCHAIN, flags=(SAMPLE_ID_ALL, DEFER_CALLCHAIN))])
    data = r.sample(1, KERNEL, callchain=[4, IN_KERNEL, KERNEL, USER_DEFERRED, 99])
    data += r.side(Kind.DEFERRED_CALLCHAIN, 2, r.words(98, 1, 0xBAD))
    data += r.side(Kind.DEFERRED_CALLCHAIN, 3, r.words(99, 2, 0xA, 0xB))
    assert addresses(r.write(perf, data)) == [KERNEL, 0xA, 0xB]


def test_other_records_are_events_on_request(perf):
    r = Recording()
    r.write(perf, r.sample(1) + r.side(Kind.THROTTLE, 2, r.words(2, 1, 12)))
    assert len(tracelathe("report", perf).lines) == 1
    found = tracelathe("report", perf, "--style", "trace-cmd", "--event", "perf:throttle").lines
    assert found[-1].split()[-3:] == ["throttle:", "id=1", "stream_id=12"]


@pytest.mark.parametrize("selection", ["--time 2,2.5", "--pid 8", "--tid 8", "--comms two"])
def test_shown_records_pass_any_time_and_task(perf, selection):
    r = Recording()
    data = r.comm(1, "one") + r.comm(2, "two", pid=8) + r.sample(SECOND, 1)
    data += r.end_of_round() + r.sample(2 * SECOND, 2, pid=8)
    data += b"".join(r.sample(3 * SECOND + n * 10**6) + r.end_of_round() for n in range(3000))
    data += r.comm(9 * SECOND, "late") + r.side(Kind.LOST, 10 * SECOND, r.words(1, 42))
    flags = ("--show-task-events", "--show-lost-events", *selection.split())
    lines = [" ".join(line) for line in columns(r.write(perf, data), "ip", *flags)]
    names = [f"PERF_RECORD_COMM: {name}" for name in ("one:7/7", "two:8/8", "late:7/7")]
    assert lines == [*names[:2], "2", names[2], "PERF_RECORD_LOST lost 42"]


def test_fork_of_a_task_without_a_name_is_headed_by_the_child(perf):
    r = Recording()
    assert columns(r.write(perf, r.fork(1, 7, 8, 8)), "comm,tid", "--show-task-events") == [
        [":8", "7", "PERF_RECORD_FORK(8:8):(7:7)"]
    ]


def test_header_lists_a_samples_members_in_perfs_order(perf):
    fields = Bit.IP | Bit.WEIGHT | Bit.DATA_SRC | Bit.IDENTIFIER | Bit.REGS_INTR | Bit.PHYS_ADDR
    r = Recording([Attr(fields=fields)])
    header = tracelathe("script", "--header-only", r.write(perf, r.end_of_round())).out
    assert " = IP|IDENTIFIER|REGS_INTR|DATA_SRC|WEIGHT|PHYS_ADDR," in header


def counts(path, form):
    """Two events on CPUs 4 and 5, in two intervals, as perf stat record -I orders them."""
    r = Recording([Attr(name, Bit.IDENTIFIER, n, flags=()) for n, name in ((1, "a"), (2, "b"))])
    data = r.comm(0, "counted") + r.record(Kind.THREAD_MAP, r.words(1, 7, 0, 0))
    data += r.record(Kind.CPU_MAP, b"".join(map(r.abi.u16, (0, 2, 4, 5))))
    for time, factor in ((100, 1), (200, 3)):
        for cpu, event in ((0, 1), (0, 2), (1, 1), (1, 2)):
            amounts = r.words(factor * (10 * event + cpu), time, time // 2)
            data += r.record(Kind.STAT, r.words(event) + r.halves(cpu, 0) + amounts)
        data += r.record(Kind.STAT_ROUND, r.words(0, time))
    if form == "write":
        r.features[Feature.STAT] = bytes(8)
    return getattr(r, form)(path, data)


@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_counts_are_those_of_each_interval(perf, form):
    assert [" ".join(line[:6]) for line in columns(counts(perf, form), "tid,cpu,ip")[1:]] == [
        f"{4 + cpu} 7 {factor * (10 * event + cpu)} 100 50 {time}"
        for time, factor in ((100, 1), (200, 2))
        for event in (1, 2)
        for cpu in (0, 1)
    ]


def test_other_records_among_counts_have_the_usual_head(perf):
    lines = tracelathe("script", counts(perf, "write"), "--show-task-events").lines
    assert lines[0] == "         counted       7 [000]     0.000000: PERF_RECORD_COMM: counted:7/7"


def test_recording_that_was_written_backwards(perf):
    r = Recording()
    assert addresses(r.write(perf, numbered(r, reversed(range(COUNT))))) == list(range(COUNT))


def test_losses_are_never_silent(perf):
    r = Recording()
    r.write(perf, r.sample(1) + r.side(Kind.LOST, 2, r.words(1, 42)))
    assert "lost 42 events" in tracelathe("script", perf).err
    assert "PERF_RECORD_LOST lost 42" in tracelathe("script", perf, "--show-lost-events").out
    assert ["lost", "42"] in [line.split() for line in tracelathe("info", perf).lines]
    row = json.loads(tracelathe("convert", perf, "--to=json", "-o", "-").lines[-1])
    assert (row["event"], row["fields"]) == ("lost_events", {"count": 42})


def test_hardware_trace_is_skipped_with_one_notice(perf):
    r = Recording()
    aux = r.record(Kind.AUXTRACE, r.words(64, 0, 0, 0, 0)) + b"\xff" * 64
    result = tracelathe("script", r.write(perf, r.sample(1) + aux + r.sample(2) + aux))
    assert len(result.lines) == 2
    assert result.err.count("\n") == result.err.count("AUX") == 1


def assert_damaged(path, whole):
    result = tracelathe.run("script", "-F", "ip", path)
    assert (result.status, result.err.count("\n")) == (3, 1), result.err
    assert [int(line, 16) for line in result.lines] == list(whole)


def test_killed_recorder(perf):
    r = Recording()
    assert_damaged(r.write(perf, numbered(r) + r.sample(SECOND)[:20], finished=False), range(COUNT))


@pytest.mark.parametrize("form", ["write", "write_pipe"])
def test_killed_recorder_borrows_formats_of_the_same_boot(perf, tmp_path, form):
    r = Recording([Attr("sched:sched_switch", USUAL | Bit.RAW, id=300, format=SCHED_SWITCH)])
    values = {"prev_comm": "a", "next_comm": "b", "next_pid": 8, "common_type": 300}
    boots = [r.mmap(0, "[kernel.kallsyms]_text", range(at, at + 99)) for at in (KERNEL, KERNEL + 9)]
    data = boots[0] + r.sample(SECOND, raw=r.raw(SCHED_SWITCH.pack(values, r.abi)))
    r.write(perf, data, finished=False)
    assert "--formats-from" in tracelathe.run("script", perf).err
    lender, whole = getattr(r, form)(tmp_path / "lender", boots[0]), tmp_path / "whole"
    expected = "a:0 [0] R ==> b:8 [0]\n"
    result = tracelathe.run("script", perf, "-F", "trace", "--formats-from", lender)
    assert (result.status, result.out) == (3, expected)
    assert tracelathe.run("cut", perf, "--formats-from", lender, "-o", whole).status == 3
    assert tracelathe("script", whole, "-F", "trace").out == expected
    assert tracelathe.run("cut", perf, "--formats-from", lender, "-o", lender).status == 1
    getattr(r, form)(lender, boots[1])
    for other, words in (lender, "another boot"), (perf, "with formats"), (__file__, "is not a"):
        result = tracelathe.run("script", perf, "--formats-from", other)
        assert (result.status, result.out) == (1, "")
        assert words in result.err


@pytest.mark.parametrize("seed", range(12))
def test_cut_anywhere(perf, seed):
    r = Recording()
    whole = r.write(perf, numbered(r, range(20))).read_bytes()
    cut = random.Random(seed).randrange(r.data_offset(), len(whole))
    perf.write_bytes(whole[:cut])
    assert_damaged(perf, range(min(20, (cut - r.data_offset()) // len(r.sample(0)))))


@pytest.mark.parametrize("garbage", [bytes(56), b"\xff" * 56])
def test_reading_resumes_after_garbage(perf, garbage):
    r = Recording()
    assert_damaged(
        r.write(perf, numbered(r, range(9)) + garbage + numbered(r, range(9, 20))), range(20)
    )


def test_a_chain_longer_than_its_sample_costs_that_sample(perf):
    r = Recording([Attr(fields=USUAL | Bit.CALLCHAIN)])
    data = r.sample(1, callchain=[1 << 61]) + r.sample(2, callchain=[1, 0xA])
    result = tracelathe.run("script", "-F", "ip", r.write(perf, data))
    assert (result.status, result.out.split()) == (3, ["a"])


def test_a_cut_keeps_the_samples_that_a_damaged_size_takes_in(perf, tmp_path):
    r = Recording()
    greedy = r.record(Kind.SAMPLE, numbered(r, range(1, 4))[8:])
    r.write(perf, numbered(r, [0]) + greedy + numbered(r, [4]))
    assert tracelathe.run("cut", perf, "-o", tmp_path / "cut").status == 3
    assert addresses(tmp_path / "cut") == [0, 2, 3, 4]


def test_build_ids_of_2010_have_no_pid(perf):
    r = Recording()
    r.features[Feature.BUILD_ID] = b"".join(
        r.record(0, bytes(range(20)) + bytes(4) + text(path), mode)
        for path, mode in (("[kernel.kallsyms]", 1), ("/bin/sh", 2))
    )
    r.write(perf, r.mmap(1, "/bin/sh", range(0x1000, 0x2000)) + r.sample(2))
    assert "not the build that was recorded: /bin/sh" in tracelathe("script", perf).err
