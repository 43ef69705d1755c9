"""Does the work of one command through the package, and prints its CPU and wall seconds.

Usage: call_python.py COMMAND ARGUMENT TRACE [OPTION]...

The arguments are those of call_tracelathe.c. The times leave out Python's start and its imports.
"""

import sys
import time
import warnings
from collections import deque
from importlib import import_module
from operator import attrgetter
from typing import Any


def call(command: str, argument: str, trace: Any, options: dict[str, object]) -> None:
    if command == "report":
        style = options.pop("style", "original")
        deque(map(attrgetter("text"), trace.cursor(style=style, **options)), maxlen=0)
    elif command == "iterate":
        deque(trace.cursor(**options), maxlen=0)
    elif command == "tables":
        trace.tables(**options).to_pandas()
    else:
        getattr(trace, command)(*filter(None, [argument]), **options)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _, command, argument, path, *words = sys.argv
    package = import_module("tracelathe")
    if command == "tables":
        import_module("tracelathe._frames")
    pairs = (word.partition("=") for word in words)
    options: dict[str, object] = {name: value or True for name, _, value in pairs}
    cpu, wall = time.process_time(), time.perf_counter()
    call(command, argument, package.open(path), options)
    print(time.process_time() - cpu, time.perf_counter() - wall)
