"""Runs the fuzz targets. Their inputs and findings stay in the folder fuzz/ of the build."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.programs import TRACELATHE

from .targets import TARGETS, Target

FOLDER = TRACELATHE.parent / "fuzz"
SEPARATOR = b"\n@next@\n"
LIMITS = ("-timeout=20", "-malloc_limit_mb=512", "-rss_limit_mb=3072")
# The entropic schedule would take most of the time, with as many features as a command has.
SEARCH = ("-entropic=0", "-len_control=0")


def plant(target: Target, corpus: Path) -> None:
    """Gives the seeds to the commands in turn, and to several if seeds are few."""
    inputs = sorted({SEPARATOR.join(pieces) for pieces in target.seeds()})
    corpus.mkdir(parents=True)
    for turn in range(max(len(inputs), 4 * len(target.commands))):
        choice = bytes([turn % len(target.commands)]) if target.commands else b""
        raw = choice + inputs[turn % len(inputs)]
        (corpus / hashlib.sha1(raw).hexdigest()).write_bytes(raw)


def fuzz(name: str, arguments: list[str]) -> bool:
    target, log = TARGETS[name], FOLDER / f"{name}.log"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, log.open("wb") as out:
        settings = {
            "FUZZ_SLOTS": "\n".join(target.lay_out(Path(scratch))),
            "FUZZ_COMMANDS": "\n".join(target.commands).replace(" ", "\t"),
            "HOME": scratch,
            "DEBUGINFOD_URLS": "",
        }
        command = [
            str(FOLDER / "build/tests/fuzz" / target.program),
            *LIMITS,
            f"-max_len={target.longest}",
            f"-artifact_prefix={FOLDER}/{name}-",
            "-close_fd_mask=3",
            *arguments,
        ]
        status = subprocess.call(command, cwd=scratch, env=os.environ | settings, stderr=out)
    text = log.read_text(errors="replace")
    last = re.findall(r"^(?:#\d+\sDONE|SUMMARY|Executed).*", text, re.MULTILINE)[-1:]
    print(f"{name}: {f'FAILED, see {log}' if status else 'clean'}", *last, flush=True)
    return not status


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}")
    parser.add_argument(
        "--seconds", type=int, default=600, help="for each (600); 0: only its seeds"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run this one input")
    args = parser.parse_args()
    names = args.names or list(TARGETS)
    if unknown := set(names) - TARGETS.keys():
        parser.error(f"no such target: {', '.join(unknown)}")
    for name in names:
        if not (FOLDER / "corpus" / name).exists():
            plant(TARGETS[name], FOLDER / "corpus" / name)

    def run(name: str) -> bool:
        end = f"-max_total_time={args.seconds}" if args.seconds else "-runs=0"
        search = [*SEARCH, end, str(FOLDER / "corpus" / name)]
        return fuzz(name, [str(args.replay.resolve())] if args.replay else search)

    with ThreadPoolExecutor(args.jobs) as pool:
        return 0 if all(list(pool.map(run, names))) else 1


if __name__ == "__main__":
    sys.exit(main())
