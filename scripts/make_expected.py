"""Stores what trace-cmd prints for each command in tests/fixtures/expected/*.commands.

Usage: python3 -m scripts.make_expected    (needs each release of trace-cmd that is named there)
"""

import json
import shlex
import sys

from tests.support import fixtures
from tests.support.compression import write_zst
from tests.support.programs import trace_cmds


def main() -> None:
    for name in ("3.3.1", "3.1.6", fixtures.DUMP_SET):
        version, _, verb = name.partition("-")
        if version not in trace_cmds():
            sys.exit(f"trace-cmd {version} is neither on PATH nor in ../shared/tools/reference")
        trace_cmd, folder = trace_cmds()[version], fixtures.unpacked_folder()
        answers = {
            command: trace_cmd(verb or "report", *shlex.split(command), cwd=folder).out
            for command in fixtures.commands(name)
        }
        write_zst(fixtures.answers_path(name), json.dumps(answers, indent=0).encode())


if __name__ == "__main__":
    main()
