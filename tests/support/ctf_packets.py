"""Writes traces that are laid out as LTTng's are, packet by packet."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .programs import Result, tracelathe

PROLOGUE = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
"""
BARE_TRACE = PROLOGUE + "trace { major = 1; minor = 8; byte_order = le; };\n"
LTTNG = 'tracer_name = "lttng-ust"; tracer_major = 2; tracer_minor = 13;'
MAGIC = 0xC1FC1FC1
HEAD = struct.Struct("<IIQ5QII")
EXTENDED = 31
TIME_BITS = 27
EVENT_SIZE = 8


def metadata(clock: str = "", environment: str = "", uuid: str = "") -> str:
    return f"""{PROLOGUE}
trace {{
    major = 1; minor = 8; byte_order = le; {uuid and f'uuid = "{uuid}";'}
    packet.header := struct {{ u32 magic; u32 stream_id; u64 stream_instance_id; }};
}};
env {{ {environment} }};
clock {{ name = ticks; {clock} }};
typealias integer {{ size = 64; map = clock.ticks.value; }} := time;
stream {{
    packet.context := struct {{
        time timestamp_begin, timestamp_end;
        u64 content_size, packet_size, packet_seq_num;
        u32 events_discarded, cpu_id;
    }};
    event.header := struct {{
        enum : integer {{ size = 5; }} {{ compact = 0 ... 30, extended = 31 }} id;
        variant <id> {{
            struct {{ integer {{ size = 27; map = clock.ticks.value; }} timestamp; }} compact;
            struct {{ u32 id; time timestamp; }} extended;
        }} v;
    }} align(8);
}};
event {{ name = tick; id = 0; fields := struct {{ u32 n; }}; }};
"""


@dataclass
class Packet:
    times: Sequence[int]  # of its events, each of which carries the low bits of its time as `n`
    number: int
    discarded: int = 0
    begin: int | None = None
    end: int | None = None

    def to_bytes(self, cpu: int) -> bytes:
        begin = self.times[0] if self.begin is None else self.begin
        end = self.times[-1] if self.end is None else self.end
        body, clock = b"", begin
        for time in self.times:
            if 0 <= time - clock < 1 << TIME_BITS:
                body += struct.pack("<I", time % (1 << TIME_BITS) << 5)
            else:
                body += struct.pack("<BIQ", EXTENDED, 0, time)
            body, clock = body + struct.pack("<I", time % (1 << 32)), time
        size = 8 * (HEAD.size + len(body))
        return (
            HEAD.pack(MAGIC, 0, cpu, begin, end, size, size, self.number, self.discarded, cpu)
            + body
        )


def packets_of(times: Sequence[int], size: int) -> list[Packet]:
    return [Packet(times[at : at + size], at // size) for at in range(0, len(times), size)]


def write_trace(folder: Path, streams: Iterable[Iterable[Packet]], text: str = metadata()) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(text)
    for cpu, packets in enumerate(streams):
        (folder / f"cpu{cpu}").write_bytes(b"".join(packet.to_bytes(cpu) for packet in packets))
    return folder


def write_bare(folder: Path, text: str, stream: bytes = b"") -> Path:
    (folder / "metadata").write_text(text)
    (folder / "stream").write_bytes(stream)
    return folder


def report_seconds(*args: object) -> Result:
    return tracelathe.run("report", "--clock-seconds", *args)


def times_in(result: Result) -> list[int]:
    """Of lines that start with seconds or with cycles."""
    return [int(line[1 : line.index("]")].replace(".", "")) for line in result.lines]
