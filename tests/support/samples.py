"""Writes a perf.data of one process, whose samples are where a test wants them."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from .binaries import Mapping

PID = 4194000
RELEASE = "6.1.0-test"
KERNEL_SPACE = 1 << 63
# The registers that perf records, and the place of the program counter among them.
REGISTERS = {"x86_64": (0xFF01FF, 8), "aarch64": ((1 << 33) - 1, 32)}

MMAP, COMM, SAMPLE = 1, 3, 9
IP, TID, CALLCHAIN, REGS_USER, STACK_USER = 1, 2, 1 << 5, 1 << 12, 1 << 13
EXCLUDE_CALLCHAIN_USER = 1 << 22
HAS_ID_SIZE = 1 << 15
BUILD_ID, HOSTNAME, OSRELEASE, ARCH = 2, 3, 4, 6


def _text(text: str) -> bytes:
    raw = text.encode()
    return raw + bytes(8 - len(raw) % 8)


def _record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _mode(address: int) -> tuple[int, int]:
    """A record's processor mode and process."""
    return (1, -1) if address >= KERNEL_SPACE else (2, PID)


def _mmap(mapping: Mapping) -> bytes:
    mode, pid = _mode(mapping.start)
    place = struct.pack(
        "<ii3Q", pid, pid, mapping.start, mapping.end - mapping.start, mapping.offset
    )
    return _record(MMAP, mode, place + _text(mapping.path))


def _build_id(mapping: Mapping) -> bytes:
    body = struct.pack("<i20sB3x", -1, mapping.build_id, len(mapping.build_id))
    path = mapping.path.replace("]_text", "]")
    return _record(0, _mode(mapping.start)[0] | HAS_ID_SIZE, body + _text(path))


def _write(
    path: Path, mappings: Sequence[Mapping], samples: bytes, fields: int, arch: str = "x86_64"
) -> Path:
    flags = EXCLUDE_CALLCHAIN_USER if fields & STACK_USER else 0
    attr = struct.pack(
        "<II5Q32xQI20x16x", 1, 112, 0, 1, fields, 0, flags, REGISTERS[arch][0], 16384
    )
    data = _record(COMM, 0, struct.pack("<ii", PID, PID) + _text("test"))
    data += b"".join(map(_mmap, mappings)) + samples
    features = {BUILD_ID: b"".join(_build_id(m) for m in mappings if m.build_id)}
    for feature, text in ((HOSTNAME, "host"), (OSRELEASE, RELEASE), (ARCH, arch)):
        features[feature] = struct.pack("<I", len(_text(text))) + _text(text)
    start = 104 + len(attr)
    present = sum(1 << feature for feature in features)
    out = struct.pack(
        "<8s6Q16xQ24x", b"PERFILE2", 104, len(attr), 104, len(attr), start, len(data), present
    )
    out += attr + data
    at = len(out) + 16 * len(features)
    for body in features.values():
        out += struct.pack("<QQ", at, len(body))
        at += len(body)
    path.write_bytes(out + b"".join(features.values()))
    return path


def write_addresses(path: Path, mappings: Sequence[Mapping], addresses: Iterable[int]) -> Path:
    samples = (_record(SAMPLE, _mode(a)[0], struct.pack("<Qii", a, PID, PID)) for a in addresses)
    return _write(path, mappings, b"".join(samples), IP | TID)


def write_stacks(
    path: Path,
    mappings: Sequence[Mapping],
    states: Iterable[tuple[Sequence[int], bytes]],
    arch: str = "x86_64",
) -> Path:
    """Each state is the registers and the top of the stack."""

    def sample(registers: Sequence[int], stack: bytes) -> bytes:
        body = struct.pack("<QiiQQ", registers[REGISTERS[arch][1]], PID, PID, 0, 2)
        body += struct.pack(f"<{len(registers) + 1}Q", *registers, len(stack))
        return _record(SAMPLE, 2, body + stack + struct.pack("<Q", len(stack)))

    samples = b"".join(sample(*state) for state in states)
    return _write(path, mappings, samples, IP | TID | CALLCHAIN | REGS_USER | STACK_USER, arch)
