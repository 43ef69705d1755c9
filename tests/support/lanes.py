"""Reads the timeline's routes, and checks pictures against spans that are known otherwise."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .programs import HANG_SECONDS
from .viewer import Viewer, viewing

Span = tuple[int, int, str]  # begin, end, text
Run = tuple[int, int, str, int]  # x, width, text, fill


class Timeline:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer

    def get(self, route: str, **parameters: Any) -> Any:
        """Waits for a complete answer."""
        deadline = time.monotonic() + HANG_SECONDS
        while not (answer := self.viewer.get(f"api/{route}", **parameters))["complete"]:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        assert "problem" not in answer
        return answer

    def ids(self, **parameters: Any) -> list[str]:
        return [lane["id"] for lane in self.get("lanes", **parameters)["lanes"]]

    def picture(self, lanes: Sequence[str], begin: int, end: int, width: int, **more: Any) -> Any:
        return self.get(
            "timeline", lanes=",".join(lanes), begin=begin, end=end, width=width, **more
        )

    def lane(self, lane: str, begin: int, end: int, width: int) -> Any:
        return self.picture([lane], begin, end, width)["lanes"][0]

    def rows(self, lane: str, begin: int, end: int, width: int, **more: Any) -> list[list[Run]]:
        picture = self.picture([lane], begin, end, width, **more)
        texts = [label["text"] for label in picture["labels"]]
        return [
            [(x, w, texts[label], fill) for x, w, label, fill in groups(row, 4)]
            for row in picture["lanes"][0]["rows"]
        ]

    def span(self, lane: str, at: int, **parameters: Any) -> Any:
        return self.get("span", lane=lane, time=at, **parameters)["span"]

    def check(self, lane: str, spans: Sequence[Span], row: int = 0) -> None:
        """The lane has these spans, and nothing else."""
        spans = sorted(spans)
        begin, end = spans[0][0] - 1000, max(last for _, last, _ in spans) + 1000
        check_runs(self.rows(lane, begin, end, 1000)[row], spans, begin, end, 1000)
        lasting = [span for span in spans if span[1] > span[0]]
        for first, last, text in lasting[:: len(lasting) // 4 + 1]:
            found = self.span(lane, (first + last) // 2, row=row)
            assert (int(found["begin"]), int(found["end"]), found["text"]) == (first, last, text)


@contextmanager
def timeline(*arguments: Any, status: int = 0) -> Iterator[Timeline]:
    with viewing(*arguments, status=status) as viewer:
        yield Timeline(viewer)


def groups(flat: Sequence[Any], size: int) -> list[Any]:
    assert len(flat) % size == 0
    return [tuple(flat[i : i + size]) for i in range(0, len(flat), size)]


def pixel(at: int, begin: int, end: int, width: int) -> int:
    return (at - begin) * width // (end - begin)


def check_runs(runs: list[Run], spans: Sequence[Span], begin: int, end: int, width: int) -> None:
    """Each span shows where it is, and each pixel names a span at most a pixel away."""
    drawn: dict[int, str] = {}
    for x, w, text, fill in runs:
        assert w > 0
        assert x > next(reversed(drawn), -1)
        assert x + w <= width
        assert 0 <= fill <= 100
        drawn.update(dict.fromkeys(range(x, x + w), text))
    near: list[set[str]] = [set() for _ in range(width)]
    for first, last, text in spans:
        if last <= begin or first >= end:
            continue
        left = pixel(max(first, begin), begin, end, width)
        right = min(pixel(last, begin, end, width), width - 1)
        assert left in drawn or last - first < 2, (first, last, text)
        assert all(drawn.get(x) == text for x in range(left + 1, right)), (first, last, text)
        for x in range(max(left - 1, 0), min(right + 2, width)):
            near[x].add(text)
    assert [x for x, text in drawn.items() if text not in near[x]] == []
