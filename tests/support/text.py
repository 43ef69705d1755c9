"""Reads the text that the kernel, trace-cmd and tracelathe print for events."""

import re
from dataclasses import dataclass

from .programs import split_lines

_HEAD = re.compile(
    r" *(?P<source>(?:\S+: +)*)(?P<comm>.*?)-(?P<tid>-?\d+) +\[?(?P<cpu>\d+)\]?"
    r"(?:-0x[0-9a-f]+| ?(?P<flags>[.A-Za-z]{3}[.0-9a-f]{2}))? *(?P<time>-?[\d.]+): "
    r"(?:\(\+\d+\) +)?(?P<rest>.*)"
)


@dataclass
class Entry:
    """An event's text: its first line, and those that follow it without a head of their own."""

    text: str
    source: str  # the names of the file and the instance, where they are printed
    comm: str
    tid: int
    cpu: int
    flags: str | None
    time: str
    rest: str

    @property
    def head(self) -> str:
        return self.text.removesuffix(self.rest)

    @property
    def ns(self) -> int:
        seconds, _, fraction = self.time.partition(".")
        return int(seconds + fraction.ljust(9, "0"))

    @property
    def name(self) -> str:
        return self.rest.partition(":")[0]

    @property
    def body(self) -> str:
        return self.rest.partition(":")[2].lstrip(" ")


def entries(text: str) -> list[Entry]:
    """Leaves out headers and notices of lost events."""
    found: list[Entry] = []
    for line in split_lines(text):
        if head := _HEAD.match(line):
            source, comm = " ".join(head["source"].split()), head["comm"]
            tid, cpu = int(head["tid"]), int(head["cpu"])
            found.append(Entry(line, source, comm, tid, cpu, *head.group("flags", "time", "rest")))
        elif found and not re.search(r"CPU:\d+ \[.*EVENTS", line):
            found[-1].text += "\n" + line
            found[-1].rest += "\n" + line
    return found
