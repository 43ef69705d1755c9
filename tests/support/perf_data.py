"""Writes perf.data files, after the kernel's perf_event.h and perf's description of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from pathlib import Path

from .abi import LITTLE_64, Abi, padded
from .compression import compress
from .container import MAGIC
from .events import EventFormat
from .ringbuffer import HEADER_EVENT, header_page

Bit = IntFlag(
    "Bit",
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
    "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
    "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT",
)
SAMPLE_ORDER = (
    "IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW BRANCH_STACK REGS_USER "
    "STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION REGS_INTR PHYS_ADDR CGROUP "
    "DATA_PAGE_SIZE CODE_PAGE_SIZE AUX"
)
TRAILER_ORDER = "TID TIME ID STREAM_ID CPU IDENTIFIER"
USUAL = Bit.IP | Bit.TID | Bit.TIME | Bit.CPU | Bit.PERIOD | Bit.IDENTIFIER


class Kind(IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    THROTTLE = 5
    FORK = 7
    SAMPLE = 9
    DEFERRED_CALLCHAIN = 22
    ATTR = 64
    TRACING_DATA = 66
    FINISHED_ROUND = 68
    AUXTRACE = 71
    THREAD_MAP = 73
    CPU_MAP = 74
    STAT = 76
    STAT_ROUND = 77
    FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83


class Feature(IntEnum):
    TRACING_DATA = 1
    BUILD_ID = 2
    HOSTNAME = 3
    OSRELEASE = 4
    ARCH = 6
    EVENT_DESC = 12
    GROUP_DESC = 17
    STAT = 19
    DIR_FORMAT = 24
    COMPRESSED = 27
    CLOCK_DATA = 29


KERNEL_MODE, USER_MODE = 1, 2
KERNEL_SPACE = 1 << 63
IN_KERNEL, IN_USER, USER_DEFERRED = -128, -512, -640
SAMPLE_ID_ALL, EXCLUDE_CALLCHAIN_USER, USE_CLOCKID, DEFER_CALLCHAIN = 18, 22, 25, 38
SOFTWARE, TRACEPOINT = 1, 2
HEADER_SIZE = 104
_HAS_ID_SIZE = 1 << 15
Member = int | bytes | Sequence[int]


def mode_of(address: int) -> int:
    return KERNEL_MODE if address >= KERNEL_SPACE else USER_MODE


def text(string: str) -> bytes:
    return padded(string.encode() + b"\0", 8)


@dataclass
class Attr:
    name: str = "cpu-clock"
    fields: Bit = USUAL
    id: int = 1
    size: int = 128
    flags: Sequence[int] = (SAMPLE_ID_ALL,)
    read_format: int = 0
    registers: int = 0
    clock: int = 0
    format: EventFormat | None = None
    config: int = 0
    branch_type: int = 0

    def pack(self, abi: Abi) -> bytes:
        flags = sum(1 << (63 - bit if abi.order == "big" else bit) for bit in self.flags)
        kind, config = (TRACEPOINT, self.id) if self.format else (SOFTWARE, self.config)
        words = (config, 1000, self.fields, self.read_format, flags, 0, 0, 0)
        raw = abi.u32(kind) + abi.u32(self.size) + b"".join(map(abi.u64, words))
        raw += abi.u64(self.branch_type) + abi.u64(self.registers)
        raw += abi.u32(16384) + abi.u32(self.clock) + abi.u64(self.registers)
        return raw.ljust(self.size, b"\0")[: self.size]


@dataclass
class Recording:
    """Its methods return records; a test puts them in order and gives them to a `write` method."""

    attrs: Sequence[Attr] = field(default_factory=lambda: [Attr()])
    abi: Abi = LITTLE_64
    host: str = "host"
    release: str = "6.1.0-test"
    arch: str = "x86_64"
    features: dict[Feature, bytes] = field(default_factory=dict)

    def record(self, kind: int, body: bytes = b"", misc: int = 0) -> bytes:
        return self.abi.u32(kind) + self.abi.u16(misc) + self.abi.u16(8 + len(body)) + body

    def words(self, *values: int) -> bytes:
        return b"".join(map(self.abi.u64, values))

    def halves(self, *values: int) -> bytes:
        return b"".join(map(self.abi.u32, values))

    def _members(self, attr: Attr, order: str, given: Mapping[str, Member]) -> bytes:
        """Numbers take a word, sequences a word each, and bytes go in as they are."""
        pid, cpu = given.get("pid", 7), given.get("cpu", 0)
        values: dict[str, Member] = {"identifier": attr.id, "id": attr.id, "period": 1, **given}
        values["tid"] = b"".join(
            self.halves(n) for n in (pid, given.get("tid", pid)) if isinstance(n, int)
        )
        values["cpu"] = self.halves(cpu, 0) if isinstance(cpu, int) else cpu
        parts = (values.get(name.lower(), 0) for name in order.split() if Bit[name] & attr.fields)
        return b"".join(
            part
            if isinstance(part, bytes)
            else self.words(*([part] if isinstance(part, int) else part))
            for part in parts
        )

    def sample(self, time: int, ip: int = 0x1000, attr: int = 0, **members: Member) -> bytes:
        body = self._members(self.attrs[attr], SAMPLE_ORDER, {"time": time, "ip": ip, **members})
        return self.record(Kind.SAMPLE, body, mode_of(ip))

    def raw(self, payload: bytes) -> bytes:
        payload += bytes(-(len(payload) + 4) % 8)
        return self.halves(len(payload)) + payload

    def side(self, kind: int, time: int, body: bytes, misc: int = 0, **members: int) -> bytes:
        attr = self.attrs[0]
        order = TRAILER_ORDER if SAMPLE_ID_ALL in attr.flags else ""
        return self.record(kind, body + self._members(attr, order, {"time": time, **members}), misc)

    def comm(self, time: int, name: str, pid: int = 7) -> bytes:
        return self.side(Kind.COMM, time, self.halves(pid, pid) + text(name), pid=pid)

    def fork(self, time: int, parent: int, pid: int, tid: int) -> bytes:
        body = self.halves(pid, parent, tid, parent) + self.words(time)
        return self.side(Kind.FORK, time, body, pid=parent)

    def mmap(self, time: int, path: str, place: range, offset: int = 0, pid: int = 7) -> bytes:
        pid = -1 if mode_of(place.start) == KERNEL_MODE else pid
        body = self.halves(pid, pid) + self.words(place.start, place.stop - place.start, offset)
        return self.side(Kind.MMAP, time, body + text(path), mode_of(place.start), pid=pid)

    def end_of_round(self) -> bytes:
        return self.record(Kind.FINISHED_ROUND)

    def add_build_id(self, path: str, build_id: bytes, mode: int) -> None:
        body = self.halves(-1) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0])
        entry = self.record(0, body + text(path), mode | _HAS_ID_SIZE)
        self.features[Feature.BUILD_ID] = self.features.get(Feature.BUILD_ID, b"") + entry

    def add_group(self, leader: int, size: int) -> None:
        group = self._string("{anon_group}") + self.halves(leader, size)
        self.features[Feature.GROUP_DESC] = self.halves(1) + group

    def compressed(self, data: bytes, kind: Kind, piece: int = 1000) -> bytes:
        """One zstd stream, cut into records wherever `piece` bytes are full."""
        self.features[Feature.COMPRESSED] = self.halves(0, 1, 1, 1, 1 << 20)
        packed = compress("zstd", data)
        pieces = [packed[at : at + piece] for at in range(0, len(packed), piece)]
        if kind == Kind.COMPRESSED2:
            pieces = [self.words(len(each)) + padded(each, 8) for each in pieces]
        return b"".join(self.record(kind, each) for each in pieces)

    def _string(self, string: str) -> bytes:
        return self.halves(len(text(string))) + text(string)

    def _tracing_data(self) -> bytes:
        def sized(raw: bytes) -> bytes:
            return self.words(len(raw)) + raw

        formats = [(attr.format, attr.id) for attr in self.attrs if attr.format]
        out = MAGIC + b"0.6\0" + bytes([self.abi.order == "big", self.abi.long_size])
        out += self.halves(4096) + b"header_page\0" + sized(header_page(self.abi, 4096))
        out += b"header_event\0" + sized(HEADER_EVENT) + self.halves(0, len(formats))
        for event, number in formats:
            out += (
                event.system.encode() + b"\0" + self.halves(1) + sized(event.text(number, self.abi))
            )
        return padded(out + self.halves(0, 0) + sized(b""), 8) if formats else b""

    def _all_features(self) -> dict[Feature, bytes]:
        names = self.halves(len(self.attrs), self.attrs[0].size)
        for attr in self.attrs:
            names += (
                attr.pack(self.abi) + self.halves(1) + self._string(attr.name) + self.words(attr.id)
            )
        features = {
            Feature.TRACING_DATA: self._tracing_data(),
            Feature.HOSTNAME: self._string(self.host),
            Feature.OSRELEASE: self._string(self.release),
            Feature.ARCH: self._string(self.arch),
            Feature.EVENT_DESC: names,
            **self.features,
        }
        return {feature: body for feature, body in sorted(features.items()) if body}

    def _magic(self) -> bytes:
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    def data_offset(self) -> int:
        return HEADER_SIZE + sum(8 + attr.size + 16 for attr in self.attrs)

    def write(self, path: Path, data: bytes, *, finished: bool = True) -> Path:
        """The file form. An unfinished one is as a killed recorder leaves it."""
        ids = self.words(*(attr.id for attr in self.attrs))
        table = b"".join(
            attr.pack(self.abi) + self.words(HEADER_SIZE + 8 * index, 8)
            for index, attr in enumerate(self.attrs)
        )
        features = self._all_features()
        out = self._magic() + self.words(HEADER_SIZE, self.attrs[0].size + 16)
        out += self.words(HEADER_SIZE + len(ids), len(table))
        out += self.words(self.data_offset(), len(data) if finished else 0, 0, 0)
        out += self.abi.long(sum(1 << feature for feature in features)).ljust(32, b"\0")
        out += ids + table + data
        if finished:
            at = len(out) + 16 * len(features)
            for body in features.values():
                out += self.words(at, len(body))
                at += len(body)
            out += b"".join(features.values())
        path.write_bytes(out)
        return path

    def write_pipe(self, path: Path, data: bytes) -> Path:
        out = self._magic() + self.words(16)
        for attr in self.attrs:
            out += self.record(Kind.ATTR, attr.pack(self.abi) + self.words(attr.id))
        features = self._all_features()
        tracing = features.pop(Feature.TRACING_DATA, b"")
        for feature, body in features.items():
            out += self.record(Kind.FEATURE, self.words(feature) + padded(body, 8))
        if tracing:
            out += self.record(Kind.TRACING_DATA, self.halves(len(tracing), 0)) + tracing
        path.write_bytes(out + data)
        return path

    def write_folder(self, path: Path, first: bytes, others: Sequence[bytes]) -> Path:
        self.features[Feature.DIR_FORMAT] = self.words(1)
        path.mkdir()
        self.write(path / "data", first)
        for number, data in enumerate(others):
            (path / f"data.{number}").write_bytes(data)
        return path
