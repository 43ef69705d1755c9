"""Checks the library's Arrow streams with pyarrow, against the files that convert wrote.

Usage: read_streams.py LIBRARY TRACE FOLDER. Prints the number of rows that it compared.
"""

import ctypes
import importlib
import sys
from pathlib import Path
from typing import Any

pyarrow: Any = importlib.import_module("pyarrow")
library = ctypes.CDLL(sys.argv[1])
library.tl_result_find.restype = ctypes.c_void_p


def strings(*items: str) -> Any:
    return (ctypes.c_char_p * (len(items) + 1))(*map(str.encode, items))


def made(function: Any, *args: Any) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    assert not function(*args, ctypes.byref(handle))
    return handle


def read(table: ctypes.c_void_p) -> Any:
    stream = (ctypes.c_void_p * 5)()
    assert not library.tl_table_stream(table, stream)
    found = pyarrow.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
    found.validate(full=True)
    return found


def flat(table: Any) -> Any:
    return flat(table.flatten()) if "context" in table.column_names else table


trace = made(library.tl_open, strings(sys.argv[2]), None)
plain = made(library.tl_event_tables, trace, None)
encoded = made(library.tl_event_tables, trace, strings("dictionaries", "flatten"))
rows = 0
for number, path in enumerate(sorted(Path(sys.argv[3]).iterdir())):
    name = path.stem.encode()
    expected = pyarrow.ipc.open_file(path).read_all()
    assert read(ctypes.c_void_p(library.tl_result_find(plain, name))).equals(expected), name
    if number < 5:
        assert read(made(library.tl_event_table, trace, name, None)).equals(expected), name
    compact = read(ctypes.c_void_p(library.tl_result_find(encoded, name)))
    assert pyarrow.types.is_dictionary(compact.schema.field("comm").type)
    assert compact.to_pylist() == flat(expected).to_pylist(), name
    rows += len(expected)
print(rows)
