"""Builds the programs of tests/programs, and asks binutils what is in them."""

import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

import pytest

from .programs import ROOT, Program

SOURCES = ROOT / "tests/programs"
PAGE = 4096


def tool(name: str) -> Program:
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    return Program((name,))


def compile_program(compiler: str, source: str, out: Path, *flags: str) -> Path:
    out.parent.mkdir(parents=True, exist_ok=True)
    tool(compiler)(SOURCES / source, "-o", out, *flags)
    return out


def build_id(path: Path) -> bytes:
    found = re.search(r"Build ID: (\w+)", tool("readelf")("-n", path).out)
    return bytes.fromhex(found[1]) if found else b""


def addresses(path: Path) -> dict[str, int]:
    """Of the symbols, as the linker placed them."""
    rows = (line.split() for line in tool("readelf")("-sW", path).lines)
    return {row[7]: int(row[1], 16) for row in rows if len(row) > 7 and row[0][:-1].isdigit()}


def line_of(source: str, comment: str) -> str:
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if f"/* {comment} */" in line)
    return f"{source}:{number}"


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    path: str
    build_id: bytes = b""


def code_mapping(file: Path, base: int, path: str | None = None) -> Mapping:
    """As the loader would map the code, with the file's address 0 at `base`."""
    rows = (line.split() for line in tool("readelf")("-lW", file).lines)
    row = next(row for row in rows if row[:1] == ["LOAD"] and "E" in "".join(row[6:-1]))
    offset, address, size = (int(row[i], 16) for i in (1, 2, 5))
    start, end = base + address & -PAGE, base + address + size + PAGE - 1 & -PAGE
    return Mapping(start, end, offset & -PAGE, path or str(file), build_id(file))


@dataclass(frozen=True)
class Capture:
    mappings: list[Mapping]
    registers: tuple[int, ...]
    stack: bytes


def capture(folder: Path, program: Path, *args: str) -> Capture:
    """Runs an x86-64 program up to its illegal instruction; see tests/programs/capture.c."""
    library = compile_program("gcc", "capture.c", folder / "capture.so", "-shared", "-fPIC", "-w")
    Program((str(program),))(*args, cwd=folder, env={"LD_PRELOAD": str(library)})
    files = re.findall(r"(\w+)-(\w+) r..p (\w+) .* (/.*)", (folder / "maps").read_text())
    return Capture(
        [
            Mapping(int(start, 16), int(end, 16), int(offset, 16), path, build_id(Path(path)))
            for start, end, offset, path in files
        ],
        struct.unpack("17Q", (folder / "registers").read_bytes()),
        (folder / "stack").read_bytes(),
    )


def copy_into(root: Path, file: Path | str, path: str | None = None) -> Path:
    """Puts the file where a machine whose root is `root` has it."""
    copy = root / (path or str(file)).lstrip("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, copy))
