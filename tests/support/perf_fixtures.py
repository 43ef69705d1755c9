"""The recordings in tests/fixtures/perf, and what perf script prints for them."""

import json
import shlex
from functools import cache
from pathlib import Path

from .compression import read_zst, unpack_archive
from .programs import ROOT, Program

FOLDER = ROOT / "tests/fixtures/perf"
RECORDINGS = FOLDER / "recordings.tar.zst"
ANSWERS = FOLDER / "perf-script.json.zst"


def recording(name: str) -> Path:
    return unpack_archive(RECORDINGS) / name


def commands() -> list[str]:
    return (FOLDER / "perf-script.commands").read_text().splitlines()


def script(program: Program, *args: object) -> str:
    """Finds no symbols, so that the text does not depend on this machine's programs."""
    nowhere = recording("nowhere")
    nowhere.mkdir(exist_ok=True)
    env = {"PERF_BUILDID_DIR": str(nowhere), "DEBUGINFOD_URLS": ""}
    return program("script", "-f", "--symfs", nowhere, *args, cwd=nowhere.parent, env=env).out


def run(program: Program, command: str) -> str:
    return script(program, *shlex.split(command))


@cache
def answers() -> dict[str, str]:
    found: dict[str, str] = json.loads(read_zst(ANSWERS))
    return found
