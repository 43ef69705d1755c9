"""Prints the tables of docs/reliability.md: python3 -m bench.damage [FORMAT...]"""

import argparse
import re
import tempfile
from pathlib import Path

from tests.support.programs import SHARED, TRACELATHE, Program
from tests.support.survival import FORMATS, WAYS, Format, Outcome, Subject

SEED = 1
PARTS = ("survival", "ours", "reference")
COMMANDS = ("report", "convert --to json -o -", "summary")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def survey(name: str, trace: Path, copies: int, program: list[object], command: str) -> None:
    """The tool counts the lines inside the damage too, and half of its copies have a bad header."""
    tool = Program((str(SHARED / "tools/damage"), "--output", "16"))
    done = tool.run(trace, SEED, copies, "--", *program, *command.split(), "{}", timeout=None)
    totals = re.search(r"(\d+) crash, (\d+) hang, (\d+) silent, (\S+) of lines", done.out)
    if not totals:
        raise SystemExit(done.err)
    row(name, command, *totals.groups())
    if program == [TRACELATHE] and done.status:
        print(done.out)


def share(lines: int, outcomes: list[Outcome]) -> str:
    return f"{lines / max(sum(each.outside for each in outcomes), 1):.2%}"


def survival(name: str, kind: Format, trace: Path, copies: int) -> None:
    subject = Subject(kind, trace)
    outcomes = [subject.damaged(seed) for seed in range(copies)]
    groups = [[each for each in outcomes if each.way == way] for way in WAYS]
    timed = (share(sum(o.timed for o in each), each) for each in groups)
    kept = (share(sum(o.kept for o in each), each) for each in groups)
    silent = (str(sum(o.is_silent for o in each)) for each in groups)
    row(name, *map(", ".join, (timed, kept, silent)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(FORMATS), help=", ".join(FORMATS))
    parser.add_argument("--copies", type=int, default=600)
    parser.add_argument("--only", choices=PARTS, help="all but survival need ../shared")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        traces = {name: FORMATS[name].copy(Path(folder)) for name in args.formats}
        if args.only in (None, "survival"):
            row("format", "events kept", "lines unchanged", "silent", f"each for {', '.join(WAYS)}")
            for name, trace in traces.items():
                survival(name, FORMATS[name], trace, args.copies)
        if args.only != "survival":
            row("format", "command", "crashes", "hangs", "silent", "lines")
        for name, trace in traces.items():
            for command in COMMANDS if args.only in (None, "ours") else ():
                survey(name, trace, args.copies, [TRACELATHE], command)
            if args.only in (None, "reference") and (command := FORMATS[name].reference):
                survey(name, trace, args.copies, [SHARED / "tools/reference"], command)


if __name__ == "__main__":
    main()
