"""The workload for recordings: tests/programs/markers.c."""

import os
import shutil
import subprocess
from pathlib import Path

from .programs import ROOT, TRACELATHE


def build_markers(folder: Path) -> None:
    """Puts it and tracelathe where a guest finds them."""
    source = ROOT / "tests/programs/markers.c"
    command = [os.environ.get("CC", "cc"), "-O2", "-pthread", str(source), "-o", "markers"]
    subprocess.run(command, cwd=folder, check=True)
    shutil.copy(TRACELATHE, folder / "tracelathe")
