"""An open trace."""

import os
from functools import partial
from typing import TYPE_CHECKING

from . import _native
from ._classes import EventClass, Source
from ._display import printable
from ._options import Option, Path, Paths, each_path, encode, encode_opening
from ._tables import Events, Result, Tables, event_tables


def open(paths: Paths, **selection: Option) -> "Trace":
    """Opens a trace, or several on one timeline.

    The options are the command line's, with _ for -: event="sched:*", cpu=[0, 2], begin="+1s".
    """
    found = each_path(paths)
    return Trace(_native.open(encode_opening(found, selection)), found)


class Trace:
    """Traces and a selection of their events. Threads may share it.

    Each method that takes options also takes those that select events, which then replace the
    trace's own of the same name.
    """

    def __init__(self, native: _native.Trace, paths: list[str]) -> None:
        self._native, self._paths = native, paths

    def close(self) -> None:
        """Tables, events and cursors that came from the trace go on working."""
        self._native.close()

    def __enter__(self) -> "Trace":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Trace {printable(', '.join(self._paths))}>"

    def select(self, **selection: Option) -> "Trace":
        """The same open files with other options."""
        return Trace(self._native.select(encode(selection)), self._paths)

    # What is known without reading all events

    @property
    def span(self) -> tuple[int, int] | None:
        """The ts_ns of the first and last event, selected or not; None if there are none."""
        return self._native.span()

    @property
    def has_nanoseconds(self) -> bool:
        """False if times are counts of a clock whose frequency is unknown."""
        return self._native.has_nanoseconds()

    @property
    def sources(self) -> list[Source]:
        return [
            Source._make(value and os.fsdecode(value) for value in source)
            for source in self._native.sources()
        ]

    @property
    def classes(self) -> list[EventClass]:
        """Every kind of event that the sources declare, whether or not it occurs."""
        return self._native.classes()

    def event_class(self, name: str) -> EventClass:
        """The first that "name" or "system:name" stands for."""
        return self._native.find_class(os.fsencode(name))

    # Events

    def events(
        self,
        event: str | list[str] | None = None,
        *,
        dictionaries: bool = False,
        flatten: bool = False,
        **selection: Option,
    ) -> Events:
        """Events of one kind as a table, or of several to iterate over. None is all selected.

        `dictionaries` makes text categorical; `flatten` makes columns of a structure's members.
        """
        named = encode({}, event=event)
        name = named[0].removeprefix(b"event=") if named else None
        layout = encode({}, dictionaries=dictionaries, flatten=flatten)
        return Events(self._native.select(named + encode(selection)), name, layout)

    def tables(
        self, *, dictionaries: bool = False, flatten: bool = False, **selection: Option
    ) -> Tables:
        """Reads the selected events in one pass, into a table for each kind that occurs."""
        options = encode(selection, dictionaries=dictionaries, flatten=flatten)
        return event_tables(self._native.event_tables(options))

    def cursor(
        self,
        *,
        stacks: bool = False,
        style: str | None = None,
        remarks: bool = False,
        **options: Option,
    ) -> _native.Cursor:
        """An iterator that can seek.

        `stacks` fills in each event's `stack`, and `style` its `text`. With `remarks`, the marks of
        losses are events too.
        """
        encoded = encode(options, stacks=stacks, style=style, remarks=remarks)
        return self._native.cursor(encoded, style is not None, stacks)

    def __iter__(self) -> _native.Cursor:
        return self.cursor()

    # Results

    def info(self, **selection: Option) -> Result:
        """Counts the events. Gives the tables info, sources and event_counts."""
        return Result(self._native.info(encode(selection)))

    def sql(self, query: str | None = None, **options: Option) -> Result:
        """Runs a query; without one, lists the tables that there are."""
        return Result(self._native.sql(query, encode(options)))

    def analyse(self, name: str, **options: Option) -> Result:
        """Runs any analysis. All take `sort` and `top`, and `text` for a story or tree to print."""
        return Result(self._native.analyse(name, encode(options)))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            """An analysis needs a method below only for its types and its help."""
            if name not in _native.analyses():
                raise AttributeError(f"a Trace has no attribute {name!r}", name=name, obj=self)
            return partial(self.analyse, name)

    def summary(self, **options: Option) -> Result:
        """A first look: CPU use, top tasks and events, worst latencies, losses."""
        return self.analyse("summary", **options)

    def latency(self, **options: Option) -> Result:
        """How long tasks wait for a CPU after a wake-up or preemption."""
        return self.analyse("latency", **options)

    def why(
        self, *, at: str | float | None = None, preempted: bool = False, **options: Option
    ) -> Result:
        """Explains the longest wait for a CPU, or the one `at` a time."""
        return self.analyse("why", at=at, preempted=preempted, **options)

    def tasks(self, **options: Option) -> Result:
        """Where the time of each task and CPU went."""
        return self.analyse("tasks", **options)

    def irq(self, **options: Option) -> Result:
        """The time in interrupt handlers and softirqs, and how long softirqs waited."""
        return self.analyse("irq", **options)

    def syscalls(self, *, arch: str | None = None, **options: Option) -> Result:
        """The time in system calls, and their errors. `arch` says whose numbers they have."""
        return self.analyse("syscalls", arch=arch, **options)

    def block(self, **options: Option) -> Result:
        """How long block requests waited in the queue and spent in the device."""
        return self.analyse("block", **options)

    def spans(
        self,
        start: str,
        stop: str,
        *,
        key: str | list[str] | None = None,
        by: str | None = None,
        **options: Option,
    ) -> Result:
        """The time between two events whose `key` fields agree, with a row for each `by`."""
        return self.analyse("spans", start=start, stop=stop, key=key, by=by, **options)

    def funcs(self, **options: Option) -> Result:
        """Each function's calls, total time and self time."""
        return self.analyse("funcs", **options)

    def hist(self, *, no_pids: bool = False, **options: Option) -> Result:
        """The commonest functions and events, with their callers."""
        return self.analyse("hist", no_pids=no_pids, **options)

    def flame(
        self, *, weight: str | None = None, field: str | None = None, **options: Option
    ) -> Result:
        """Folded stacks, weighed by "samples", "self-time" or "events", or by a field.

        With svg=True, the result's format() is a flame graph.
        """
        return self.analyse("flame", weight=weight, field=field, **options)

    def mem(self, *, leaks: bool = False, **options: Option) -> Result:
        """The kernel's allocations by call site, or what is still held."""
        return self.analyse("mem", leaks=leaks, **options)

    # Writing

    def convert(
        self, path: Path, *, to: str | None = None, overwrite: bool = False, **options: Option
    ) -> None:
        """Writes the selected events in the format `to`, or in that of the path's extension."""
        self._native.convert(os.fsencode(path), encode(options, to=to, overwrite=overwrite))

    def cut(
        self,
        path: Path,
        *,
        around: str | float | None = None,
        width: str | float | None = None,
        context: bool = False,
        **options: Option,
    ) -> None:
        """Writes the selected events in the trace's own format."""
        encoded = encode(options, around=around, width=width, context=context)
        self._native.cut(os.fsencode(path), encoded)
