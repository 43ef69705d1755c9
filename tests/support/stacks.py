"""Runs the analyses of stacks, and makes traces for them."""

import json
from collections import Counter
from typing import Any

from .events import EventFormat
from .kernel_events import GRAPH_ENTRY, GRAPH_EXIT, KERNEL_STACK
from .programs import tracelathe
from .synthetic import Cpu, Trace

NAMES = ["main", "read", "copy", "irq", "tick"]
AT = {name: 0xFFFFFFFF81000000 + 0x100 * i for i, name in enumerate([*NAMES, "end"])}
_MEMORY = ["unsigned long call_site", "const void * ptr"]
_SIZES = ["size_t bytes_req", "size_t bytes_alloc"]
ALLOCATORS = [
    EventFormat("kmem", name, [*_MEMORY, *_SIZES], '"ptr=%p", REC->ptr')
    for name in ("kmalloc", "kmalloc_node", "kmem_cache_alloc", "kmem_cache_alloc_node")
]
KFREE = EventFormat("kmem", "kfree", _MEMORY, '"ptr=%p", REC->ptr')


def tables(*args: object) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = json.loads(tracelathe(*args, "--format", "json").out)
    return found


def by(rows: list[dict[str, Any]], key: str, *columns: str) -> dict[Any, tuple[Any, ...]]:
    return {row[key]: tuple(row[column] for column in columns) for row in rows}


def folded(*args: object) -> Counter[str]:
    lines = [line.rpartition(" ") for line in tracelathe("flame", *args).lines]
    stacks = Counter({stack: int(weight) for stack, _, weight in lines})
    assert len(stacks) == len(lines)
    return stacks


def named_trace(**settings: Any) -> Trace:
    symbols = {address: name for name, address in AT.items()}
    return Trace(symbols=symbols, comms={1: "one", 2: "two"}, **settings)


def add_stack(cpu: Cpu, time: int, *names: str, pid: int = 1, flags: int = 0) -> None:
    """The names are given from the outermost on."""
    frames = [AT[name] + 4 for name in reversed(names)]
    cpu.add(time, KERNEL_STACK(size=len(frames), caller=frames), pid, flags)


def add_entry(cpu: Cpu, time: int, name: str, depth: int, pid: int = 1) -> None:
    cpu.add(time, GRAPH_ENTRY(func=AT[name], depth=depth), pid)


def add_exit(cpu: Cpu, start: int, time: int, name: str, depth: int, pid: int = 1) -> None:
    cpu.add(time, GRAPH_EXIT(func=AT[name], depth=depth, calltime=start, rettime=time), pid)
