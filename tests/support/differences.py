"""Compares our text with trace-cmd's and the kernel's, allowing only the differences named here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice, zip_longest
from typing import NamedTuple

from .text import entries


class Difference(NamedTuple):
    """In these events, we may print `ours` where they print `theirs`. The rest must be equal."""

    reason: str
    events: str  # names or globs, separated by spaces
    theirs: str  # regular expressions, without groups that capture
    ours: str


_FAILED = r"\[FAILED TO PARSE\] .*"
_PARSED = r"(?!\[FAILED).+"

TRACE_CMD_IS_WRONG = (
    Difference(
        "it cannot parse the format",
        "ma_op ma_read ma_write cobalt_tick_shot thermal_power_*",
        _FAILED,
        _PARSED,
    ),
    Difference(
        "it miscalculates a mask, so that every flag seems set",
        "timer_start",
        r"(?<=flags=)D\|P\|I$",
        r"[DPI|]*",
    ),
    Difference(
        "it miscalculates a comparison with a ?: in parentheses",
        "mm_page_alloc_extfrag",
        r"(?<=fragmenting=)\d+",
        "[01]",
    ),
    Difference(
        "it takes %px for %p and an x",
        "netif_receive_skb qdisc_dequeue",
        r"(?<=skbaddr=)(?:0x[0-9a-f]+|\(nil\))x",
        r"[0-9a-f]{16}",
    ),
    Difference(
        "it does not know %16ph",
        "9p_protocol_dump",
        r"ARG TYPE NOT FIELD BUT \d+",
        r"\w\w(?: \w\w){15}",
    ),
    Difference(
        "its table lacks a reason", "tlb_flush", r"(?<=reason=)(?= \(4\))", "remote ipi send"
    ),
    Difference(
        "it takes a jiffy for a millisecond",
        "jbd2_run_stats jbd2_checkpoint_stats",
        r"\b(?:wait|request_delay|running|locked|flushing|logging|chp_time) [1-9]\d*",
        r"\w+ [1-9]\d*",
    ),
    Difference("it prints a probe's array as zeros", "open", r"(?<=words=\{)[0,]+", r"[\d,]+"),
    Difference("it reads on past an empty string", "open", r"(?<=path=)workload(?= flags)", ""),
    Difference(
        "it prints only the pid of a blk record", "blktrace", r"(?<= )\d+$", r" *\d+,\d+ .+"
    ),
    Difference("it drops a backslash of trace_printk", "bprint", r'(?<="quoted" )(?= tab)', r"\\"),
    Difference("it prints trace_printk's %c as c", "bprint", r"(?<= )c(?= 100%)", "[a-z]"),
    Difference("it gives up on trace_printk after one odd format", "bprint", _FAILED, _PARSED),
)

ONLY_THE_KERNEL_KNOWS = (
    Difference("it hashes pointers", "*", r"\b0{8}(?!0{8})[0-9a-f]{8}\b", r"[0-9a-f]{16}"),
)

_SHOWN = 5
_STARTS_A_PARAGRAPH = re.compile(r"-\d+ +\[?\d|CPU:\d+ \[")


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Joins the lines of each event."""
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


def _allowed(theirs: str, differences: Sequence[Difference]) -> str:
    """Their text as a regular expression, with alternatives where a difference fits."""
    pattern, done = "", 0
    for match in re.finditer("|".join(f"({each.theirs})" for each in differences), theirs, re.S):
        ours = differences[(match.lastindex or 0) - 1].ours
        pattern += f"{re.escape(theirs[done : match.start()])}(?:{re.escape(match[0])}|{ours})"
        done = match.end()
    return pattern + re.escape(theirs[done:])


def _is_excused(ours: str, theirs: str, known: Sequence[Difference]) -> bool:
    match entries(theirs):
        case [event] if ours.startswith(event.head):
            fitting = [
                k for k in known if any(fnmatchcase(event.name, e) for e in k.events.split())
            ]
            ours, theirs = ours.removeprefix(event.head), theirs.removeprefix(event.head)
            return bool(fitting and re.fullmatch(_allowed(theirs, fitting), ours, re.S))
    return False


def _unexcused(
    ours: Iterable[str], theirs: Iterable[str], known: Sequence[Difference]
) -> list[str]:
    wrong = (
        f"ours:   {a}\ntheirs: {b}"
        for a, b in zip_longest(ours, theirs, fillvalue="(nothing)")
        if a != b and not _is_excused(a, b, known)
    )
    return list(islice(wrong, _SHOWN))


def against_trace_cmd(ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    """The first differences between two sequences of lines that are not known ones."""
    return _unexcused(_paragraphs(ours), _paragraphs(theirs), TRACE_CMD_IS_WRONG)


def against_kernel(ours: str, theirs: str) -> list[str]:
    """The same for the events of two texts in the kernel's style."""
    a, b = ([entry.text for entry in entries(text)] for text in (ours, theirs))
    return _unexcused(a, b, ONLY_THE_KERNEL_KNOWS)
