"""Damaged files: all that is intact is printed, one message follows, and the status is 3."""

import random
import re
import struct

import pytest

from tests.support.demo import NOTE, TICK, busy, numbers, ticks
from tests.support.fixtures import recording
from tests.support.programs import split_lines, tracelathe
from tests.support.synthetic import SECOND
from tests.support.text import entries

PLAIN = [(6, "none"), (7, "none")]
COMPRESSED = [(7, "zstd"), (7, "zlib")]


def each(packings):
    return pytest.mark.parametrize(("version", "compression"), packings)


class Victim:
    """A written trace that knows which events each of its pages or chunks holds."""

    def __init__(self, path, version, compression):
        self.trace, times = busy(3000, version=version, compression=compression, pages_per_chunk=4)
        self.path, self.raw = path, bytearray(self.trace.write(path).read_bytes())
        self.blocks = self.trace.blocks
        self._number_at = {time: n for n, time in enumerate(times)}

    def events_in(self, blocks):
        pages = [self.trace.cpu(block.cpu).pages[i] for block in blocks for i in block.pages]
        return sorted(self._number_at[time] for page in pages for time in page.event_times)

    def events_outside(self, *spoiled):
        return self.events_in([block for block in self.blocks if block not in spoiled])

    def overwrite(self, offset, raw):
        self.raw[offset : offset + len(raw)] = raw

    def salvaged(self):
        self.path.write_bytes(self.raw)
        return salvaged(self.path)


@pytest.fixture
def victim(dat, version, compression):
    return Victim(dat, version, compression)


def salvaged(path):
    result = tracelathe.run("report", path)
    messages = [line for line in split_lines(result.err) if not line.startswith(" ")]
    assert (result.status, len(messages)) == (3, 1), result.err
    assert str(path) in result.err
    assert re.search(r"\d", result.err.replace(str(path), "")), "the place is not named"
    return numbers([entry for entry in entries(result.out) if entry.name in ("tick", "note")])


@each(PLAIN + COMPRESSED)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("into_block", [0, 100])
def test_cut_in_the_data(victim, share, into_block):
    index = int(share * len(victim.blocks))
    del victim.raw[victim.blocks[index].offset + into_block :]
    printed = victim.salvaged()
    maybe = set(victim.events_in([victim.blocks[index]]))
    assert [n for n in printed if n not in maybe] == victim.events_in(victim.blocks[:index])


@each([(7, "none"), *COMPRESSED])
def test_version_7_without_its_tail(victim):
    del victim.raw[victim.blocks[-1].offset + victim.blocks[-1].size :]
    assert victim.salvaged() == victim.events_outside()


@each(PLAIN)
def test_zeroed_pages(victim):
    spoiled = victim.blocks[0], victim.blocks[7], victim.blocks[-1]
    for block in spoiled:
        victim.overwrite(block.offset, bytes(block.size))
    assert victim.salvaged() == victim.events_outside(*spoiled)


@each(PLAIN)
@pytest.mark.parametrize(
    ("offset", "raw"),
    [(8, b"\xff\xff\xff\x03"), (16, bytes(4) + b"\xf0\xff\xff\x7f"), (16, bytes(8))],
    ids=["page length", "record too long", "record of no length"],
)
def test_impossible_length_costs_one_page_at_most(victim, offset, raw):
    block = victim.blocks[5]
    victim.overwrite(block.offset + offset, raw)
    maybe = set(victim.events_in([block]))
    assert [n for n in victim.salvaged() if n not in maybe] == victim.events_outside(block)


@each(PLAIN)
@pytest.mark.parametrize("target", ["dat", "dat6"])
@pytest.mark.parametrize(
    ("offset", "raw"),
    [(16, bytes(8)), (20, b"\x0f\x27"), (0, struct.pack("<Q", 1)), (5, b"\x7f")],
    ids=["record of no length", "unknown id", "early page", "late page"],
)
def test_a_copy_reports_damage_as_report_does(victim, tmp_path, target, offset, raw):
    victim.overwrite(victim.blocks[5].offset + offset, raw)
    victim.salvaged()
    copy = tracelathe.run("convert", victim.path, "--to", target, "-o", tmp_path / "copy")
    assert (copy.status, copy.err) == (3, tracelathe.run("report", victim.path).err)


@each(COMPRESSED)
@pytest.mark.parametrize(
    ("offset", "raw"),
    [(8, bytes(40)), (4, b"\xff\xff\xff\xff"), (0, b"\xff\xff\xff\x7f")],
    ids=["contents", "plain size", "packed size"],
)
def test_spoiled_chunk_costs_that_chunk_at_most(victim, offset, raw):
    block = victim.blocks[2]
    victim.overwrite(block.offset + offset, raw)
    maybe = set(victim.events_in([block]))
    assert [n for n in victim.salvaged() if n not in maybe] == victim.events_outside(block)


@pytest.mark.parametrize("start", [b"options  \0", b"flyrecord\0"])
def test_version_6_without_its_table_of_cpus(dat, start):
    victim = Victim(dat, 6, "none")
    offset = victim.raw.index(start)
    victim.overwrite(offset, bytes(victim.blocks[0].offset - offset))
    assert victim.salvaged() == victim.events_outside()


@each(PLAIN + COMPRESSED)
@pytest.mark.parametrize("cpu", [0, 1, 2])
def test_cpu_that_its_table_calls_empty(victim, cpu):
    first, *_, last = (block for block in victim.blocks if block.cpu == cpu)
    start = first.offset // 4096 * 4096
    entry = struct.pack("<QQ", start, last.offset + last.size - start)
    victim.overwrite(victim.raw.index(entry) + 8, bytes(8))
    assert victim.salvaged() == victim.events_outside()


def test_page_dated_before_its_predecessor(dat):
    assert salvaged(ticks([5 * SECOND, SECOND, 2 * SECOND]).write(dat)) == [0, 1, 2]


def test_unknown_event_id(dat):
    trace = ticks([SECOND])
    trace.cpu(0).add(SECOND, TICK(common_type=9999))
    trace.cpu(0).new_page(2 * SECOND)
    trace.cpu(0).add(2 * SECOND, TICK(n=1))
    assert salvaged(trace.write(dat)) == [0, 1]


@pytest.mark.parametrize("flags", ["", "-R", '--filter note:text~"*x"||n>=0'])
@pytest.mark.parametrize("flaw", ["short record", "string outside"])
def test_field_outside_its_record_spoils_no_other_event(dat, flaw, flags):
    trace = ticks([])
    payload = trace.payload(NOTE(text="x"))
    spoiled = payload[:8] if flaw == "short record" else payload[:12] + b"\xf0\xff\xff\xff"
    trace.cpu(0).add_payload(SECOND, spoiled)
    trace.cpu(0).add(SECOND, NOTE(n=77, text="fine"))
    result = tracelathe.run("report", *flags.split(), trace.write(dat))
    assert result.status in (0, 3)
    assert "n=77" in result.lines[-1]


def test_options_that_point_at_themselves(dat):
    raw = ticks([SECOND]).write(dat).read_bytes()
    first_options, last_done = raw[24:32], b"\0\0\x08\0\0\0" + bytes(8)
    head, _, tail = raw.rpartition(last_done)
    dat.write_bytes(head + last_done[:6] + first_options + tail)
    assert salvaged(dat) == [0]


@each(PLAIN + COMPRESSED)
def test_cut_in_the_header_is_never_silent(victim):
    for size in [0, 5, 11, 17, 30, 100, 480, 900]:
        victim.path.write_bytes(victim.raw[:size])
        result = tracelathe.run("report", victim.path)
        assert result.status in (1, 3), size
        assert str(victim.path) in result.err


def test_info_also_reports_damage(dat):
    victim = Victim(dat, 6, "none")
    dat.write_bytes(victim.raw[: victim.blocks[9].offset])
    result = tracelathe.run("info", "--format", "json", dat)
    assert result.status == 3
    assert re.search(rf'"events": ?{len(victim.events_in(victim.blocks[:9]))}\b', result.out)


@pytest.mark.parametrize(
    "name",
    ["v6", "v7-zstd", "instances", "graph-depth", "printk-unusual", "guest", "blk", "probes"],
)
def test_random_damage_never_crashes(dat, name):
    intact = recording(name).read_bytes()
    commands = ["report", "report --style ftrace", "report -R --begin 50%", "info", "check-events"]
    for seed in range(30):
        rng, raw = random.Random(seed), bytearray(intact)
        for _ in range(rng.choice([1, 4, 60])):
            raw[rng.randrange(len(raw))] ^= 1 << rng.randrange(8)
        dat.write_bytes(raw[: rng.choice([len(raw), rng.randrange(len(raw))])])
        result = tracelathe.run(*commands[seed % len(commands)].split(), dat)
        assert result.status in (0, 1, 3, 4), (seed, result.err)
        assert result.status == 0 or result.err or result.out, seed
