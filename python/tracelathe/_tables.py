"""Tables, and the results that hold several."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._display import SHOWN_ROWS, Rows, as_html, as_text, printable
from ._options import encode

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

T = TypeVar("T")


class _Capsule:
    """A stream that has been read, for one consumer."""

    def __init__(self, table: _native.Table) -> None:
        self._stream = table.stream(True)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream


class _Previewed:
    """Shows itself as a small table, in a terminal or a notebook."""

    def _preview(self) -> tuple[str, list[str], Rows]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(*self._preview())

    def _repr_html_(self) -> str:
        return as_html(*self._preview())


class _Columns(_Previewed):
    """What pyarrow, Polars and DuckDB take as a table."""

    _table: _native.Table

    @property
    def name(self) -> str:
        return self._table.name()

    @property
    def columns(self) -> list[str]:
        return self._table.columns()

    def __arrow_c_schema__(self) -> object:
        return self._table.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Each call starts from the first row."""
        return self._table.stream(False)

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(_Capsule(self._table)).read_all()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(_Capsule(self._table))

    def to_pandas(self) -> "pandas.DataFrame":
        """Structures become columns such as "context.flags". Integers with nulls stay exact."""
        from ._frames import flattened, to_frame

        return to_frame(flattened(self.to_arrow()))


class Events(_Columns):
    """Selected events, read afresh at each use. They are a table if they are of one kind."""

    def __init__(
        self, trace: _native.Trace, event: bytes | None, layout: tuple[bytes, ...]
    ) -> None:
        self._trace, self._event, self._layout = trace, event, layout

    @cached_property
    def _table(self) -> _native.Table:  # type: ignore[override]
        return self._trace.event_table(self._event, self._layout)

    def __iter__(self) -> _native.Cursor:
        return self._trace.cursor((), False, False)

    def _preview(self) -> tuple[str, list[str], Rows]:
        with self.__iter__() as cursor:
            events = list(islice(cursor, SHOWN_ROWS))
        name = (self._event or b"selected").decode(errors="replace")
        title = f"Events {name}: the first {len(events)}"
        head = ["ts_ns", "cpu", "tid", "comm"]
        is_one_kind = len({event.event_class for event in events}) == 1
        rest = list(events[0].fields) if is_one_kind else ["event", "fields"]
        rows = [
            [e.ts_ns, e.cpu, e.tid, e.comm]
            + (list(e.fields.values()) if is_one_kind else [e.name, e.fields])
            for e in events
        ]
        return title, head + rest, rows


class Table(_Columns):
    """Rows in memory. Iterating gives a dict for each."""

    def __init__(self, table: _native.Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return self._table.row_count()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.columns
        return (dict(zip(columns, row, strict=True)) for row in self._rows(len(self)))

    def _rows(self, count: int) -> Iterator[list[Any]]:
        return map(self._table.cells, range(count))

    def _title(self) -> str:
        return f"Table {self.name}: {len(self):,} row{'s' * (len(self) != 1)}"

    def _preview(self) -> tuple[str, list[str], Rows]:
        return self._title(), self.columns, self._rows(min(len(self), SHOWN_ROWS))


class _EventTable(Table):
    """Its rows are in Arrow's layout only."""

    def _rows(self, count: int) -> Iterator[list[Any]]:
        for batch in self.to_arrow().slice(0, count).to_batches():
            yield from (list(row.values()) for row in batch.to_pylist())

    def _preview(self) -> tuple[str, list[str], Rows]:
        return super()._preview() if find_spec("pyarrow") else (self._title(), self.columns, [])


class ByName(_Previewed, Mapping[str, T]):
    """A dict whose keys are attributes too."""

    def __init__(self, items: dict[str, T]) -> None:
        self._items = items

    def __getitem__(self, name: str) -> T:
        return self._items[name]

    def __getattr__(self, name: str) -> T:
        if name.startswith("__") or name == "_items" or name not in self._items:
            raise AttributeError(f"there is no table or attribute {name!r}")
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._items]

    def _preview(self) -> tuple[str, list[str], Rows]:
        tables: dict[str, Any] = self._items
        rows = [(name, len(table), " ".join(table.columns)) for name, table in tables.items()]
        return f"{len(self)} tables", ["table", "rows", "columns"], rows


class Tables(ByName[Table]):
    """Tables by name, as keys and as attributes."""

    def to_arrow(self) -> "dict[str, pyarrow.Table]":
        return {name: table.to_arrow() for name, table in self.items()}

    def to_pandas(self) -> "dict[str, pandas.DataFrame]":
        return {name: table.to_pandas() for name, table in self.items()}

    def to_polars(self) -> "dict[str, polars.DataFrame]":
        return {name: table.to_polars() for name, table in self.items()}


def event_tables(result: _native.Result) -> Tables:
    return Tables({table.name(): _EventTable(table) for table in result.tables()})


class Result(Table):
    """The tables of an analysis or query, as keys and attributes. It acts as the first of them."""

    def __init__(self, result: _native.Result) -> None:
        tables = result.tables()
        super().__init__(tables[0])
        self._result = result
        self.tables = Tables({table.name(): Table(table) for table in tables})

    def __getitem__(self, name: str) -> Table:
        return self.tables[name]

    def __contains__(self, name: object) -> bool:
        return name in self.tables

    def __getattr__(self, name: str) -> Table:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"there is no table or attribute {name!r}")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def format(self, format: str = "text", table: str | None = None, top: int | None = None) -> str:
        """As the command prints it: "text", "csv" or "json"."""
        return self._result.format(encode({}, format=format, table=table, top=top))

    def diff(
        self, after: "Result", *, fail_over: str | list[str] | None = None, sort: str | None = None
    ) -> "Result":
        """Compares with the same analysis of another trace. Limits add the table "exceeded"."""
        options = encode({}, fail_over=fail_over, sort=sort)
        return Result(self._result.diff(after._result, options))

    def __str__(self) -> str:
        return printable(self.format().removesuffix("\n"), keep="\n\t")

    def _title(self) -> str:
        return f"{super()._title()}. Other tables: {', '.join(list(self.tables)[1:])}"
