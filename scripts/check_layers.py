"""Checks that a folder of src/ includes only itself and the layers below it.

Usage: check_layers.py [SRC_FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

# Lowest first. Folders of one layer may not include each other, and each format is a folder.
LAYERS = (
    ("base",),
    ("model",),
    ("tracepoint",),
    ("symbols",),
    ("formats",),
    ("engine",),
    ("output",),
    ("analysis",),
    ("sql", "index", "record"),
    ("api",),
    ("server",),
    ("cli",),
)
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(path: PurePath) -> tuple[str, ...]:
    return path.parent.parts[: 2 if path.parts[0] == "formats" else 1]


def objection(src: Path, source: PurePath, header: PurePath) -> str | None:
    if ".." in header.parts or (src / source.parent / header).exists():
        return "write the path from src/, as in base/error.h"
    if header.parts[0] not in HEIGHT:
        return None  # a system header, or one that the build generates
    ours, theirs = folder_of(source), folder_of(header)
    if ours == theirs or HEIGHT[theirs[0]] < HEIGHT[ours[0]]:
        return None
    return f"{'/'.join(theirs)} is not in a layer below {'/'.join(ours)}"


def violations(src: Path) -> Iterator[str]:
    for path in sorted(src.rglob("*.[ch]")):
        source = path.relative_to(src)
        if source.parts[0] not in HEIGHT:
            yield f"{path}: its folder has no layer; add it to {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            include = INCLUDE.match(line)
            if include and (reason := objection(src, source, PurePath(include[1]))):
                yield f"{path}:{number}: includes {include[1]}: {reason}"


def main() -> int:
    found = list(violations(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
