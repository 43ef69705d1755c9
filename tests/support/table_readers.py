"""Reads tables with pyarrow and DuckDB, which live in a Python of their own."""

import json
import sys
from functools import cache
from typing import Any

from .programs import ROOT, Program, tracelathe

Json = dict[str, Any]
MISSING = "needs pyarrow and DuckDB: run scripts/python_environment"


@cache
def tables_python() -> Program | None:
    installed = Program((str(ROOT / "scripts/python_environment"),)).run("--if-present").out.strip()
    probe = "import importlib.util as u; exit(not all(map(u.find_spec, ['pyarrow', 'duckdb'])))"
    for python in (installed, sys.executable):
        if python and not Program((python,)).run("-c", probe).status:
            return Program((python, str(ROOT / "tests/programs/read_tables.py")))
    return None


def json_lines(*args: object) -> list[Json]:
    lines = tracelathe("convert", "--to", "json", "-o", "-", *args).lines
    return [json.loads(line.encode()) for line in lines]


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def flattened(line: Json) -> Json:
    """A JSON line as the row that docs/convert.md says it is."""
    row = {key: value for key, value in line.items() if key not in ("event", "fields", "names")}
    taken = {"ts_ns", "cpu", "pid", "tid", "comm", *row}
    names = {f"{name}_name": text for name, text in line.get("names", {}).items()}
    for name, value in (*line["fields"].items(), *names.items()):
        while name.lower() in taken:
            name = f"field_{name}"
        taken.add(name.lower())
        row[name] = value
    found: Json = without_nulls(row)
    return found
