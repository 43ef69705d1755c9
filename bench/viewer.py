"""The viewer's server: its index beside libkshark's load, and its answers over HTTP."""

import random
import re
import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import quantiles
from typing import Any

from tests.support.view_rows import finished
from tests.support.viewer import Viewer, viewing

from .figures import Figure, Inputs
from .inputs import derived, fifty_events, hundred_million
from .library import built
from .measure import Times, medians, output_of, run_once

REQUESTS = 200
PAGE_ROWS = 100
PIXELS = 2000
ANSWER_MS = 30


def milliseconds(action: Callable[..., object], *arguments: Any, **query: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **query)
    return 1000 * (time.perf_counter() - start)


def megabytes(viewer: Viewer, line: str) -> float:
    status = Path(f"/proc/{viewer.process.pid}/status").read_text()
    return int(re.findall(rf"{line}:\s+(\d+)", status)[0]) * 1024 / 1e6


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def index_once(trace: Path, threads: int) -> Times:
    cpu, start = children_cpu(), time.perf_counter()
    with viewing(trace, "-q", "--threads", threads) as viewer:
        finished(viewer)
        wall = time.perf_counter() - start
    return Times(children_cpu() - cpu, wall)


def held(trace: Path) -> tuple[float, int]:
    """The server's own megabytes once the index is ready, and the number of events."""
    with viewing(trace, "-q") as viewer:
        events = finished(viewer)["events"]
        return megabytes(viewer, "RssAnon"), events


def index(trace: Path, inputs: Inputs) -> Iterator[Figure]:
    flags = output_of("pkg-config", "--cflags", "--libs", "libkshark").split()
    peer = [built("load_libkshark", *flags), str(trace)]
    rounds = [
        (run_once(peer), index_once(trace, 1), index_once(trace, 2))
        for _ in range(inputs.repetitions)
    ]
    theirs, one, two = medians(rounds)
    title = f"{trace.name}: view"
    yield Figure(f"{title}, by libkshark, 1 thread", one.cpu, "CPU s", theirs.cpu, 6)
    yield Figure(f"{title}, by libkshark, 2 threads", two.wall, "wall s", theirs.wall, 6)
    (whole, events), (start, _) = held(trace), held(derived(trace, fifty_events))
    yield Figure(
        f"{title}, memory beyond 50 events", (whole - start) * 1e6 / events, "B/event", limit=4
    )


def slowest(title: str, viewer: Viewer, path: str, queries: list[dict[str, Any]]) -> Figure:
    times = [milliseconds(viewer.get, path, **query) for query in queries]
    return Figure(f"{title}, p95", quantiles(times, n=20)[-1], "ms", limit=ANSWER_MS)


def pages(title: str, viewer: Viewer, **query: Any) -> Figure:
    rng, total = random.Random(1), finished(viewer, "api/filter", **query)["total"]
    places = [rng.randrange(max(total, 1)) for _ in range(REQUESTS)]
    queries = [{"position": place, "count": PAGE_ROWS, **query} for place in places]
    return slowest(title, viewer, "api/rows", queries)


def picture(viewer: Viewer, begin: int, end: int) -> dict[str, Any]:
    lanes = ",".join(lane["id"] for lane in viewer.get("api/lanes")["lanes"])
    return {"lanes": lanes, "begin": begin, "end": end, "width": PIXELS}


def pictures(title: str, viewer: Viewer) -> Iterator[Figure]:
    """Windows are between a microsecond and the whole trace, alike for each power of ten."""
    rng, status = random.Random(2), viewer.get("api/status")
    begin, end = int(status["begin"]), int(status["end"])
    whole = picture(viewer, begin, end)
    zooms, pans = [], []
    for _ in range(REQUESTS):
        row = viewer.get("api/rows", position=rng.randrange(status["rows"]), count=1)["rows"][0]
        middle, half = int(row["time"]), int(500 * ((end - begin) / 1000) ** rng.random())
        zooms.append({**whole, "begin": middle - half, "end": middle + half})
        pans.append({**whole, "begin": middle - half // 2, "end": middle + 3 * half // 2})
    yield slowest(f"{title}, zoom", viewer, "api/timeline", zooms)
    yield slowest(f"{title}, pan", viewer, "api/timeline", pans)


def first_picture(viewer: Viewer) -> None:
    while not (status := viewer.get("api/status"))["rows"] or not viewer.get("api/lanes")["lanes"]:
        time.sleep(0.005)
    viewer.get("api/timeline", **picture(viewer, int(status["begin"]), int(status["end"])))
    viewer.get("api/rows", count=PAGE_ROWS)


def first_progress(viewer: Viewer, **query: Any) -> None:
    while not viewer.get("api/rows", **query)["progress"]:
        time.sleep(0.002)


def filters(title: str, viewer: Viewer) -> Iterator[Figure]:
    """The commonest event, the rarest that fills a page, and one in between."""
    counts = {event["name"]: event["count"] for event in viewer.get("api/events")["events"]}
    names = sorted((name for name in counts if counts[name] >= PAGE_ROWS), key=counts.__getitem__)
    waits = []
    for name in dict.fromkeys(names[-1:] + names[len(names) // 2 :][:1] + names[:1]):
        waits.append(milliseconds(first_progress, viewer, event=name))
        yield pages(
            f"{title}, page of 1 row in {sum(counts.values()) // counts[name]}", viewer, event=name
        )
    yield Figure(f"{title}, a filter's first progress", max(waits, default=0), "ms", limit=200)


def long_trace(trace: Path) -> Iterator[Figure]:
    title, start = "100 million: view", time.perf_counter()
    with viewing(trace, "-q") as viewer:
        first_picture(viewer)
        yield Figure(f"{title}, first picture", time.perf_counter() - start, "wall s", limit=1)
        events = finished(viewer)["events"]
        yield Figure(f"{title}, index", time.perf_counter() - start, "wall s")
        own = megabytes(viewer, "RssAnon")
        yield Figure(f"{title}, memory", own * 1e6 / events, "B/event", limit=4)
        yield pages(f"{title}, page", viewer)
        yield from pictures(title, viewer)
        yield from filters(title, viewer)
        yield Figure(f"{title}, peak memory", megabytes(viewer, "VmHWM"), "MB", limit=600)


def view(inputs: Inputs) -> Iterator[Figure]:
    for trace in inputs.like("mixed.dat"):
        yield from index(trace, inputs)
        yield from long_trace(derived(trace, hundred_million))
    for name in ("tracepoints.perf", "stacks.perf", "lttng-kernel"):
        for trace in inputs.like(name):
            with viewing(trace, "-q") as viewer:
                yield pages(f"{trace.name}: view, page", viewer)
                yield from filters(f"{trace.name}: view", viewer)
