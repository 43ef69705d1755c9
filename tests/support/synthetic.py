"""Builds a trace.dat from events, following the format's manual and sharing nothing with src/.

tick = EventFormat("demo", "tick", ["int n", "__data_loc char[] why"], '"%d", REC->n')
trace = Trace(version=7, compression="zstd", abi=BIG_32, comms={7: "worker"})
trace.cpu(0).add(5 * SECOND, tick(n=1, why="timer"), pid=7)
trace.instance("irqs", clock="mono").cpu(3).add(6 * SECOND, tick(n=2))
trace.options.append(options.offset(-1000))
path = trace.write(tmp_path / "trace.dat")
"""

from dataclasses import dataclass, field
from pathlib import Path

from .abi import LITTLE_64, Abi
from .container import Block, Buffer, Container, write_container
from .events import Event, EventFormat
from .kernel_events import FTRACE_FORMATS
from .options import Id, Option, text
from .ringbuffer import HEADER_EVENT, RingBuffer, header_page

MICROSECOND, MILLISECOND, SECOND = 10**3, 10**6, 10**9
_FIRST_FREE_ID = 100
_PRINTK_ESCAPES = str.maketrans({"\n": r"\n", "\t": r"\t", '"': r"\""})


class Cpu(RingBuffer):
    def __init__(self, trace: "Trace", page_size: int) -> None:
        super().__init__(trace.abi, page_size)
        self._trace = trace

    def add(self, time: int, event: Event, pid: int = 1, flags: int = 0, preempt: int = 0) -> None:
        self.add_payload(time, self._trace.payload(event, pid, flags, preempt))


@dataclass
class Instance:
    trace: "Trace"
    name: str
    clock: str
    page_size: int
    latency_text: str | None = None
    cpus: dict[int, Cpu] = field(default_factory=dict)

    def cpu(self, number: int) -> Cpu:
        if number not in self.cpus:
            self.cpus[number] = Cpu(self.trace, self.page_size)
        return self.cpus[number]

    def buffer(self) -> Buffer:
        latency = None if self.latency_text is None else self.latency_text.encode()
        buffer = Buffer(self.name, self.clock, self.page_size, text=latency)
        buffer.cpus.update({number: cpu.page_bytes() for number, cpu in self.cpus.items()})
        return buffer


@dataclass
class Trace:
    version: int = 7
    compression: str = "none"
    abi: Abi = LITTLE_64
    user_long_size: int | None = None  # the kernel's unless given
    page_size: int = 4096
    pages_per_chunk: int = 10
    cpu_count: int | None = None  # enough for the CPUs in use unless given
    clock: str = "local"
    comms: dict[int, str] = field(default_factory=lambda: {1: "init"})
    symbols: dict[int, str] = field(default_factory=dict)  # "name" or "name\t[module]"
    printk: dict[int, str] = field(default_factory=dict)
    options: list[Option] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.top = Instance(self, "", self.clock, self.page_size)
        self.instances = {"": self.top}
        self.blocks: list[Block] = []  # filled in by write()
        self._ids: dict[EventFormat, int] = {}
        for event_format in FTRACE_FORMATS:
            self.declare(event_format)

    def cpu(self, number: int) -> Cpu:
        return self.top.cpu(number)

    def instance(self, name: str, clock: str = "", page_size: int = 0) -> Instance:
        new = Instance(self, name, clock or self.clock, page_size or self.page_size)
        return self.instances.setdefault(name, new)

    def declare(self, event_format: EventFormat) -> int:
        """Puts a format in the file, in place of any other with its id, and returns the id."""
        if event_format not in self._ids:
            event_id = event_format.id or max([_FIRST_FREE_ID - 1, *self._ids.values()]) + 1
            if event_id in self._ids.values():
                self._ids = {known: i for known, i in self._ids.items() if i != event_id}
            self._ids[event_format] = event_id
        return self._ids[event_format]

    def payload(self, event: Event, pid: int = 1, flags: int = 0, preempt: int = 0) -> bytes:
        common = {
            "common_type": self.declare(event.format),
            "common_flags": flags,
            "common_preempt_count": preempt,
            "common_pid": pid,
        }
        return event.format.pack({**common, **event.values}, self.abi)

    def container(self) -> Container:
        """For tests that change a part before they write it with `write_container`."""
        formats: dict[str, list[bytes]] = {}
        for known, event_id in self._ids.items():
            formats.setdefault(known.system, []).append(known.text(event_id, self.abi))
        cpus = [cpu for instance in self.instances.values() for cpu in instance.cpus]
        # trace-cmd would take the start of a version 6 latency text for the clock's name.
        clock = [] if self.top.latency_text else [text(Id.TRACECLOCK, f"[{self.clock}]\n")]
        digits = 2 * self.abi.long_size
        return Container(
            version=self.version,
            compression=self.compression,
            abi=self.abi,
            user_long_size=self.user_long_size or self.abi.long_size,
            page_size=self.page_size,
            pages_per_chunk=self.pages_per_chunk,
            cpu_count=self.cpu_count or max(cpus, default=0) + 1,
            header_page=header_page(self.abi, self.page_size),
            header_event=HEADER_EVENT,
            formats=formats,
            kallsyms=_lines([f"{at:0{digits}x} T {name}" for at, name in self.symbols.items()]),
            printk=_lines(
                [f'{at:#x} : "{fmt.translate(_PRINTK_ESCAPES)}"' for at, fmt in self.printk.items()]
            ),
            cmdlines=_lines([f"{pid} {comm}" for pid, comm in self.comms.items()]),
            options=[*clock, *self.options],
            buffers=[instance.buffer() for instance in self.instances.values()],
        )

    def write(self, path: Path) -> Path:
        self.blocks = write_container(self.container(), path)
        return path


def _lines(lines: list[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()
