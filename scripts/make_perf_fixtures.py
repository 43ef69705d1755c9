"""Stores the recordings that tests/fixtures/perf/perf-script.commands names, and perf's answers.

Usage: python3 -m scripts.make_perf_fixtures FOLDER    (the one that holds the recordings)
"""

import json
import sys
from pathlib import Path

from tests.support import perf_fixtures
from tests.support.compression import pack_archive, write_zst
from tests.support.programs import reference_perf


def main() -> None:
    perf = reference_perf()
    if len(sys.argv) != 2 or not perf:
        sys.exit(f"{__doc__}It needs perf 6.12.")
    commands = perf_fixtures.commands()
    names = {word for command in commands for word in command.split() if word.endswith(".perf")}
    pack_archive(perf_fixtures.RECORDINGS, Path(sys.argv[1]), names)
    answers = {command: perf_fixtures.run(perf, command) for command in commands}
    write_zst(perf_fixtures.ANSWERS, json.dumps(answers, indent=0).encode())


if __name__ == "__main__":
    main()
