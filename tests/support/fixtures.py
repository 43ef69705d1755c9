"""The recordings in tests/fixtures, and the stored answers for them."""

import json
import tempfile
from functools import cache
from pathlib import Path

from .compression import read_zst
from .programs import ROOT, decode

FOLDER = ROOT / "tests/fixtures"
DUMP_SET = "3.3.1-dump"
_unpacked = tempfile.TemporaryDirectory(prefix="tracelathe-fixtures.")


def trace_names() -> list[str]:
    return sorted(path.name.removesuffix(".dat.zst") for path in FOLDER.glob("traces/*.dat.zst"))


@cache
def unpacked_folder() -> Path:
    """Holds NAME.dat for every fixture. Commands run in it, as file names appear in output."""
    for name in trace_names():
        Path(_unpacked.name, f"{name}.dat").write_bytes(read_zst(FOLDER / f"traces/{name}.dat.zst"))
    return Path(_unpacked.name)


def recording(name: str) -> Path:
    return unpacked_folder() / f"{name}.dat"


def kernel_text(name: str) -> str:
    return decode(read_zst(FOLDER / f"kernel/{name}.txt.zst"))


@cache
def _answers(version: str) -> dict[str, str]:
    answers: dict[str, str] = json.loads(read_zst(answers_path(version)))
    return answers


def answers_path(version: str) -> Path:
    return FOLDER / f"expected/trace-cmd-{version}.json.zst"


def trace_cmd_text(command: str, version: str = "3.3.1") -> str:
    """What `trace-cmd report COMMAND` printed. The command must be one of `commands(version)`."""
    return _answers(version)[command]


def commands(version: str) -> list[str]:
    lines = (FOLDER / f"expected/trace-cmd-{version}.commands").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def dump_text(command: str) -> str:
    """What `trace-cmd dump COMMAND` printed. The command must be one of `dump_commands()`."""
    return _answers(DUMP_SET)[command]


def dump_commands() -> list[str]:
    return commands(DUMP_SET)
