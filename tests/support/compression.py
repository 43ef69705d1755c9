"""Compression and archives. zstd goes through its program, so Python needs no package."""

import atexit
import io
import shutil
import subprocess
import tarfile
import tempfile
import zlib
from collections.abc import Iterable
from functools import cache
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


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return entry


def pack_archive(path: Path, folder: Path, names: Iterable[str]) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in sorted(names):
            archive.add(folder / name, name, filter=_anonymous)
    write_zst(path, packed.getvalue())


@cache
def unpack_archive(path: Path) -> Path:
    """Into a folder that lasts as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="tracelathe-fixtures.")).resolve()
    atexit.register(shutil.rmtree, folder)
    subprocess.run(["tar", "-x", "-C", folder], input=read_zst(path), check=True)
    return folder
