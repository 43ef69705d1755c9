"""The LTTng sessions in tests/fixtures/ctf, and what Babeltrace prints for them."""

import json
import shlex
from functools import cache
from pathlib import Path

from .compression import read_zst, unpack_archive
from .programs import ROOT, Program, Result, split_lines

FOLDER = ROOT / "tests/fixtures/ctf"
SESSIONS = FOLDER / "sessions.tar.zst"
ANSWERS = FOLDER / "babeltrace.json.zst"
# Not UTC, so that local times and --clock-gmt differ.
ZONE = "IST-5:30"
METADATA_COMMAND = "-o ctf-metadata lttng-kernel-types/kernel"


def session(name: str) -> Path:
    return unpack_archive(SESSIONS) / name


def commands() -> list[str]:
    return (FOLDER / "babeltrace.commands").read_text().splitlines()


def run(program: Program, command: str) -> Result:
    """Warnings name streams by their whole path, of which the folder is left out."""
    result = program(*shlex.split(command), cwd=unpack_archive(SESSIONS), env={"TZ": ZONE})
    return Result(result.status, result.out, result.err.replace(f"{unpack_archive(SESSIONS)}/", ""))


@cache
def _answers() -> dict[str, list[str]]:
    answers: dict[str, list[str]] = json.loads(read_zst(ANSWERS))
    return answers


def answer(command: str) -> Result:
    return Result(0, *_answers()[command])


def warnings(result: Result) -> list[str]:
    return [line for line in split_lines(result.err) if line.startswith("WARNING")]
