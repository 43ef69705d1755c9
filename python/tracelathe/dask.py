"""Reads many traces, or one large one, with Dask. Each worker must see the files at the same paths.

switches = tracelathe.dask.read_events("/fleet/*/trace.dat", "sched_switch")
latency = tracelathe.dask.analyse("/fleet/*/trace.dat", "latency")
"""

import errno
import glob
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import dask.config
import dask.dataframe
import dask.utils
import pandas
import pyarrow
from dask.base import compute
from dask.delayed import delayed

from . import _trace
from ._display import printable
from ._errors import (
    Error,
    FileError,
    MissingFileError,
    SkippedWarning,
    TraceWarning,
    UsageError,
    collect_warnings,
    warn,
)
from ._frames import flattened, to_frame
from ._options import Option, Paths, each_path
from ._schemas import CommonSchema, join_results, source_text, with_source
from ._tables import ByName, Result
from ._trace import Trace

__all__ = ["Joined", "analyse", "read_events"]

Errors = Literal["warn", "raise"]

# So many tasks keep a cluster busy; beyond that, a task takes several files.
_MOST_TASKS = 256
# The options that only open() takes. An analysis takes all others.
_OPENING = (
    *("ts_offset", "ts2secs", "sync_clocks", "nodate", "raw_ts", "kallsyms"),
    *("clock_offset", "clock_offset_ns", "clock_force_correlate", "stream_intersection"),
)
# These tell of the worker, and not of the file that it was reading.
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EAGAIN)


@dataclass
class _Outcome:
    """What became of one file."""

    path: str
    value: Any = None
    error: Error | None = None
    warnings: list[TraceWarning] = field(default_factory=list)

    def problems(self) -> list[TraceWarning]:
        if self.error is None:
            return self.warnings
        path = printable(source_text(self.path))
        reason = str(self.error).removeprefix(f"{path}: ")
        return [*self.warnings, SkippedWarning(f"{path}: left out: {reason}")]


@dataclass(frozen=True)
class _Opener:
    options: Mapping[str, Option]
    errors: Errors

    def __post_init__(self) -> None:
        if self.errors not in ("warn", "raise"):
            raise UsageError(f"errors is 'warn' or 'raise', not {self.errors!r}")

    @contextmanager
    def _guard(self, outcome: _Outcome) -> Iterator[None]:
        with collect_warnings() as outcome.warnings:
            try:
                yield
            except Error as error:
                if self.errors == "raise" or getattr(error, "errno", None) in _EXHAUSTED:
                    raise
                outcome.error = error.with_traceback(None)

    def _options_for(self, path: str) -> dict[str, Option]:
        # Dask already runs a task on each core.
        options: dict[str, Option] = {"threads": 1}
        for name, value in self.options.items():
            if not isinstance(value, Mapping):
                options[name] = value
            elif path in value:
                options[name] = value[path]
        return options

    def attempt(self, work: Callable[[Trace], object], path: str) -> _Outcome:
        outcome = _Outcome(path)
        with self._guard(outcome), _trace.open(path, **self._options_for(path)) as trace:
            outcome.value = work(trace)
        return outcome

    def attempt_each(self, work: Callable[[Trace], object], paths: list[str]) -> list[_Outcome]:
        return [self.attempt(work, path) for path in paths]

    def scatter(self, work: Callable[[Trace], object], paths: Paths) -> list[_Outcome]:
        """Runs on the workers. If no file can be read, the fault is probably the caller's."""
        found = _expand(paths)
        for name, value in self.options.items():
            if isinstance(value, Mapping) and (others := value.keys() - found):
                raise UsageError(f"{name}: {others.pop()!r} is not one of the paths")
        step = math.ceil(len(found) / _MOST_TASKS)
        task = delayed(partial(self.attempt_each, work), name="tracelathe", pure=False)
        batches = compute(*(task(found[i : i + step]) for i in range(0, len(found), step)))
        outcomes: list[_Outcome] = [outcome for batch in batches for outcome in batch]
        if outcomes[0].error and all(outcome.error for outcome in outcomes):
            raise outcomes[0].error
        for outcome in outcomes:
            if isinstance(outcome.error, MissingFileError) and Path(outcome.path).exists():
                raise MissingFileError(errno.ENOENT, f"on a worker: {outcome.error}")
        return outcomes


def _expand(paths: Paths) -> list[str]:
    """Absolute, as the workers have folders of their own."""
    found: list[str] = []
    for pattern in each_path(paths):
        if not glob.has_magic(pattern) or os.path.lexists(pattern):
            found.append(pattern)
        elif matches := glob.glob(pattern, recursive=True):  # noqa: PTH207
            found += sorted(matches)
        else:
            raise MissingFileError(errno.ENOENT, f"no file matches {pattern!r}")
    if not found:
        raise UsageError("name at least one trace to open")
    return list(dict.fromkeys(str(Path(path).absolute()) for path in found))


def _by_absolute_path(options: Mapping[str, Option]) -> dict[str, Option]:
    """For those that have a value for each path."""
    return {
        name: {str(Path(os.fsdecode(path)).absolute()): each for path, each in value.items()}
        if isinstance(value, Mapping)
        else value
        for name, value in options.items()
    }


def _tell_client(warning: TraceWarning) -> None:
    """A process without `distributed` is the client."""
    getattr(sys.modules.get("distributed"), "warn", warn)(warning)


class _Survey(NamedTuple):
    schema: bytes  # small to send, and quick to compare
    bounds: list[tuple[int | None, int | None]]
    version: tuple[int, int]


class _Partition(NamedTuple):
    path: str
    begin_ns: int | None
    end_ns: int | None
    version: tuple[int, int]  # so that Dask does not take a changed file's rows from its memory


def _version_of(path: Path) -> tuple[int, int]:
    """The size, and the time of the last change."""
    try:
        parts = [part.stat() for part in (path, *path.rglob("*")) if part.is_file()]
    except OSError as error:
        raise Error(str(error)) from error
    return sum(part.st_size for part in parts), max((p.st_mtime_ns for p in parts), default=0)


def _split(
    span: tuple[int, int] | None, count: int, begin: int | None, end: int | None
) -> list[tuple[int | None, int | None]]:
    """Ranges that include both ends, and that cover all from `begin` to `end` exactly once."""
    if span is None:
        return [(begin, end)]
    first = span[0] if begin is None else max(span[0], begin)
    last = span[1] if end is None else min(span[1], end)
    count = min(count, last - first + 1)
    cuts = [first + (last - first + 1) * i // count for i in range(1, count)]
    return list(zip([begin, *cuts], [*(cut - 1 for cut in cuts), end], strict=True))


def _survey(event: str, size: int, begin: int | None, end: int | None, trace: Trace) -> _Survey:
    empty = pyarrow.schema(trace.events(event)).empty_table()
    schema = with_source(flattened(empty), "").schema
    version = _version_of(Path(trace._paths[0]))
    count = math.ceil(version[0] / size)
    bounds = _split(trace.span if count > 1 else None, count, begin, end)
    return _Survey(schema.serialize().to_pybytes(), bounds, version)


@dataclass(frozen=True)
class _Reader:
    opener: _Opener
    event: str
    common: CommonSchema

    def __call__(self, part: _Partition, columns: Sequence[str] | None = None) -> pandas.DataFrame:
        def read(trace: Trace) -> pyarrow.Table:
            events = trace.events(self.event, begin_ns=part.begin_ns, end_ns=part.end_ns)
            return with_source(flattened(events.to_arrow()), part.path)

        outcome = self.opener.attempt(read, part.path)
        # It could be opened when the frame was made.
        if isinstance(outcome.error, FileError):
            raise outcome.error
        for problem in outcome.problems():
            _tell_client(problem)
        common = self.common
        table = common.schema.empty_table() if outcome.error else common.conform(outcome.value)
        return to_frame(table if columns is None else table.select(columns), by_schema=True)


def read_events(
    paths: Paths,
    event: str,
    *,
    partition_size: int | str = "256MB",
    begin_ns: int | None = None,
    end_ns: int | None = None,
    errors: Errors = "warn",
    **selection: Option,
) -> "dask.dataframe.DataFrame":
    """One kind of event from all traces that the globs match, with their paths in `source`.

    Each trace is a partition; one that is larger than `partition_size` is split by time. The
    workers read the files' headers now, and their events when the frame is computed.
    """
    size = dask.utils.parse_bytes(partition_size)
    if size < 1:
        raise UsageError("partition_size must be positive")
    opener = _Opener(_by_absolute_path(selection), errors)
    outcomes = opener.scatter(partial(_survey, event, size, begin_ns, end_ns), paths)
    for outcome in outcomes:
        # What does not stop a file is told when it is read.
        for problem in outcome.problems() if outcome.error else ():
            warn(problem)
    surveys: dict[str, _Survey] = {o.path: o.value for o in outcomes if not o.error}
    distinct = dict.fromkeys(survey.schema for survey in surveys.values())
    common = CommonSchema(pyarrow.ipc.read_schema(pyarrow.py_buffer(raw)) for raw in distinct)
    partitions = [
        _Partition(path, begin, end, survey.version)
        for path, survey in surveys.items()
        for begin, end in survey.bounds
    ]
    # The text is in Arrow's layout already, and converting it would double a small file's cost.
    with dask.config.set({"dataframe.convert-string": False}):
        frame: dask.dataframe.DataFrame = dask.dataframe.from_map(
            _Reader(opener, event, common),
            partitions,
            meta=to_frame(common.schema.empty_table(), by_schema=True),
            label="read-events",
            enforce_metadata=False,
        )
    return frame


class Joined(ByName[pandas.DataFrame]):
    """An analysis's tables for all files, as keys and as attributes.

    `problems` has the source, kind and message of each warning and of each file that was left out.
    """

    def __init__(self, frames: dict[str, pandas.DataFrame], problems: pandas.DataFrame) -> None:
        super().__init__(frames)
        self.problems = problems


def _run(
    analysis: str | Callable[..., Result], settings: Mapping[str, Option], trace: Trace
) -> dict[str, pyarrow.Table]:
    if isinstance(analysis, str):
        named: dict[str, Callable[..., Result]] = {"info": Trace.info, "sql": Trace.sql}
        analysis = named.get(analysis) or partial(Trace.analyse, name=analysis)
    tables = analysis(trace, **settings).tables.to_arrow()
    return {name: with_source(table, trace._paths[0]) for name, table in tables.items()}


def analyse(
    paths: Paths,
    analysis: str | Callable[..., Result],
    *,
    errors: Errors = "warn",
    **options: Option,
) -> Joined:
    """Runs an analysis on each trace that the globs match, and joins the tables with `source`.

    `analysis` is a name such as "latency" or "info", "sql" with query=, or a function of a Trace.
    """
    # A function has no options of its own.
    names = (*_OPENING, "threads") if isinstance(analysis, str) else tuple(options)
    opening = {name: options.pop(name) for name in names if name in options}
    outcomes = _Opener(_by_absolute_path(opening), errors).scatter(
        partial(_run, analysis, options), paths
    )
    tables: dict[str, list[pyarrow.Table]] = {}
    problems = []
    for outcome in outcomes:
        for name, table in (outcome.value or {}).items():
            tables.setdefault(name, []).append(table)
        for problem in outcome.problems():
            warn(problem)
            kind = type(problem).__name__.removesuffix("Warning").lower()
            problems.append((source_text(outcome.path), kind, str(problem)))
    return Joined(
        {name: to_frame(join_results(parts)) for name, parts in tables.items()},
        pandas.DataFrame(problems, columns=["source", "kind", "message"]),
    )
