"""Compares our text with trace-cmd's and the kernel's, allowing only the differences named here."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest

from .text import Entry, entries

Rule = Callable[[Entry, Entry], bool]  # given ours and theirs
_SHOWN = 5
_STARTS_A_PARAGRAPH = re.compile(r"-\d+ +\[?\d|CPU:\d+ \[")

TRACE_CMD_IS_WRONG: dict[str, Rule] = {}
ONLY_THE_KERNEL_KNOWS: dict[str, Rule] = {}


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """An event's lines as one text."""
    paragraph = None
    for line in lines:
        if paragraph is None:
            paragraph = line
        elif _STARTS_A_PARAGRAPH.search(line):
            yield paragraph
            paragraph = line
        else:
            paragraph += "\n" + line
    if paragraph is not None:
        yield paragraph


def _is_excused(ours: str, theirs: str, rules: dict[str, Rule]) -> bool:
    a, b = entries(ours), entries(theirs)
    if len(a) != 1 or len(b) != 1 or a[0].head != b[0].head:
        return False
    return any(rule(a[0], b[0]) for rule in rules.values())


def _unexcused(ours: Iterable[str], theirs: Iterable[str], rules: dict[str, Rule]) -> list[str]:
    pairs = zip_longest(ours, theirs, fillvalue="(nothing)")
    wrong = (
        f"ours:   {a}\ntheirs: {b}" for a, b in pairs if a != b and not _is_excused(a, b, rules)
    )
    return list(islice(wrong, _SHOWN))


def against_trace_cmd(ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    """The first differences between two sequences of lines that no rule explains."""
    return _unexcused(_paragraphs(ours), _paragraphs(theirs), TRACE_CMD_IS_WRONG)


def against_kernel(ours: str, theirs: str) -> list[str]:
    """The same for the events of two texts in the kernel's style."""
    a, b = ([entry.text for entry in entries(text)] for text in (ours, theirs))
    return _unexcused(a, b, ONLY_THE_KERNEL_KNOWS)
