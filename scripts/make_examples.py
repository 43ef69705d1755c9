"""Shrinks what scripts/record_planted recorded into examples/.

Usage: python3 -m scripts.make_examples FOLDER
"""

import sys
from pathlib import Path

from scripts.make_fixtures import Recipe, shrink
from tests.support.programs import ROOT


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    whole = Recipe(convert="--file-version 7 --compression zstd")
    for name in ("hog", "pipes"):
        (ROOT / f"examples/{name}.dat").write_bytes(shrink(Path(sys.argv[1]), name, whole))


if __name__ == "__main__":
    main()
