"""Prints, as JSON, what pyarrow or DuckDB finds in folders of tables, or in an Arrow stream.

Usage: read_tables.py pyarrow|duckdb PATH...
"""

import json
import sys
from pathlib import Path

import duckdb
import pyarrow.ipc
import pyarrow.parquet


def read(reader, path):
    if path.suffix == ".parquet":
        if reader == "duckdb":
            return pyarrow.table(duckdb.read_parquet(str(path)))
        return pyarrow.parquet.ParquetFile(path).read()
    opened = pyarrow.ipc.open_file if path.suffix == ".arrow" else pyarrow.ipc.open_stream
    return opened(path).read_all()


def describe_chunk(chunk):
    bounds = chunk.statistics.has_min_max
    return {
        "bounds": [chunk.statistics.min, chunk.statistics.max] if bounds else None,
        "nulls": chunk.statistics.null_count,
        "encodings": chunk.encodings,
        "compression": chunk.compression,
    }


def row_groups(path):
    metadata = pyarrow.parquet.read_metadata(path)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        chunks = map(group.column, range(group.num_columns))
        yield {"rows": group.num_rows} | {c.path_in_schema: describe_chunk(c) for c in chunks}


def describe(reader, path):
    table = read(reader, path)
    table.validate(full=True)
    return {
        "types": {field.name: str(field.type) for field in table.schema},
        "rows": table.to_pylist(),
        "groups": list(row_groups(path)) if path.suffix == ".parquet" else None,
    }


def main(reader, *paths):
    listed = (sorted(path.iterdir()) if path.is_dir() else [path] for path in map(Path, paths))
    print(json.dumps([{f.stem: describe(reader, f) for f in files} for files in listed]))


main(*sys.argv[1:])
