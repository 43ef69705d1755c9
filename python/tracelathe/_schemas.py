"""One schema for many files, by the rules that the library has for the sources of one trace."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import pyarrow
from pyarrow import types

SOURCE = "source"


def _shared_type(a: pyarrow.DataType, b: pyarrow.DataType) -> pyarrow.DataType | None:
    """That which holds all values of both exactly, as in src/output/rows/unite.c."""
    if a == b:
        return a
    if types.is_list(a) and types.is_list(b):
        element = _shared_type(a.value_type, b.value_type)
        return None if element is None else pyarrow.list_(a.value_field.with_type(element))
    if not (types.is_integer(a) and types.is_integer(b)):
        return None
    signed = types.is_signed_integer(a) or types.is_signed_integer(b)
    bits = max(t.bit_width * (2 if signed and types.is_unsigned_integer(t) else 1) for t in (a, b))
    return pyarrow.type_for_alias(f"{'' if signed else 'u'}int{bits}") if bits <= 64 else None


@dataclass
class _Column:
    stem: str
    type: pyarrow.DataType
    required_by: int = 0

    def takes(self, field: pyarrow.Field) -> bool:
        return field.name == self.stem and _shared_type(self.type, field.type) is not None


class CommonSchema:
    """Has every column of the events' schemas. One that can share no type is numbered."""

    def __init__(self, schemas: Iterable[pyarrow.Schema]) -> None:
        self._columns: list[_Column] = []
        total = 0
        for schema in schemas:
            total += 1
            for field in schema:
                if (place := self._place_of(field)) == len(self._columns):
                    self._columns.append(_Column(field.name, field.type))
                column = self._columns[place]
                column.type = _shared_type(column.type, field.type)
                column.required_by += not field.nullable
        fields: dict[str, pyarrow.Field] = {}
        for column in self._columns:
            names = (f"{column.stem}_{n}" if n > 1 else column.stem for n in count(1))
            name = next(name for name in names if name.lower() not in fields)
            fields[name.lower()] = pyarrow.field(name, column.type, column.required_by < total)
        self.schema = pyarrow.schema(fields.values())

    def _place_of(self, field: pyarrow.Field) -> int:
        places = (place for place, column in enumerate(self._columns) if column.takes(field))
        return next(places, len(self._columns))

    def conform(self, table: pyarrow.Table) -> pyarrow.Table:
        if table.schema == self.schema:
            return table
        own = dict(zip(map(self._place_of, table.schema), table.columns, strict=True))
        columns = [
            own[place].cast(kind) if place in own else pyarrow.nulls(table.num_rows, kind)
            for place, kind in enumerate(self.schema.types)
        ]
        return pyarrow.Table.from_arrays(columns, schema=self.schema)


def join_results(tables: Sequence[pyarrow.Table]) -> pyarrow.Table:
    """As within one result, a column that mixes numbers and text is text."""
    texts = {f.name for table in tables for f in table.schema if types.is_string(f.type)}

    def with_texts(table: pyarrow.Table) -> pyarrow.Table:
        fields = [f.with_type(pyarrow.string()) if f.name in texts else f for f in table.schema]
        return table if fields == list(table.schema) else table.cast(pyarrow.schema(fields))

    joined = pyarrow.concat_tables(map(with_texts, tables), promote_options="permissive")
    return joined.combine_chunks()


def source_text(path: str) -> str:
    """Arrow takes only UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def with_source(table: pyarrow.Table, path: str) -> pyarrow.Table:
    """Puts the path first. As in other tables, a name that is taken gets "field_" in front."""
    names = [SOURCE]
    for name in table.column_names:
        while name in names:
            name = f"field_{name}"
        names.append(name)
    field = pyarrow.field(SOURCE, pyarrow.string(), nullable=False)
    column = pyarrow.repeat(source_text(path), table.num_rows)
    return table.add_column(0, field, column).rename_columns(names)
