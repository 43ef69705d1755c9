"""The workload for recordings: tests/programs/markers.c."""

import os
import subprocess
from pathlib import Path

from .programs import ROOT


def build_markers(folder: Path) -> None:
    source = ROOT / "tests/programs/markers.c"
    command = [os.environ.get("CC", "cc"), "-O2", "-pthread", str(source), "-o", "markers"]
    subprocess.run(command, cwd=folder, check=True)
