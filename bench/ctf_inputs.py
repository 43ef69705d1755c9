"""The traces and windows that are derived from an LTTng session."""

import json
import re
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

from tests.support.programs import tracelathe

# LTTng's packet context on a 64-bit little-endian machine: times, sizes and sequence number.
CONTEXT = struct.Struct("<5Q")
CONTEXT_AT = 32
# The one form of its large event header that holds a whole time.
EXTENDED_HEADER = re.compile(rb"(?=\xff\xff..\x00\x00(.{8}))", re.DOTALL)
# Adding a multiple of this leaves the other form, which has 32 bits, as it is.
WRAP = 1 << 32


def late_window(trace: str) -> list[str]:
    """From 98% to 99% of the trace, in a form that both tools read."""
    info = json.loads(tracelathe("info", "--format", "json", trace).out)
    first, length = info["first_ns"], info["last_ns"] - info["first_ns"]
    begin, end = (divmod(first + length * share // 100, 10**9) for share in (98, 99))
    return [f"--begin={begin[0]}.{begin[1]:09}", f"--end={end[0]}.{end[1]:09}"]


def _packets(stream: Path) -> Iterator[bytes]:
    data, start = stream.read_bytes(), 0
    while start < len(data):
        size = CONTEXT.unpack_from(data, start + CONTEXT_AT)[3] // 8
        yield data[start : start + size]
        start += size


def _moved(packet: bytes, cycles: int, packets: int) -> bytearray:
    begin, end, content, size, number = CONTEXT.unpack_from(packet, CONTEXT_AT)
    copy = bytearray(packet)
    CONTEXT.pack_into(
        copy, CONTEXT_AT, begin + cycles, end + cycles, content, size, number + packets
    )
    for header in EXTENDED_HEADER.finditer(packet):
        if begin <= (time := int.from_bytes(header[1], "little")) <= end:
            struct.pack_into("<Q", copy, header.start(1), time + cycles)
    return copy


def tenfold_session(source: Path, out: Path) -> None:
    """Repeats a kernel trace end to end, and leaves out the index."""
    metadata = next(source.rglob("metadata"))
    files = [path for path in metadata.parent.iterdir() if path.is_file() and path != metadata]
    streams = {path.name: list(_packets(path)) for path in files}
    last = max(CONTEXT.unpack_from(packets[-1], CONTEXT_AT)[1] for packets in streams.values())
    period = (last // WRAP + 1) * WRAP
    out.mkdir(exist_ok=True)
    shutil.copy(metadata, out)
    for name, packets in streams.items():
        with (out / name).open("wb") as file:
            for turn in range(10):
                file.writelines(_moved(p, turn * period, turn * len(packets)) for p in packets)
