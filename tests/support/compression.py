"""The two algorithms of trace.dat. zstd goes through its program, so Python needs no package."""

import subprocess
import zlib
from pathlib import Path


def _zstd(raw: bytes, *flags: str) -> bytes:
    return subprocess.run(
        ["zstd", "-qc", *flags], input=raw, capture_output=True, check=True
    ).stdout


def compress(algorithm: str, raw: bytes) -> bytes:
    # trace-cmd writes frames with no checksum and no content size.
    return _zstd(raw, "--no-check") if algorithm == "zstd" else zlib.compress(raw)


def decompress(algorithm: str, raw: bytes) -> bytes:
    return _zstd(raw, "-d") if algorithm == "zstd" else zlib.decompress(raw)


def write_zst(path: Path, raw: bytes) -> None:
    path.write_bytes(_zstd(raw, "-19"))


def read_zst(path: Path) -> bytes:
    return _zstd(path.read_bytes(), "-d")
