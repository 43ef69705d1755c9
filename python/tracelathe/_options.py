"""Turns Python values into the library's options, which it checks itself."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import SupportsFloat, TypeAlias

from ._errors import UsageError

Path: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
Paths: TypeAlias = "Path | Iterable[Path]"
Option: TypeAlias = "Path | SupportsFloat | Iterable[str | SupportsFloat] | None"

# For these a list repeats the option; for all others it is joined with commas.
_REPEATED = ("filter", "fail_over")
_BY_FILE = ("ts_offset", "ts2secs")


def each_path(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [os.fsdecode(path) for path in several]


def _word(value: object) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").removesuffix(".")
    return str(value)


def _strings(name: str, value: object) -> Iterator[str]:
    option = name.replace("_", "-")
    if value is True:
        yield option
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes):
        if not (words := [_word(item) for item in value]):
            raise UsageError(f"{name}: the list is empty")
        yield from (f"{option}={w}" for w in (words if name in _REPEATED else [",".join(words)]))
    elif value is not None and value is not False:
        yield f"{option}={_word(value)}"


def _encoded(pairs: Iterable[tuple[str, object]]) -> tuple[bytes, ...]:
    return tuple(os.fsencode(string) for pair in pairs for string in _strings(*pair))


def encode(options: Mapping[str, object], **more: object) -> tuple[bytes, ...]:
    return _encoded([*options.items(), *more.items()])


def encode_opening(paths: list[str], options: Mapping[str, object]) -> tuple[bytes, ...]:
    """An option that is a dict by path goes after its input, and all others before the first."""
    shared = dict(options)
    own: dict[str, list[tuple[str, object]]] = {path: [] for path in paths}
    for name in _BY_FILE:
        if isinstance(values := options.get(name), Mapping):
            del shared[name]
            for path, value in values.items():
                if os.fsdecode(path) not in own:
                    raise UsageError(f"{name}: {os.fsdecode(path)!r} is not one of the paths")
                own[os.fsdecode(path)].append((name, value))
    return encode(shared) + _encoded(p for path in paths for p in [("input", path), *own[path]])
