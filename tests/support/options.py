"""The options of a trace.dat: their ids, and the payloads of those with a structure."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from .abi import Abi


class Id(IntEnum):
    DONE = 0
    DATE = 1
    CPUSTAT = 2
    BUFFER = 3
    TRACECLOCK = 4
    UNAME = 5
    HOOK = 6
    OFFSET = 7
    CPUCOUNT = 8
    VERSION = 9
    PROCMAPS = 10
    TRACEID = 11
    TIME_SHIFT = 12
    GUEST = 13
    TSC2NSEC = 14
    STRINGS = 15
    HEADER_INFO = 16
    FTRACE_EVENTS = 17
    EVENT_FORMATS = 18
    KALLSYMS = 19
    PRINTK = 20
    CMDLINES = 21
    BUFFER_TEXT = 22
    LAST_BOOT_INFO = 24
    MODULES_FILE = 25


class Option(NamedTuple):
    id: int
    payload: bytes


class Sample(NamedTuple):
    """One measurement of a guest's clock against its host's."""

    time: int
    offset: int
    scaling: int = 1
    fraction: int = 0


def text(option_id: int, value: str) -> Option:
    return Option(option_id, value.encode() + b"\0")


def date(microseconds: int) -> Option:
    return text(Id.DATE, hex(microseconds))


def offset(nanoseconds: int) -> Option:
    return text(Id.OFFSET, str(nanoseconds))


def cpu_stat(cpu: int, *, overrun: int = 0, dropped: int = 0) -> Option:
    return text(
        Id.CPUSTAT,
        f"CPU: {cpu}\nentries: 0\noverrun: {overrun}\ncommit overrun: 0\nbytes: 0\n"
        f"oldest event ts: 1.000000\nnow ts: 2.000000\ndropped events: {dropped}\nread events: 0\n",
    )


def trace_id(abi: Abi, number: int) -> Option:
    return Option(Id.TRACEID, abi.u64(number))


def tsc2nsec(abi: Abi, mult: int, shift: int, unused_offset: int = 0) -> Option:
    return Option(Id.TSC2NSEC, abi.u32(mult) + abi.u32(shift) + abi.u64(unused_offset))


def guest(abi: Abi, name: str, guest_id: int, host_threads: Mapping[int, int]) -> Option:
    cpus = b"".join(abi.u32(cpu) + abi.u32(thread) for cpu, thread in host_threads.items())
    head = name.encode() + b"\0" + abi.u64(guest_id) + abi.u32(len(host_threads))
    return Option(Id.GUEST, head + cpus)


def time_shift(
    abi: Abi,
    host_id: int,
    cpus: Sequence[Sequence[Sample]],
    *,
    interpolate: bool = True,
    with_fractions: bool = True,
) -> Option:
    payload = abi.u64(host_id) + abi.u32(interpolate) + abi.u32(len(cpus))
    for samples in cpus:
        payload += abi.u32(len(samples))
        payload += b"".join(abi.u64(sample[column]) for column in range(3) for sample in samples)
    if with_fractions:
        payload += b"".join(abi.u64(sample.fraction) for samples in cpus for sample in samples)
    return Option(Id.TIME_SHIFT, payload)
