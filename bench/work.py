"""Every command and output, and how each interface is asked for it."""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tests.support.programs import TRACELATHE
from tests.support.view_rows import finished
from tests.support.viewer import Viewer, viewing

from .inputs import CACHE
from .library import OURS, built
from .measure import Times, process_cpu, run_once
from .python import python_with_packages, run_program

OUT = CACHE / "out"


@dataclass(frozen=True)
class Work:
    command: str
    options: tuple[str, ...] = ()  # as the library takes them
    argument: str = ""  # the output, or the query
    remark: str = ""  # for the title, in place of the options

    def __str__(self) -> str:
        return f"{self.command} {self.remark or ' '.join(self.options)}".strip()

    def __call__(self, timer: "Timer") -> Times | None:
        """None if the interface lacks this work, or the trace lacks what it needs."""
        try:
            return timer(self)
        except subprocess.CalledProcessError as error:
            if error.returncode not in (1, 2, 4):
                raise
            return None
        finally:
            shutil.rmtree(OUT, ignore_errors=True)
            OUT.unlink(missing_ok=True)


Timer = Callable[[Work], Times | None]

STYLES = ("trace-cmd", "ftrace", "perf", "babeltrace")
TARGETS = ("dat", "dat6", "ctf", "ctf2", "perfetto", "parquet", "arrow", "json", "csv")
ANALYSES = (
    "summary",
    "latency",
    "why",
    "tasks",
    "irq",
    "syscalls",
    "block",
    "funcs",
    "mem",
    "hist",
)
IRQ_SPANS = ("start=irq_handler_entry", "stop=irq_handler_exit", "key=irq")
WORK = (
    *(Work("report", (f"style={style}",)) for style in STYLES),
    Work("report", ("cpu=1", "begin=50%")),
    Work("report", ("profile",)),
    Work("info"),
    Work("dump", ("validate",)),
    Work("check-events"),
    Work("iterate"),
    Work("tables", ("dictionaries", "flatten"), remark="of all events"),
    *(Work("convert", (f"to={target}",), str(OUT)) for target in TARGETS),
    Work("cut", ("begin=25%", "end=75%"), str(OUT), "half"),
    Work("cut", ("tid=0", "context"), str(OUT)),
    *(Work(name) for name in ANALYSES),
    Work("mem", ("leaks",)),
    Work("flame"),
    Work("spans", IRQ_SPANS, remark="of interrupts"),
    Work("diff", argument="tasks", remark="tasks"),
    Work("sql", argument="SELECT event, count(*) FROM events GROUP BY 1", remark="of all events"),
    Work("sql", argument="SELECT name, sum(duration_ns) FROM irqs GROUP BY 1", remark="of spans"),
    Work("view", remark="index"),
    Work("view", ("text=no such text",), "search", "search"),
    Work("view", ("cpu=1",), "filter", "filter"),
)
NOT_A_BATCH_COMMAND = ("iterate", "tables", "view")
NOT_IN_LIBRARY = ("dump", "check-events", "diff", "view")


def command_line(trace: Path, work: Work) -> list[str]:
    words = {
        "convert": (trace, "-o", work.argument),
        "cut": (trace, "-o", work.argument),
        "diff": (work.argument, trace, trace),
        "sql": (trace, work.argument),
    }.get(work.command, (trace,))
    flags = (f"--{option}" for option in work.options)
    return [str(TRACELATHE), work.command, *map(str, words), *flags]


def _by_command(trace: Path, work: Work) -> Times | None:
    if work.command in NOT_A_BATCH_COMMAND:
        return None
    return run_once(command_line(trace, work))


@cache
def _caller() -> str:
    return built("call_tracelathe", *OURS)


def _by_c(trace: Path, work: Work) -> Times | None:
    if work.command in NOT_IN_LIBRARY:
        return None
    return run_once([_caller(), work.command, work.argument, str(trace), *work.options])


def _by_python(trace: Path, work: Work) -> Times | None:
    if work.command in NOT_IN_LIBRARY:
        return None
    words = (work.command, work.argument, trace, *work.options)
    (line,) = run_program(python_with_packages(), "call_python.py", *words)
    return Times(*map(float, line.split()))


def _drain(viewer: Viewer, target: str) -> bool:
    """Keeping a gigabyte would time the client's memory."""
    buffer = bytearray(1 << 20)
    with closing(viewer.connect()) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        while response.readinto(buffer):
            pass
        return response.status == 200


def _ask(viewer: Viewer, work: Work) -> bool:
    query = {name: value or "1" for name, _, value in (o.partition("=") for o in work.options)}
    match work.command, work.argument:
        case "view", "filter":
            return bool(finished(viewer, "api/filter", **query))
        case "view", route:
            pass
        case "sql", text:
            route, query["query"] = "sql", text
        case "convert", _:
            route = "download"
        case "cut", _:
            route, query["to"] = "download", "cut"
        case name, _:
            route, query["name"] = "analysis", name
    reply = viewer.request(f"api/{route}", **query)
    if route == "download" and reply.status == 200:
        return _drain(viewer, viewer.target("api/file", ticket=reply.json["ticket"]))
    return reply.status == 200


@contextmanager
def _by_http(trace: Path) -> Iterator[Timer]:
    """One server answers all, as it does for a user."""
    start = time.perf_counter()
    with viewing(trace, "-q") as viewer:
        finished(viewer)
        index = Times(process_cpu(viewer.process.pid), time.perf_counter() - start)

        def timer(work: Work) -> Times | None:
            if work.command == "view" and not work.argument:
                return index
            before = Times(process_cpu(viewer.process.pid), time.perf_counter())
            if not _ask(viewer, work):
                return None
            return Times(process_cpu(viewer.process.pid), time.perf_counter()).less(before)

        yield timer


@contextmanager
def _by_process(timer: Callable[[Path, Work], Times | None], trace: Path) -> Iterator[Timer]:
    yield partial(timer, trace)


INTERFACES: dict[str, Callable[[Path], AbstractContextManager[Timer]]] = {
    "command": partial(_by_process, _by_command),
    "C": partial(_by_process, _by_c),
    "Python": partial(_by_process, _by_python),
    "HTTP": _by_http,
}
