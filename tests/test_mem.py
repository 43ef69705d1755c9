"""mem."""

import random

import pytest

from tests.support.compression import read_zst
from tests.support.corpus import needs_shared
from tests.support.fixtures import FOLDER, kernel_text, recording
from tests.support.programs import tracelathe, unpack_shared
from tests.support.stacks import ALLOCATORS, AT, KFREE, NAMES, by, named_trace, tables

COLUMNS = ("waste", "alloc", "req", "total_alloc", "total_req", "max_alloc", "max_req", "max_waste")


def compare_with_trace_cmd(trace_cmd, trace):
    lines = [line.split() for line in trace_cmd("mem", "-i", trace).lines[2:]]
    theirs = {name: dict(zip(COLUMNS, map(int, row), strict=True)) for name, *row in lines}
    ours = tables("mem", "-i", trace)["sites"]
    assert {row["function"] for row in ours} == theirs.keys() != set()
    for row in ours:
        # trace-cmd goes on holding what was freed unseen.
        row["alloc"] += row["missed_bytes"]
        columns = ("alloc", "total_alloc", "total_req") if row["missed_frees"] else COLUMNS
        assert [row[c] for c in columns] == [theirs[row["function"]][c] for c in columns]


def test_columns_are_those_of_trace_cmd(trace_cmd):
    compare_with_trace_cmd(trace_cmd, recording("kmem"))


@pytest.mark.corpus
@needs_shared
def test_a_million_allocations_and_frees_agree_with_trace_cmd(trace_cmd):
    compare_with_trace_cmd(trace_cmd, unpack_shared("bench") / "mixed.dat")


@pytest.mark.parametrize("name", ["all-events-6.1", "all-events-6.12"])
def test_the_kernels_text_gives_the_same_as_the_recording(tmp_path, name):
    (tmp_path / "trace").write_text(kernel_text(name), errors="surrogateescape")
    assert tables("mem", tmp_path / "trace")["sites"] == tables("mem", recording(name))["sites"]


def test_leaks_name_the_workload_that_holds_its_eventfds(dat):
    dat.write_bytes(read_zst(FOLDER / "workloads/held.dat.zst"))
    found = tables("mem", "--leaks", dat)
    counts = by(found["leaks"], "function", "count")
    assert counts["do_eventfd"] == (100,)
    assert "do_signalfd4" not in counts
    assert found["tasks"][0]["comm"] == "holder"
    assert ";__x64_sys_eventfd2;do_eventfd;" in found["stacks"][0]["stack"]
    for table in ("tasks", "ages", "stacks"):
        assert sum(row["bytes"] for row in found[table]) == sum(r["bytes"] for r in found["leaks"])


def test_an_address_that_is_allocated_again_is_a_missed_free(dat):
    trace, chance = named_trace(), random.Random(1)
    held: dict[int, tuple[str, int]] = {}
    missed = dict.fromkeys(NAMES, 0)
    for time in range(1, 4000):
        address, name = 0x1000 + 64 * chance.randrange(600), chance.choice(NAMES)
        cpu, old, size = trace.cpu(time % 3), held.pop(address, None), chance.randrange(1 << 33)
        if chance.random() < 0.4:
            cpu.add(time, KFREE(ptr=address))
            continue
        cpu.add(time, chance.choice(ALLOCATORS)(call_site=AT[name], ptr=address, bytes_alloc=size))
        held[address] = (name, size)
        if old:
            missed[old[0]] += 1
    leaks = tables("mem", "--leaks", trace.write(dat))["leaks"]
    assert by(leaks, "function", "bytes", "missed_frees") == {
        name: (sum(size for site, size in held.values() if site == name), missed[name])
        for name in NAMES
    }


@pytest.fixture
def two_blocks(dat):
    trace = named_trace()
    trace.cpu(0).add(100, ALLOCATORS[0](call_site=AT["read"], ptr=0x100, bytes_alloc=64))
    trace.cpu(0).add(150, ALLOCATORS[0](call_site=AT["read"], ptr=0, bytes_alloc=4096))
    trace.cpu(0).lose(200, 3)
    trace.cpu(0).add(200, ALLOCATORS[0](call_site=AT["read"], ptr=0x200, bytes_alloc=8))
    trace.cpu(0).add(300, ALLOCATORS[0](call_site=AT["copy"], ptr=0x300, bytes_alloc=16))
    trace.cpu(0).add(400, KFREE(ptr=0x300), pid=2)
    return trace.write(dat)


def test_a_block_whose_free_may_be_lost_is_no_leak(two_blocks):
    leaks = tables("mem", "--leaks", two_blocks, "--tid", 1)["leaks"]
    assert by(leaks, "function", "bytes", "oldest_ns", "unvouched_bytes") == {"read": (8, 200, 64)}


def test_no_block_is_held_across_a_loss(dat):
    trace = named_trace()
    for time, address, size in (10, 0x100, 1), (11, 0x200, 2), (12, 0x300, 4), (30, 0x100, 8):
        if time == 30:
            trace.cpu(0).lose(time, 3)
        trace.cpu(0).add(time, ALLOCATORS[0](call_site=AT["read"], ptr=address, bytes_alloc=size))
    trace.cpu(0).add(40, KFREE(ptr=0x200))
    sites = tables("mem", trace.write(dat))["sites"]
    columns = ("alloc", "max_alloc", "total_alloc", "missed_frees", "unvouched_bytes")
    assert by(sites, "function", *columns) == {"read": (8, 8, 15, 0, 4)}


def test_a_window_has_its_own_totals_and_keeps_what_was_held_before(two_blocks):
    sites = tables("mem", two_blocks, "--begin", "0.00000025")["sites"]
    assert by(sites, "function", "alloc", "total_alloc", "max_alloc") == {
        "read": (8, 0, 8),
        "copy": (0, 16, 16),
    }


def test_without_allocations_it_says_how_to_record_them():
    result = tracelathe.run("mem", recording("graph-small"))
    assert result.status == 1
    assert "tracelathe record --preset memory" in result.err


def test_a_leak_ages_by_its_own_clock(dat):
    trace = named_trace()
    trace.cpu(0).add(100, ALLOCATORS[0](call_site=AT["read"], ptr=0x100, bytes_alloc=64))
    trace.cpu(0).add(400, KFREE(ptr=0x300))
    trace.instance("other", clock="tai").cpu(0).add(9000, KFREE(ptr=0x300))
    leaks = tables("mem", "--leaks", trace.write(dat))["leaks"]
    assert by(leaks, "function", "oldest_ns") == {"read": (300,)}
