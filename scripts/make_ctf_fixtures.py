"""Stores the sessions that tests/fixtures/ctf/babeltrace.commands names, and Babeltrace's answers.

Usage: python3 -m scripts.make_ctf_fixtures FOLDER    (the one that holds the recordings)
"""

import io
import json
import sys
import tarfile
from pathlib import Path

from tests.support import ctf_fixtures
from tests.support.compression import write_zst
from tests.support.programs import babeltrace


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return entry


def main() -> None:
    program = babeltrace()
    if len(sys.argv) != 2 or not program:
        sys.exit(f"{__doc__}It needs babeltrace2 2.1.1.")
    commands = [*ctf_fixtures.commands(), ctf_fixtures.METADATA_COMMAND]
    words = {word.partition("/")[0] for command in commands for word in command.split()}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in sorted(word for word in words if word.startswith("lttng-")):
            archive.add(Path(sys.argv[1], name), name, filter=anonymous)
    write_zst(ctf_fixtures.SESSIONS, packed.getvalue())
    results = {command: ctf_fixtures.run(program, command) for command in commands}
    answers = {command: [result.out, result.err] for command, result in results.items()}
    write_zst(ctf_fixtures.ANSWERS, json.dumps(answers, indent=0).encode())


if __name__ == "__main__":
    main()
