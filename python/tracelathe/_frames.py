"""From Arrow to pandas. pyarrow's own way rounds integers that have nulls, and boxes lists."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy
import pandas
import pyarrow
import pyarrow.compute
from pyarrow import types

# What pandas itself gives text from its version 3 on; before that, text in Arrow's layout too.
_TEXT: Any = pandas.Series(["text"]).dtype
if not isinstance(_TEXT, pandas.StringDtype):
    _TEXT = pandas.StringDtype("pyarrow")
_WIDE_TEXT = pyarrow.large_string()
# It reuses what the library has just freed, where Arrow's own pool would touch new pages.
_MALLOC = pyarrow.system_memory_pool()
_ARRAYS: Any = pandas.arrays  # Its stubs lack a class.
# From version 3 on. It spares the constructor's checks, which cost more than a small table's rows.
_from_blocks: Any = None
if find_spec("pandas.api.internals"):
    _from_blocks = import_module("pandas.api.internals").create_dataframe_from_blocks


def flattened(table: pyarrow.Table) -> pyarrow.Table:
    while any(map(types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _integers(column: pyarrow.ChunkedArray, is_masked: bool) -> Any:
    """A copy, as users write to their frames."""
    dtype = numpy.dtype(column.type.to_pandas_dtype())
    count, size = len(column), dtype.itemsize
    if column.null_count == count:
        values, mask = numpy.zeros(count, dtype), numpy.ones(count, bool)
        return pandas.arrays.IntegerArray(values, mask) if is_masked else values
    parts = (c.buffers()[1].slice(c.offset * size, len(c) * size) for c in column.chunks if len(c))
    values = numpy.frombuffer(bytearray().join(parts), dtype)
    if not is_masked:
        return values
    mask = column.is_null().to_numpy() if column.null_count else numpy.zeros(count, bool)
    return pandas.arrays.IntegerArray(values, mask)


def _array(column: pyarrow.ChunkedArray, is_masked: bool) -> Any:
    kind = column.type
    if types.is_integer(kind):
        return _integers(column, is_masked)
    if types.is_string(kind):
        return _TEXT.__from_arrow__(pyarrow.compute.cast(column, _WIDE_TEXT, memory_pool=_MALLOC))
    if types.is_boolean(kind) and is_masked:
        return pandas.array(column.to_numpy(), dtype="boolean")
    if types.is_boolean(kind) or types.is_floating(kind):
        return column.to_numpy().copy()
    if types.is_dictionary(kind):
        return column.to_pandas().array.copy()
    return _ARRAYS.ArrowExtensionArray(column)


def to_frame(table: pyarrow.Table, by_schema: bool = False) -> pandas.DataFrame:
    """A column gets a nullable type if it has nulls; or `by_schema`, if it may have."""
    masked = (
        [field.nullable for field in table.schema]
        if by_schema
        else [column.null_count > 0 for column in table.columns]
    )
    arrays = list(map(_array, table.columns, masked))
    index = pandas.RangeIndex(table.num_rows)
    columns = pandas.Index(table.column_names)
    if _from_blocks:
        blocks = [
            (array[None] if isinstance(array, numpy.ndarray) else array, numpy.array([place]))
            for place, array in enumerate(arrays)
        ]
        frame: pandas.DataFrame = _from_blocks(blocks, index, columns)
        return frame
    # By number, as a query may give two columns one name.
    frame = pandas.DataFrame(dict(enumerate(arrays)), index=index, copy=False)
    frame.columns = columns
    return frame
