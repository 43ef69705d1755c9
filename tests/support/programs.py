"""Runs the program under test and trace-cmd."""

import fcntl
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TRACELATHE = Path(os.environ.get("TRACELATHE", ROOT / "build/tracelathe")).absolute()
# scripts/cross puts a wrapper there, which runs a build for another architecture.
IS_EMULATED = TRACELATHE.parent.name == "emulated"
HANG_SECONDS = 300


def decode(raw: bytes) -> str:
    """Loses nothing: traces hold bytes that are not UTF-8."""
    return raw.decode(errors="surrogateescape")


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, breaks at newlines only."""
    return text.removesuffix("\n").split("\n") if text else []


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self) -> list[str]:
        return split_lines(self.out)


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]

    def run(self, *args: object, env: dict[str, str] | None = None, **settings: Any) -> Result:
        """`settings` go to subprocess.run."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TRACELATHE_")}
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        settings.setdefault("stdout", subprocess.PIPE)
        settings.setdefault("timeout", HANG_SECONDS)
        done = subprocess.run(
            [*self.command, *map(str, args)],
            stderr=subprocess.PIPE,
            env={**inherited, "TZ": "UTC", **(env or {})},
            check=False,
            **settings,
        )
        return Result(done.returncode, decode(done.stdout or b""), decode(done.stderr))

    def __call__(self, *args: object, **settings: Any) -> Result:
        """Runs a command that must succeed."""
        result = self.run(*args, **settings)
        if result.status:
            words = " ".join([*self.command, *map(str, args)])
            raise AssertionError(f"{words} exited with {result.status}: {result.err}")
        return result


tracelathe = Program((str(TRACELATHE),))


@cache
def trace_cmds() -> dict[str, Program]:
    """The trace-cmd programs that run here, by version; the reference wrapper's comes first."""
    wrapper = SHARED / "tools/reference"
    found: dict[str, Program] = {}
    for command in ((str(wrapper), "trace-cmd"), ("trace-cmd",)):
        if shutil.which(command[0]):
            usage = Program(command).run("report", "--help").out
            if version := re.search(r"trace-cmd version (\S+)", usage):
                found.setdefault(version[1], Program(command))
    return found


@cache
def reference_perf() -> Program | None:
    """The release whose text is the perf style."""
    return _release("perf", " 6.12.")


@cache
def babeltrace() -> Program | None:
    """The release whose text is the babeltrace style."""
    return _release("babeltrace2", " 2.1.1 ")


def _release(name: str, version: str) -> Program | None:
    for command in ((str(SHARED / "tools/reference"), name), (name,)):
        if shutil.which(command[0]) and version in Program(command).run("--version").out:
            return Program(command)
    return None


def unpack_shared(folder: str) -> Path:
    """Unpacks "corpus" or "bench" of ../shared into the cache, and returns where."""
    unpack = SHARED / "tools/unpack"
    # Tests run in several processes, which share the cache.
    with unpack.open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return Path(Program((str(unpack),))(SHARED / folder).out.strip())
