"""The viewer's page in Chromium, without a GPU, on a hundred million events."""

import json
from collections.abc import Iterator

from tests.support.programs import ROOT, TRACELATHE, Program

from .figures import Figure, Inputs
from .inputs import derived, hundred_million

# One frame in 60, and the jitter of the browser's clock.
FRAME_MS = 17

measure = Program((str(ROOT / "scripts/viewer_tools"), "bench"))


def page(inputs: Inputs) -> Iterator[Figure]:
    title = "100 million: page"
    for trace in inputs.like("mixed.dat"):
        long_trace = derived(trace, hundred_million).absolute()
        found = json.loads(measure(long_trace, env={"TRACELATHE": str(TRACELATHE)}).out)
        yield Figure(f"{title}, first picture", found["first_picture_s"], "wall s", limit=1)
        for name, frames in found["gestures"].items():
            yield Figure(f"{title}, {name}, mean frame", frames["mean_ms"], "ms", limit=FRAME_MS)
            yield Figure(f"{title}, {name}, 95th percentile", frames["p95_ms"], "ms")
            yield Figure(f"{title}, {name}, work in a frame", frames["cpu_ms"], "CPU ms")
        yield Figure(f"{title}, peak memory", found["own_mb"], "MB", limit=300)
        yield Figure(f"{title}, the same with Chromium's code", found["resident_mb"], "MB")
