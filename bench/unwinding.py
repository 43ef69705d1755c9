"""The input of the unwinding job: a recording of Python with its stacks, made at first use."""

import subprocess
from pathlib import Path

from tests.support.programs import SHARED
from tests.support.reference_perf import portable_addr2line

from .inputs import CACHE

FOLDER = CACHE / "unwinding"
GUEST = SHARED / "tools/run-in-guest"  # The benchmark never traces the machine that runs it.
RECORDER = Path(__file__).with_name("record_python")
SYMFS = ("--symfs", str(FOLDER / "symfs"))
ADDR2LINE = ("--addr2line", str(FOLDER / "tools/addr2line"))


def python_stacks() -> Path:
    trace = FOLDER / "perf.data"
    portable_addr2line(FOLDER / "tools")
    if not trace.exists():
        command = [GUEST, "-c", "1", FOLDER, RECORDER]
        subprocess.run(list(map(str, command)), cwd=FOLDER, check=True, capture_output=True)
    return trace
