"""The traces of ../shared, as parameters of tests."""

from pathlib import Path

import pytest

from .programs import SHARED, unpack_shared

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="there is no ../shared beside the project"
)


def shared_files(config: pytest.Config, *folders: str) -> dict[str, Path]:
    """By a short name. Unpacking takes a while, so there are none unless they are asked for."""
    if not SHARED.is_dir() or config.getoption("markexpr") != "corpus":
        return {}
    return {
        str(path.relative_to(folder.parent)): path
        for folder in map(unpack_shared, folders)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
