"""Plays the scenes of tests/programs/agents in a guest, and judges their clocks."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from .guest import run_guest
from .programs import ROOT, Program, tracelathe

SCRIPTS = ROOT / "tests/programs/agents"
LINE = re.compile(r"-(\d+) +\[(\d+)\] ?(?:[.a-zA-Z]\S{4})? *(\d+)\.?(\d*): (\w+): +(.*)")


@dataclass(frozen=True)
class Event:
    tid: int
    cpu: int
    time: int
    name: str
    text: str


def events(*arguments: object, reader: Program = tracelathe) -> list[Event]:
    found = filter(None, map(LINE.search, reader("report", "-t", *arguments).lines))
    return [Event(int(m[1]), int(m[2]), int(m[3] + m[4]), m[5], m[6]) for m in found]


@dataclass(frozen=True)
class Scene:
    folder: Path

    @cached_property
    def outcome(self) -> dict[str, Any]:
        outcome: dict[str, Any] = json.loads((self.folder / "outcome.json").read_text())
        assert "failure" not in outcome, outcome["failure"]
        return outcome

    @property
    def host(self) -> Path:
        assert self.outcome
        return self.folder / "trace.dat"

    @property
    def guest(self) -> Path:
        assert self.outcome
        return next(self.folder.glob("trace-*.dat"))

    def sync_errors(self, reader: Program = tracelathe) -> list[int]:
        """Of a drift scene: how many ns each of the guest's events lies from its true time."""
        (raw_start, tai_start), (raw_end, tai_end) = self.outcome["clocks"]
        speed = Fraction(tai_end - tai_start, raw_end - raw_start)
        pairs = zip(events("--raw-ts", self.guest), events(self.guest, reader=reader), strict=True)
        return [abs(round(e.time - tai_start - speed * (raw.time - raw_start))) for raw, e in pairs]

    def in_guest_mode(self, reader: Program = tracelathe) -> list[bool]:
        """Of a nested scene: whether its CPU was entered, for each event while the host traced."""
        host = events(self.host, reader=reader)
        inside = []
        for cpu, tid in enumerate(self.outcome["threads"]):
            steps = [event for event in host if event.tid == tid]
            times = [step.time for step in steps]
            for event in events(self.guest, reader=reader):
                if event.cpu == cpu and times[0] < event.time < times[-1]:
                    inside.append(steps[bisect_right(times, event.time) - 1].name == "kvm_entry")
        return inside


def play(folder: Path, scenes: Iterable[str], **settings: Any) -> dict[str, Scene]:
    """In one boot. `settings` go to run_guest."""
    found = {scene: Scene(folder / scene) for scene in scenes}
    log = run_guest(folder, SCRIPTS / "play", SCRIPTS / "scenes.py", *found, **settings)
    (folder / "log").write_text(log)
    assert not re.search("Sanitizer|runtime error", log), log
    return found
