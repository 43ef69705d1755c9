"""Runs scripts under a real kernel, through scripts/guest. A boot is dear, so tests share one."""

import platform
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

from .programs import ROOT, Result, decode

RUNNER = ROOT / "scripts/guest"


def run_guest(
    folder: Path,
    script: Path,
    *arguments: object,
    kernel: str = "6.1",
    cpus: int = 2,
    memory: int = 2048,
    timeout: int = 900,
    disk: Path | None = None,
    steady: bool = False,
) -> str:
    """Runs a bash script that must succeed, in `folder`, and returns its output."""
    if platform.machine() != "x86_64" or not all(map(shutil.which, ("qemu-system-x86_64", "apt"))):
        pytest.skip("needs QEMU and apt, on x86-64")
    options = [
        "-k",
        kernel,
        "-c",
        cpus,
        "-m",
        memory,
        "-t",
        timeout,
        *(["-d", disk] if disk else []),
    ]
    command = [RUNNER, *options, *["--steady"] * steady, folder, script, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    if b"apt offers no Debian kernel" in done.stderr:
        pytest.skip(decode(done.stderr).strip())
    assert done.returncode == 0, decode(done.stdout + done.stderr)
    return decode(done.stdout)


def run_cases(
    folder: Path, cases: Mapping[str, str], prelude: str = "", kernel: str = "6.1"
) -> dict[str, Result]:
    """Runs pieces of bash in one boot and in order, each in a subshell that knows `prelude`."""
    lines = [prelude]
    for number, case in enumerate(cases.values()):
        lines.append(f"(\n{case}\n) >/mnt/{number}.out 2>/mnt/{number}.err")
        lines.append(f"echo $? >/mnt/{number}.status")
    (folder / "cases").write_text("\n".join(lines) + "\n")
    run_guest(folder, folder / "cases", kernel=kernel)

    def result(number: int) -> Result:
        status, out, err = (
            decode((folder / f"{number}.{part}").read_bytes()) for part in ("status", "out", "err")
        )
        return Result(int(status), out, err)

    return {name: result(number) for number, name in enumerate(cases)}
