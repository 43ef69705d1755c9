"""Reads the viewer's event list, and compares it with `report`."""

import re
import time
from typing import Any

from .programs import tracelathe
from .text import entries
from .viewer import Viewer

Row = dict[str, Any]
# It shares no factor with the spacing of checkpoints, so pages start everywhere between them.
PAGE = 997
LONGEST_INFO = 4096
_LOSS = re.compile(r"CPU:(-?\d+) (\[\d* ?EVENTS DROPPED\])$", re.MULTILINE)


def finished(viewer: Viewer, path: str = "api/status", **query: Any) -> Any:
    while not (reply := viewer.get(path, **query))["complete"]:
        time.sleep(0.005)
    return reply


def all_rows(viewer: Viewer, **query: Any) -> list[Row]:
    total = finished(viewer, "api/filter", **query)["total"]
    pages = (
        viewer.get("api/rows", position=at, count=PAGE, **query) for at in range(0, total, PAGE)
    )
    rows = [row for page in pages for row in page["rows"]]
    assert len(rows) == total
    return rows


def _plain(info: str) -> str:
    """`report` pads the event's name with blanks, and JSON holds only UTF-8."""
    return re.sub("[\udc80-\udcff]", "\ufffd", info).lstrip(" ")


def assert_rows_are_report(rows: list[Row], *arguments: object, names: bool = True) -> None:
    """Leave out `names` where tasks change theirs, as `report` has the last ones of a trace.dat."""
    text = tracelathe.run("report", "--style", "trace-cmd", "-t", *arguments).out
    events = [row for row in rows if "lost" not in row]
    printed = entries(text)
    for row, line in zip(events, printed, strict=True):
        cpu, tid = (-1 if row[key] is None else row[key] for key in ("cpu", "tid"))
        assert (int(row["time"]), cpu, tid) == (line.ns, line.cpu, line.tid), (row, line)
        assert (row["event"], _plain(row["info"])) == (
            line.name,
            _plain(line.body)[:LONGEST_INFO],
        ), (row, line)
        assert row["flags"] in ("", line.flags), (row, line)
        assert not names or (row["task"] or "<...>") == line.comm, (row, line)
    losses = [(str(row["cpu"]), row["info"]) for row in rows if "lost" in row]
    assert losses == _LOSS.findall(text)
