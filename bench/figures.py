"""What a suite is given, and the figures that it reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .fresh import standard_trace

ROW = "{:<56}{:>12}{:>12} {:<8}{:>8}{:>14}"
HEADING = ROW.format("figure", "reference", "ours", "", "ratio", "target")


@dataclass(frozen=True)
class Figure:
    """A cost, so that less is better."""

    title: str
    ours: float
    unit: str
    theirs: float | None = None
    ratio: float | None = None  # the target for theirs / ours
    limit: float | None = None  # the target for ours

    def __str__(self) -> str:
        theirs = ratio = target = ""
        if self.theirs is not None:
            theirs = f"{self.theirs:.4g}"
            ratio = f"{self.theirs / self.ours:.1f}x" if self.ours else ""
            if self.ratio is not None:
                target = f"{self.ratio:g}x{'!' if self.theirs < self.ratio * self.ours else ' '}"
        if self.limit is not None:
            target = f"<= {self.limit:g}{'!' if self.ours > self.limit else ' '}"
        return ROW.format(self.title, theirs, f"{self.ours:.4g}", self.unit, ratio, target)


@dataclass(frozen=True)
class Inputs:
    standard: Path | None  # the folder of standard traces, unless others are given
    given: list[Path]
    repetitions: int

    def like(self, name: str) -> list[Path]:
        """The standard trace of this name, or the given ones whose names end as it does."""
        if self.standard:
            return [standard_trace(self.standard, name)]
        return [trace for trace in self.given if trace.suffix == Path(name).suffix]


Suite = Callable[[Inputs], Iterable[Figure | str]]  # a text is printed as it is


def show(found: Iterable[Figure | str]) -> None:
    for are_figures, run in groupby(found, lambda item: isinstance(item, Figure)):
        if are_figures:
            print(HEADING)
        for item in run:
            print(item, flush=True)
