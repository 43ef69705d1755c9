"""Writes a perf.data of one process, whose samples are where a test wants them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from .binaries import Mapping
from .perf_data import EXCLUDE_CALLCHAIN_USER, SAMPLE_ID_ALL, USUAL, Attr, Bit, Recording, mode_of

PID = 4194000
RELEASE = Recording.release
# The registers that perf records, and the place of the program counter among them.
REGISTERS = {"x86_64": (0xFF01FF, 8), "aarch64": ((1 << 33) - 1, 32)}
ABI_64 = 2


def _write(path: Path, r: Recording, mappings: Sequence[Mapping], samples: Iterable[bytes]) -> Path:
    data = r.comm(1, "test", PID)
    for m in mappings:
        data += r.mmap(1, m.path, range(m.start, m.end), m.offset, PID)
        if m.build_id:
            r.add_build_id(m.path.replace("]_text", "]"), m.build_id, mode_of(m.start))
    return r.write(path, data + b"".join(samples))


def write_addresses(path: Path, mappings: Sequence[Mapping], addresses: Iterable[int]) -> Path:
    r = Recording()
    return _write(path, r, mappings, (r.sample(2, address, pid=PID) for address in addresses))


def write_stacks(
    path: Path,
    mappings: Sequence[Mapping],
    states: Iterable[tuple[Sequence[int], bytes]],
    arch: str = "x86_64",
) -> Path:
    """Each state is the registers and the top of the stack."""
    mask, counter = REGISTERS[arch]
    fields = USUAL | Bit.CALLCHAIN | Bit.REGS_USER | Bit.STACK_USER
    attr = Attr(fields=fields, flags=(SAMPLE_ID_ALL, EXCLUDE_CALLCHAIN_USER), registers=mask)
    r = Recording([attr], arch=arch)

    def sample(registers: Sequence[int], stack: bytes) -> bytes:
        sized = r.words(len(stack)) + stack + r.words(len(stack))
        values = [ABI_64, *registers]
        return r.sample(2, registers[counter], pid=PID, regs_user=values, stack_user=sized)

    return _write(path, r, mappings, (sample(*state) for state in states))
