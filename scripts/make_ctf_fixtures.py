"""Stores the sessions that tests/fixtures/ctf/babeltrace.commands names, and Babeltrace's answers.

Usage: python3 -m scripts.make_ctf_fixtures FOLDER    (the one that holds the recordings)
"""

import json
import sys
from pathlib import Path

from tests.support import ctf_fixtures
from tests.support.compression import pack_archive, write_zst
from tests.support.programs import babeltrace


def main() -> None:
    program = babeltrace()
    if len(sys.argv) != 2 or not program:
        sys.exit(f"{__doc__}It needs babeltrace2 2.1.1.")
    commands = [*ctf_fixtures.commands(), ctf_fixtures.METADATA_COMMAND]
    words = {word.partition("/")[0] for command in commands for word in command.split()}
    names = (word for word in words if word.startswith("lttng-"))
    pack_archive(ctf_fixtures.SESSIONS, Path(sys.argv[1]), names)
    results = {command: ctf_fixtures.run(program, command) for command in commands}
    answers = {command: [result.out, result.err] for command, result in results.items()}
    write_zst(ctf_fixtures.ANSWERS, json.dumps(answers, indent=0).encode())


if __name__ == "__main__":
    main()
