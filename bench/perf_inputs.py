"""A longer perf.data."""

import struct
from pathlib import Path

from tests.support.perf_data import Bit, Kind

_SECTIONS = struct.Struct("<24x4Q16x32s")
_RECORD = struct.Struct("<I2xH")
_WORD = struct.Struct("<Q")
_SAMPLE_TYPE = 24


def tenfold_samples(source: Path, out: Path) -> None:
    """Repeats an uncompressed recording end to end, moving the time of each sample."""
    whole = source.read_bytes()
    attrs, _, start, size, features = _SECTIONS.unpack_from(whole)
    fields = _WORD.unpack_from(whole, attrs + _SAMPLE_TYPE)[0]
    time_at = _RECORD.size + 8 * (fields & (Bit.IDENTIFIER | Bit.IP | Bit.TID)).bit_count()
    repeated, times, at = bytearray(), {}, start
    while at < start + size:
        kind, length = _RECORD.unpack_from(whole, at)
        if kind == Kind.SAMPLE:
            times[len(repeated) + time_at] = _WORD.unpack_from(whole, at + time_at)[0]
        if kind in (Kind.SAMPLE, Kind.FINISHED_ROUND):
            repeated += whole[at : at + length]
        at += length
    period, added = max(times.values()) - min(times.values()) + 1, 9 * len(repeated)
    head, tail = bytearray(whole[:at]), bytearray(whole[at:])
    _WORD.pack_into(head, 48, size + added)
    for entry in range(0, 16 * int.from_bytes(features, "little").bit_count(), 16):
        _WORD.pack_into(tail, entry, _WORD.unpack_from(tail, entry)[0] + added)
    with out.open("wb") as file:
        file.write(head)
        for shift in range(period, 10 * period, period):
            for place, time in times.items():
                _WORD.pack_into(repeated, place, time + shift)
            file.write(repeated)
        file.write(tail)
