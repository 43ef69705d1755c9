"""Damages the events of a recording, and counts what survives outside the damage."""

import re
import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from . import ctf_fixtures, fixtures, perf_fixtures
from .compression import read_zst
from .programs import Result, tracelathe
from .units import Unit, lttng_units, perf_units, text_units, tracedat_units

BLOCK = 4096
WAYS = ("cut", "zero", "flip")


@dataclass(frozen=True)
class Format:
    fixture: Callable[[], Path]
    units: Callable[[Path, list[str]], Iterable[Unit]]
    report: str  # prints whole times, and nothing that depends on the line before
    reference: str = ""

    def copy(self, folder: Path) -> Path:
        source = self.fixture()
        copy = folder / source.name.removesuffix(".zst")
        if source.is_dir():
            shutil.copytree(source, copy)
        else:
            copy.write_bytes(read_zst(source) if source.suffix == ".zst" else source.read_bytes())
        return copy


def _dat(name: str) -> Format:
    return Format(
        lambda: fixtures.recording(name), tracedat_units, "report -t", "trace-cmd report -i"
    )


def _perf(name: str) -> Format:
    return Format(
        lambda: perf_fixtures.recording(name), perf_units, "script --ns -G -i", "perf script -f -i"
    )


FORMATS = {
    "v6": _dat("v6"),
    "v7": _dat("v7-plain"),
    "v7-zstd": _dat("v7-zstd"),
    "perf": _perf("sched.perf"),
    "perf-zstd": _perf("zstd.perf"),
    "ctf": Format(
        lambda: ctf_fixtures.session("lttng-kernel-discarded"),
        lttng_units,
        "report --clock-cycles --no-delta",
        "babeltrace2",
    ),
    "text": Format(lambda: fixtures.FOLDER / "texts/events-tgid.txt.zst", text_units, "report"),
}


@dataclass(frozen=True)
class Outcome:
    way: str
    places: list[int]
    result: Result
    outside: int  # lines that need none of the damaged units
    kept: int  # those of them that are printed unchanged and in their order
    timed: int  # the same, if only a line's time has to be unchanged
    is_silent: bool  # the output has changed, and the messages have not


class Subject:
    """A trace that may be written to."""

    def __init__(self, kind: Format, path: Path) -> None:
        self.command = [*kind.report.split(), path]
        intact = tracelathe(*self.command)
        self.lines, self.messages = intact.lines, intact.err
        self.units = list(kind.units(path, self.lines))
        self.events = frozenset().union(*(unit.lines for unit in self.units))

    def damaged(self, seed: int) -> Outcome:
        """Cuts a file, zeroes one of its blocks or changes 1 to 4 bytes, and then restores it."""
        random, way = Random(seed), WAYS[seed % len(WAYS)]
        file = random.choice(self.units).file
        units = [unit for unit in self.units if unit.file == file]
        sizes = [unit.end - unit.start for unit in units]
        chosen = random.choices(units, sizes, k=random.randint(1, 4) if way == "flip" else 1)
        places = [random.randrange(unit.start, unit.end) for unit in chosen]
        intact = file.read_bytes()
        raw, spans = bytearray(intact), [(at, at + 1) for at in places]
        if way == "cut":
            spans = [(places[0], len(raw))]
            del raw[places[0] :]
        elif way == "zero":
            block = places[0] // BLOCK * BLOCK
            start, end = max(block, min(u.start for u in units)), max(u.end for u in units)
            spans = [(start, end := min(end, block + BLOCK))]
            raw[start:end] = bytes(end - start)
        else:
            for at in places:
                raw[at] ^= random.randint(1, 255)
        file.write_bytes(raw)
        result = tracelathe.run(*self.command)
        file.write_bytes(intact)
        hit = (u.lines for u in units if any(u.start < b and a < u.end for a, b in spans))
        outside = self.events.difference(*hit)
        is_silent = result.err == self.messages and result.lines != self.lines
        kept, timed = (self._kept(outside, result, key) for key in (_words, _time))
        return Outcome(way, places, result, len(outside), kept, timed, is_silent)

    def _kept(self, outside: frozenset[int], result: Result, key: Callable[[str], str]) -> int:
        """The longest rising sequence of line numbers: a line that was held back does not count."""
        numbers = defaultdict(list)
        for number in sorted(outside, reverse=True):
            numbers[key(self.lines[number])].append(number)
        ends: list[int] = []
        for line in result.lines:
            for number in numbers.get(key(line), ()):
                at = bisect_left(ends, number)
                ends[at : at + 1] = [number]
        return len(ends)


def _words(line: str) -> str:
    """The width of a column may depend on other lines."""
    return " ".join(line.split())


def _time(line: str) -> str:
    found = re.search(r"^\[\d+\]|\d+\.\d{6,}:", line)
    return found[0] if found else line
