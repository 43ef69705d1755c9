"""Run inside the test guest: plays scenes of hosts and agents, and keeps what came of them.

Usage: scenes.py TRACELATHE SCENE...

Each scene leaves its traces and an outcome.json in a folder of its name. Apart from the nested
scenes, host and agent share this kernel: the agent has the top instance, and the host its own.
"""

import ctypes
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import wire

PROGRAMS = {"ours": sys.argv[1], "stock": "trace-cmd"}
TRACING = Path("/sys/kernel/tracing")
EVENT = "-e sched_process_exec"
MARKS = 40
PORTS = count(900)
Outcome = dict[str, Any]
Process = subprocess.Popen[str]


def spawn(program: str, words: str, *more: str, **settings: Any) -> Process:
    command = [PROGRAMS.get(program, program), *words.split(), *more]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | settings
    return subprocess.Popen(command, text=True, errors="replace", **pipes)


def ended(process: Process) -> Outcome:
    out, err = process.communicate(timeout=wire.HANG_SECONDS)
    return {"status": process.returncode, "out": out, "err": err}


def read_up_to(process: Process, word: str) -> None:
    assert process.stdout
    said = []
    while not said or word not in said[-1]:
        said.append(process.stdout.readline())
        assert said[-1], (said, ended(process))


@contextmanager
def agent(program: str, words: str) -> Iterator[tuple[Process, int]]:
    port = next(PORTS)
    if program == "stock":
        process = spawn("stdbuf", f"-oL trace-cmd agent -p {port} {words}", stderr=None)
        if "-N" in words:
            while f":{port:04X} " not in Path("/proc/net/tcp").read_text():
                time.sleep(0.05)
        else:
            read_up_to(process, "listening")
    else:
        process = spawn(program, f"agent -p {port} {words}", stderr=None)
        read_up_to(process, "listening")
    try:
        yield process, port
    finally:
        process.terminate()
        process.wait()


def record(program: str, words: str) -> Process:
    """Returns once the workload has started. It lasts until ended()."""
    process = spawn(program, f"record {words}", "sh", "-c", "echo started; read x; true")
    read_up_to(process, "started")
    return process


def state() -> list[str]:
    files = ("set_event", "current_tracer", "tracing_on", "trace_clock", "trace_options")
    instances = [path.name for path in (TRACING / "instances").iterdir()]
    return [(TRACING / file).read_text() for file in files] + instances


def mark(instance: str, text: str) -> None:
    (TRACING / instance / "trace_marker").write_text(text)


def set_drift(ppm: int) -> None:
    """Of tai against mono_raw. A struct timex has `modes` first, and `freq` at byte 16."""
    timex = ctypes.create_string_buffer(struct.pack("i4xqq", 2, 0, ppm << 16), 256)
    assert ctypes.CDLL(None).adjtimex(timex) >= 0


def read_both_clocks() -> tuple[int, int]:
    clocks = (time.CLOCK_MONOTONIC_RAW, time.CLOCK_TAI, time.CLOCK_MONOTONIC_RAW)
    readings = ([*map(time.clock_gettime_ns, clocks)] for _ in range(300))
    before, tai, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return (before + after) // 2, tai


def drift(host: str, guest: str, transport: str, *more: str) -> Outcome:
    """The host's clock is decades ahead of the guest's, and gains half a millisecond a second."""
    set_drift(500)
    first = read_both_clocks()
    allowed = "-N 127.0.0.1" if transport == "tcp" else "--cid 1" if guest == "ours" else ""
    with agent(guest, allowed) as (_, port):
        address = f"127.0.0.1:{port}" if transport == "tcp" else f"g@1:{port}"
        words = f"-B host -C tai {EVENT} -A {address} -C mono_raw {EVENT}"
        process = record(host, " ".join((*more, words)))
        # trace-cmd's agent starts tracing some time after it has let the host go on.
        while not (TRACING / "tracing_on").read_text().startswith("1"):
            time.sleep(0.05)
        for number in range(MARKS):
            for instance in ("instances/host", ""):
                mark(instance, f"mark {number}")
                time.sleep(0.03)
        outcome = ended(process)
    return outcome | {"clocks": [first, read_both_clocks()]}


def several() -> Outcome:
    """Two guests, of which one is a mock, and all that the host's file says about its clock."""
    with agent("ours", "-N 127.0.0.1") as (_, port), Mock(real_head(port)) as mock:
        words = f"record -o run.dat --date --compression zstd -B host -C mono {EVENT}"
        words += f" -A localhost:{port} {EVENT} -A 127.0.0.1:{mock.port} --name other {EVENT}"
        process = spawn("ours", words, "sh", "-c", "exec /bin/sleep 0")
        mock.begin()
        mock.end()
        return ended(process)


def flood(count: int) -> None:
    with (TRACING / "trace_marker").open("wb", buffering=0) as marker:
        for number in range(count):
            marker.write(b"mark %d %s" % (number, b"x" * 900))


def bulk(transport: str, buffer_kb: str) -> Outcome:
    """Only the guest is traced. With a small buffer it loses events while its agent is stopped."""
    with agent("ours", "--cid 1" if transport == "vsock" else "-N 127.0.0.1") as (guest, port):
        address = "@1" if transport == "vsock" else "127.0.0.1"
        host = record("ours", f"-A {address}:{port} -e sched_kthread_stop -b {buffer_kb}")
        flood(100)
        guest.send_signal(signal.SIGSTOP)
        flood(1000)
        guest.send_signal(signal.SIGCONT)
        return ended(host)


def begin(port: int) -> tuple[wire.Peer, list[int], bytes]:
    peer = wire.connect(port).send(wire.request(f"{EVENT} -C boot -O stacktrace -o /tmp/written"))
    return peer, peer.expect(wire.RESPONSE).ports, peer.head()


def finish(peer: wire.Peer, ports: list[int]) -> bool:
    cpus = [wire.connect(port) for port in ports]
    peer.send(wire.message(wire.CLOSE)).expect(wire.CLOSED)
    peer.last_words()
    return all(len(cpu.reader.read()) % 4096 == 0 for cpu in cpus)


def real_head(port: int) -> bytes:
    peer, ports, head = begin(port)
    finish(peer, ports)
    return head


def bad_requests() -> Outcome:
    whole = wire.request(EVENT)
    requests = {
        "http": b"GET / HTTP/1.1\r\n",
        "tiny": struct.pack(">III", 4, wire.REQUEST, 0),
        "fixed part": struct.pack(">III", 12, wire.REQUEST, 2**32 - 1),
        "type": wire.message(99),
        "count": whole.replace(b"\0\0\0\2-e", b"\xff\xff\xff\xff-e"),
        "silence": b"",
        "half": whole[:20],
    }
    for name, words in {
        "command": f"{EVENT} touch /tmp/written",
        "command after --": f"{EVENT} -- touch /tmp/written",
        "user": f"{EVENT} --user root",
        "instance": f"-B extra {EVENT}",
        "instance as path": f"-B ../../../../tmp/written {EVENT}",
        "event as path": "-e ../../../../tmp/written",
        "option as path": f"{EVENT} -O ../tracing_on",
        "unknown event": "-e no_such_event",
    }.items():
        requests[name] = wire.request(words)
    before = state()
    with agent("ours", "-N 127.0.0.1 --timeout 2") as (_, port):
        reasons = {
            name: wire.connect(port).send(raw).last_words() for name, raw in requests.items()
        }
        return {
            "reasons": reasons,
            "restored": state() == before,
            "serves": real_head(port).startswith(b"\x17\x08Dtracing"),
            "wrote": Path("/tmp/written").exists(),
        }


def flood_until_closed(peer: wire.Peer) -> None:
    with suppress(OSError):
        while not select.select([peer.socket], [], [], 0.2)[0]:
            flood(1000)


def broken_off() -> Outcome:
    """Whether the state was changed, and then restored, when the host misbehaves at each stage."""
    before, outcome = state(), {}
    held: list[wire.Peer] = []

    def check(name: str, peer: wire.Peer, misbehave: Callable[[], object]) -> None:
        changed = state() != before
        misbehave()
        peer.last_words()
        outcome[name] = changed and state() == before

    def leave() -> None:
        peer.socket.shutdown(socket.SHUT_WR)

    def babble() -> None:
        peer.send(wire.message(77))

    with agent("ours", "-N 127.0.0.1") as (process, port):
        peer = wire.connect(port).send(wire.request(EVENT, b"ptp\0"))
        sync = wire.connect(peer.expect(wire.RESPONSE).sync_port)
        check("nonsense in sync", peer, lambda: sync.send(wire.message(wire.SYNC)))
        peer = begin(port)[0]
        check("gone before the events", peer, leave)
        for name, misbehave in {
            "gone while recording": leave,
            "nonsense while recording": babble,
            "SIGTERM": process.terminate,
        }.items():
            peer, ports, _ = begin(port)
            held += map(wire.connect, ports)
            check(name, peer, misbehave)
        outcome["exit status"] = process.wait() == 0
    with agent("ours", "-N 127.0.0.1 --timeout 1") as (_, port):
        peer, ports, _ = begin(port)
        held += map(wire.connect, ports)
        check("takes no events", peer, lambda: flood_until_closed(peer))
    return outcome


def earlier_trace() -> Outcome:
    """Of two recordings only the first finds events, since the agent drops those that it caused."""
    folder = Path("/tmp/earlier")
    folder.mkdir()
    (TRACING / "trace").write_text("")
    mark("", "unread")
    os.environ["TMPDIR"] = str(folder)
    with agent("ours", "-N 127.0.0.1") as (_, port):
        del os.environ["TMPDIR"]
        peer = begin(port)[0]
        mark("", "abandoned")
        peer.socket.shutdown(socket.SHUT_WR)
        peer.last_words()
        real_head(port)
    saved = ended(spawn("ours", f"report {folder}/trace.dat.displaced"))["out"]
    return {"saved": "unread" in saved, "once": len(list(folder.iterdir())) == 1}


def strangers() -> Outcome:
    """127.0.0.2 is as much this machine as 127.0.0.1, but is not the address that was allowed."""
    with agent("ours", "-N 127.0.0.1") as (_, port):
        outcome: Outcome = {"control": wire.connect(port, "127.0.0.2").receive() is None}
        peer = wire.connect(port).send(wire.request(EVENT, b"ptp\0"))
        sync_port = peer.expect(wire.RESPONSE).sync_port
        outcome["sync"] = wire.connect(sync_port, "127.0.0.2").receive() is None
        peer.close()
        peer, ports, _ = begin(port)
        outcome["events"] = wire.connect(ports[0], "127.0.0.2").receive() is None
        outcome["busy"] = "another host" in wire.connect(port).last_words()
        outcome["served"] = finish(peer, ports)
    with agent("ours", "") as (_, port), socket.socket(socket.AF_VSOCK) as local:
        local.connect((1, port))
        outcome["vsock"] = wire.Peer(local).receive() is None
    return outcome


class Mock:
    """An agent with one CPU and no clock sync."""

    def __init__(self, head: bytes) -> None:
        self.head = head
        self.listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
        self.port, self.cpu_port = (listener.getsockname()[1] for listener in self.listeners)

    def __enter__(self) -> "Mock":
        return self

    def __exit__(self, *_: object) -> None:
        for listener in self.listeners:
            listener.close()

    def accept(self, index: int) -> wire.Peer:
        self.listeners[index].settimeout(wire.HANG_SECONDS)
        return wire.Peer(self.listeners[index].accept()[0])

    def answer(self, raw: bytes) -> None:
        self.control = self.accept(0)
        self.control.expect(wire.REQUEST)
        with suppress(ConnectionError):
            self.control.send(raw)

    def begin(self) -> None:
        self.answer(wire.response(1, [self.cpu_port]) + wire.data(self.head))
        self.cpu = self.accept(1)

    def end(self) -> None:
        self.control.expect(wire.CLOSE)
        self.cpu.close()
        self.control.send(wire.message(wire.CLOSED))


def bad_guests() -> Outcome:
    with agent("ours", "-N 127.0.0.1") as (_, port):
        head = real_head(port)
    before, outcome = state(), {}
    # The options end the head. This one would move the guest's events by an hour.
    offset = b"3600000000000\0"
    with Mock(head[:-2] + struct.pack("<HI", 7, len(offset)) + offset + head[-2:]) as mock:

        def host(name: str) -> Process:
            words = f"-o {name}.dat --agent-timeout 2 -B host {EVENT} -A 127.0.0.1:{mock.port}"
            return spawn("ours", f"record {words} --name g {EVENT} true")

        for name, raw in {
            "cpus": wire.response(2**31, [mock.cpu_port]),
            "pages": wire.response(1, [mock.cpu_port], 3),
            "head": wire.response(1, [mock.cpu_port]) + wire.data(head[:16] + b"\xff" * 999),
            "escape": wire.message(wire.REFUSAL, payload=b"\x1b[2Jno"),
        }.items():
            process = host(name)
            mock.answer(raw)
            outcome[name] = ended(process)
        process = host("interrupted")
        mock.answer(b"")
        process.send_signal(signal.SIGINT)
        outcome["interrupted"] = ended(process)
        process = host("junk")
        mock.begin()
        mock.cpu.send(bytes(range(256)) * 50)
        mock.end()
        outcome["junk"] = ended(process)
        process = host("stall")
        mock.begin()
        outcome["stall"] = ended(process)
    return outcome | {"restored": state() == before}


def holds_a_mark(file: Path) -> bool:
    pages = file.read_bytes()
    return b"mark 0" in pages and len(pages) % 4096 == 0


def killed(victim: str) -> Outcome:
    with agent("ours", "-N 127.0.0.1") as (guest, port):
        host = record("ours", f"-B host {EVENT} -A 127.0.0.1:{port} --name g {EVENT}")
        mark("instances/host", "mark 0")
        mark("", "mark 0")
        while not any(map(holds_a_mark, Path("trace-g.dat.parts").glob("*cpu*"))):
            time.sleep(0.05)
        (guest if victim == "guest" else host).send_signal(signal.SIGKILL)
        outcome = ended(host)
    if victim == "host":
        outcome = ended(spawn("ours", "restore -o trace-g.dat trace-g.dat.parts"))
    ended(spawn("ours", "reset --killed"))
    return outcome


NESTED: list[Process] = []


def nested(host: str, guest: str, *more: str) -> Outcome:
    if not NESTED:
        NESTED.append(spawn(str(Path(__file__).with_name("nested")), PROGRAMS["ours"]))
        read_up_to(NESTED[0], "ready")
    address = f"{'inner' if host == 'ours' else 'inner@3'}:{823 if guest == 'ours' else 824}"
    words = f"{' '.join(more)} -b 8000 -e kvm_entry -e kvm_exit -A {address} -e sched_switch"
    outcome = ended(spawn(host, f"record {words} sleep 2"))
    threads = Path("/sys/kernel/debug/kvm").glob("*/vcpu*/pid")
    return outcome | {"threads": [int(file.read_text()) for file in sorted(threads)]}


def play(scene: str) -> None:
    """`scene` is a function's name and its arguments, joined by commas; "#" adds a label."""
    folder, start = Path("/tmp/scenes", scene), time.monotonic()
    name, *arguments = scene.partition("#")[0].split(",")
    folder.mkdir(parents=True)
    os.chdir(folder)
    try:
        outcome = globals()[name](*arguments)
    except (AssertionError, OSError, subprocess.SubprocessError):
        outcome = {"failure": traceback.format_exc()}
    Path("outcome.json").write_text(json.dumps(outcome))
    shutil.copytree(folder, Path("/mnt", scene), copy_function=shutil.copyfile)
    print(f"{scene}: {time.monotonic() - start:.1f} s", outcome.get("failure", ""), flush=True)


def main() -> None:
    subprocess.run(["modprobe", "-d", "/run/kernel", "vsock_loopback"], check=True)
    # Listing the kernel's symbols would take most of each scene's time.
    Path("/tmp/kallsyms").write_text("ffffffff81000000 T _text\n")
    subprocess.run(["mount", "--bind", "/tmp/kallsyms", "/proc/kallsyms"], check=True)
    for scene in sys.argv[2:]:
        play(scene)
    for process in NESTED:
        process.kill()


if __name__ == "__main__":
    main()
