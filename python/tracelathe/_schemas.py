"""One schema for the tables of kernels that declare an event differently."""

import json
from collections.abc import Iterable, Sequence

import pyarrow
from pyarrow import types

SOURCE = "source"
_SIGNED = {16: pyarrow.int16(), 32: pyarrow.int32(), 64: pyarrow.int64()}
# Holds both int64 and uint64.
_ANY_INTEGER = pyarrow.decimal128(20, 0)


def _common_integer(kinds: Sequence[pyarrow.DataType]) -> pyarrow.DataType:
    if len(set(map(types.is_signed_integer, kinds))) == 1:
        return max(kinds, key=lambda kind: int(kind.bit_width))
    bits = max(kind.bit_width * (1 if types.is_signed_integer(kind) else 2) for kind in kinds)
    return _SIGNED.get(bits, _ANY_INTEGER)


def _common_type(kinds: Sequence[pyarrow.DataType]) -> pyarrow.DataType:
    if all(kind == kinds[0] for kind in kinds):
        return kinds[0]
    if all(map(types.is_integer, kinds)):
        return _common_integer(kinds)
    if all(types.is_integer(kind) or types.is_floating(kind) for kind in kinds):
        return pyarrow.float64()
    if all(map(types.is_list, kinds)):
        element = _common_type([kind.value_type for kind in kinds])
        if not types.is_string(element):
            return pyarrow.list_(element)
    return pyarrow.string()


def common_schema(schemas: Iterable[pyarrow.Schema]) -> pyarrow.Schema:
    """Has every column, in the order of first appearance, with a type that holds all its values."""
    fields: dict[str, list[pyarrow.Field]] = {}
    count = 0
    for schema in schemas:
        count += 1
        for field in schema:
            fields.setdefault(field.name, []).append(field)
    return pyarrow.schema(
        pyarrow.field(
            name,
            _common_type([field.type for field in found]),
            nullable=len(found) < count or any(field.nullable for field in found),
        )
        for name, found in fields.items()
    )


def _cast(column: pyarrow.ChunkedArray, kind: pyarrow.DataType) -> pyarrow.ChunkedArray:
    if column.type == kind:
        return column
    if types.is_nested(column.type) and types.is_string(kind):
        texts = [None if value is None else json.dumps(value) for value in column.to_pylist()]
        return pyarrow.chunked_array([texts], kind)
    # Only a very large integer among reals can lose digits.
    return column.cast(kind, safe=False)


def conform(table: pyarrow.Table, schema: pyarrow.Schema) -> pyarrow.Table:
    if table.schema == schema:
        return table
    own = dict(zip(table.column_names, table.columns, strict=True))
    columns = [
        _cast(own[field.name], field.type)
        if field.name in own
        else pyarrow.nulls(table.num_rows, field.type)
        for field in schema
    ]
    return pyarrow.Table.from_arrays(columns, schema=schema) if columns else table.select([])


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
