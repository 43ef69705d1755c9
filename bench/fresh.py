"""Counterparts of the standard traces that nothing was tuned on, recorded at first use."""

import subprocess
import tempfile
from pathlib import Path

from tests.support.guest import RUNNER
from tests.support.programs import ROOT

from .inputs import CACHE

FOLDER = CACHE / "fresh"
RECORDER = Path(__file__).with_name("record_fresh")
GUEST = ("--kernel", "6.12", "--memory", "4096")
CPUS = {"mixed.dat": 6, "graph.dat": 3, "tracepoints.perf": 6, "stacks.perf": 2, "lttng-user": 3}
DISK_BYTES = 512 << 20
# LTTng's kernel tracer needs modules that Debian does not ship built.
STAND_INS = {"lttng-kernel": "lttng-user"}


def _record(name: str, cpus: int) -> None:
    subprocess.run([ROOT / "scripts/packages", "install", "guest", "fresh"], check=True)
    with tempfile.NamedTemporaryFile() as disk, tempfile.TemporaryDirectory(dir=FOLDER) as out:
        disk.truncate(DISK_BYTES)
        command = [RUNNER, *GUEST, "--cpus", cpus, "--disk", disk.name, out, RECORDER, name]
        subprocess.run(list(map(str, command)), check=True)
        for path in Path(out).iterdir():
            path.rename(FOLDER / path.name)


def fresh_traces() -> Path:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, cpus in CPUS.items():
        if not (FOLDER / name).exists():
            _record(name, cpus)
    return FOLDER


def standard_trace(folder: Path, name: str) -> Path:
    return folder / (name if (folder / name).exists() else STAND_INS.get(name, name))
