"""Runs perf 6.12 with an addr2line, without which it shows no inlined frames or source lines."""

import re
import shlex
import shutil
from pathlib import Path

from .programs import Program


def portable_addr2line(folder: Path) -> Path:
    """A copy with its own libraries, as the wrapper of ../shared hides the system's /usr."""
    original = shutil.which("addr2line")
    if not original:
        raise FileNotFoundError("addr2line (binutils) is not on PATH")
    folder.mkdir(parents=True, exist_ok=True)
    for library in re.findall(r"=> (\S*/lib(?:bfd|sframe)\S*)", Program(("ldd",))(original).out):
        shutil.copy(library, folder)
    shutil.copy(original, folder / "original")
    here = shlex.quote(str(folder))
    script = folder / "addr2line"
    script.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={here} exec {here}/original "$@"\n')
    script.chmod(0o755)
    return script
