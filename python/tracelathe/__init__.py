"""Reads Linux traces: trace.dat, perf.data, CTF and ftrace text.

import tracelathe

trace = tracelathe.open("trace.dat")
switches = trace.events("sched_switch").to_pandas()
print(trace.latency())
for event in trace:
    print(event.ts_ns, event.name, event.fields)
"""

from . import _native
from ._classes import EventClass, Field, Frame, Source
from ._errors import (
    CancelledError,
    DamagedError,
    DamageWarning,
    Error,
    FileError,
    LossError,
    LossWarning,
    MissingFileError,
    NotATraceError,
    NoticeWarning,
    SkippedWarning,
    TraceWarning,
    UsageError,
    collect_warnings,
)
from ._native import Cursor, Event
from ._options import Option
from ._tables import Events, Result, Table, Tables
from ._trace import Trace, open

__version__: str = _native.version
__all__ = [
    "CancelledError",
    "Cursor",
    "DamageWarning",
    "DamagedError",
    "Error",
    "Event",
    "EventClass",
    "Events",
    "Field",
    "FileError",
    "Frame",
    "LossError",
    "LossWarning",
    "MissingFileError",
    "NotATraceError",
    "NoticeWarning",
    "Option",
    "Result",
    "SkippedWarning",
    "Source",
    "Table",
    "Tables",
    "Trace",
    "TraceWarning",
    "UsageError",
    "collect_warnings",
    "open",
]
