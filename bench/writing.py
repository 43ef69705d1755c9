"""Command lines for the jobs that write a trace."""

from .ctf_inputs import late_window
from .inputs import CACHE

# Both tools take these.
_OUTPUT = ("-o", str(CACHE / "out.dat"))
TO_DAT6 = ("convert", "--file-version", "6", "--compression", "none", *_OUTPUT, "-i")
TO_ZSTD = ("convert", "--file-version", "7", "--compression", "zstd", *_OUTPUT, "-i")
SPLIT = ("split", *_OUTPUT, "-i")

TO_CTF = ("convert", "--overwrite", "-o", str(CACHE / "out.ctf"))
TO_PERFETTO = ("convert", "-o", str(CACHE / "out.pftrace"))
# Neither peer replaces an earlier output, so a shell removes it. The folder is its $0.
_THEIR_FOLDER = str(CACHE / "reference.ctf")
PERF_TO_CTF = ("sh", "-c", 'rm -rf "$0"; perf data convert -f --to-ctf "$0" -i "$1"', _THEIR_FOLDER)
BABELTRACE_TO_CTF = ("sh", "-c", 'rm -rf "$0"; babeltrace2 "$1" -o ctf -w "$0"', _THEIR_FOLDER)


def split_window(trace: str) -> list[str]:
    return [option.partition("=")[2] for option in late_window(trace)]
