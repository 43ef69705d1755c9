"""Command lines for the jobs that write a trace.dat. Both tools take the same ones."""

from .ctf_inputs import late_window
from .inputs import CACHE

_OUTPUT = ("-o", str(CACHE / "out.dat"))
TO_DAT6 = ("convert", "--file-version", "6", "--compression", "none", *_OUTPUT, "-i")
TO_ZSTD = ("convert", "--file-version", "7", "--compression", "zstd", *_OUTPUT, "-i")
SPLIT = ("split", *_OUTPUT, "-i")


def split_window(trace: str) -> list[str]:
    return [option.partition("=")[2] for option in late_window(trace)]
