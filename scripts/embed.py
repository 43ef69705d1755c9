"""Writes the C source that holds the files of the viewer's page.

Usage: embed.py OUTPUT.c FILE...
"""

import sys
from pathlib import Path

TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
BYTES_A_LINE = 32


def source(files: list[Path]) -> str:
    lines = ['#include "server/assets.h"']
    entries = []
    for number, file in enumerate(files):
        content = file.read_bytes()
        lines.append(f"static const unsigned char file{number}[] = {{")
        for start in range(0, len(content), BYTES_A_LINE):
            lines.append("".join(f"{byte}," for byte in content[start : start + BYTES_A_LINE]))
        lines.append("0 };")
        entries.append(
            f'{{ "{file.name}", "{TYPES[file.suffix]}", file{number}, {len(content)} }},'
        )
    return "\n".join([*lines, "const struct asset assets[] = {", *entries, "{ 0 } };", ""])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source([Path(name) for name in sys.argv[2:]]))
