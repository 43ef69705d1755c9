"""Plain descriptions of what a trace holds. The extension calls the functions."""

from typing import TYPE_CHECKING, Any, NamedTuple

from ._display import printable

if TYPE_CHECKING:
    from ._native import Event

# In the order of enum tl_field_kind.
_KINDS = ("signed", "unsigned", "real", "string", "signed array", "unsigned array")


class Source(NamedTuple):
    """One of the traces that were found at the paths."""

    path: str
    format: str
    layout: str | None
    machine: str | None
    recorder: str | None
    clock: str | None


class Field(NamedTuple):
    """`type` is as the trace declares it. All of a tracer's events have a common field."""

    name: str
    type: str
    kind: str
    is_common: bool


class EventClass(NamedTuple):
    """A kind of event. `source` is an index of Trace.sources; a remark marks a loss or damage."""

    system: str
    name: str
    source: int
    is_remark: bool
    fields: tuple[Field, ...]


class Frame(NamedTuple):
    """One call of a stack. A name that is not known is empty."""

    function: str
    offset: int
    binary: str
    address: int
    in_kernel: bool
    is_inlined: bool


def make_class(
    system: str, name: str, source: int, is_remark: int, fields: list[tuple[str, str, int, int]]
) -> EventClass:
    made = (Field(own, c_type, _KINDS[kind], bool(common)) for own, c_type, kind, common in fields)
    return EventClass(system, name, source, bool(is_remark), tuple(made))


def facts_of(event_class: EventClass, first: int) -> tuple[EventClass, str, str, dict[str, int]]:
    """What the events of a class share. An own field hides a common one of the same name."""
    indexes: dict[str, int] = {}
    for index, field in sorted(enumerate(event_class.fields, first), key=lambda f: f[1].is_common):
        indexes.setdefault(field.name, index)
    return event_class, event_class.name, event_class.system, indexes


def fields_of(event: "Event") -> dict[str, Any]:
    return {own.name: event[own.name] for own in event.event_class.fields if not own.is_common}


def describe_event(event: "Event") -> str:
    place = f"ts_ns={event.ts_ns} cpu={event.cpu} tid={event.tid} comm={event.comm!r}"
    return f"<Event {printable(event.name)} {place} {event.fields}>"
