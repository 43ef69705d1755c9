"""agent and record -A, with each other, with trace-cmd 3.1.6 and with peers that misbehave."""

import re
import shutil
from typing import Any

import pytest

from .support.agents import Scene, events, play
from .support.programs import Program, trace_cmds, tracelathe

# A scene's name has the host's program first.
DRIFTS = (
    "drift,ours,ours,vsock,--tsync-interval,200",
    "drift,ours,stock,tcp",
    "drift,stock,ours,tcp",
)
NESTED = ("nested,ours,ours", "nested,ours,stock", "nested,stock,ours")
BULK = ("bulk,vsock,2000", "bulk,tcp,64")
OTHERS = ("several", "bad_requests", "broken_off", "earlier_trace", "strangers", "bad_guests")
MARKS = 40
Scenes = dict[str, Scene]
guest = pytest.mark.guest


def play_with_peer(factory: pytest.TempPathFactory, *names: str, **settings: Any) -> Scenes:
    if not shutil.which("trace-cmd"):
        pytest.skip("needs trace-cmd as a peer")
    return play(factory.mktemp("guests"), names, **settings)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory: pytest.TempPathFactory) -> Scenes:
    return play_with_peer(tmp_path_factory, *DRIFTS, *BULK, *OTHERS, "killed,host", "killed,guest")


@pytest.fixture(scope="module")
def nested(tmp_path_factory: pytest.TempPathFactory) -> Scenes:
    # Under QEMU's emulation of KVM, the inner kernel now and then hangs early in its boot.
    for seconds in (75, 150):
        try:
            return play_with_peer(tmp_path_factory, *NESTED, steady=True, timeout=seconds)
        except AssertionError as failure:
            if "still running" not in str(failure):
                raise
    return play_with_peer(tmp_path_factory, *NESTED, steady=True, timeout=400)


def readers() -> list[Program]:
    return [tracelathe, *trace_cmds().values()]


def options(scene_file: object) -> str:
    return tracelathe("dump", "--options", scene_file).out


@guest
@pytest.mark.parametrize("name", DRIFTS)
def test_all_readers_merge_the_files_in_the_order_of_writing(scenes: Scenes, name: str) -> None:
    scene = scenes[name]
    assert scene.outcome["status"] == 0, scene.outcome
    expected = [(side, f"mark {n}") for n in range(MARKS) for side in ("host", scene.guest.name)]
    for reader in readers():
        text = reader("report", "-i", scene.host, "-i", scene.guest).out
        assert re.findall(r"^ *(\S+): .* (mark \d+)$", text, re.M) == expected


@guest
@pytest.mark.parametrize("name", DRIFTS)
def test_offset_and_drift_are_taken_out(scenes: Scenes, name: str) -> None:
    # The drift alone comes to more than a millisecond.
    for reader in readers():
        errors = scenes[name].sync_errors(reader)
        assert len(errors) >= MARKS
        assert max(errors) < 300_000


@guest
def test_the_files_name_each_other(scenes: Scenes) -> None:
    host, inner = options(scenes[DRIFTS[0]].host), options(scenes[DRIFTS[0]].guest)
    host_id, guest_id = (re.findall(r"TRACEID.*\n(\w+)", text)[0] for text in (host, inner))
    assert f"{host_id} [peer's trace id]" in inner
    assert f"g [Guest name]\n{guest_id} [trace id]" in host
    counts = re.findall(r"(\d+) \[samples count for CPU", inner)
    assert len(counts) == 2
    assert min(map(int, counts)) > 2


@guest
def test_two_guests_take_the_hosts_name_date_and_compression(scenes: Scenes) -> None:
    scene = scenes["several"]
    assert scene.outcome["status"] == 0, scene.outcome
    files = [scene.folder / f"run{part}.dat" for part in ("", "-localhost", "-other")]
    assert re.findall(r"(\w+) \[Guest name", options(files[0])) == ["localhost", "other"]
    assert all("zstd" in tracelathe("info", file).out for file in files)
    # Both record the same exec, of a task that is newer than the guest's first metadata.
    here, there = (events(file)[-1] for file in files[:2])
    assert here.text == there.text
    assert here.time > 10**18
    assert abs(here.time - there.time) < 10**9
    assert f"sleep-{here.tid}" in tracelathe("report", files[1]).out


@guest
@pytest.mark.parametrize(("name", "loses"), list(zip(BULK, (False, True), strict=True)))
def test_each_event_arrives_once_or_is_counted(scenes: Scenes, name: str, loses: bool) -> None:
    scene = scenes[name]
    assert scene.outcome["status"] == 0, scene.outcome
    numbers = [int(n) for n in re.findall(r"mark (\d+) x", tracelathe("report", scene.guest).out)]
    lost = sum(map(int, re.findall(r"(\d+) events lost", scene.outcome["err"])))
    assert (len(numbers) + lost, lost > 0) == (1100, loses)
    assert loses or numbers == [*range(100), *range(1000)]
    assert not events(scene.host)


@guest
def test_the_agent_refuses_bad_requests_and_goes_on(scenes: Scenes) -> None:
    outcome = scenes["bad_requests"].outcome
    for request, words in {
        "http": "not the agent protocol",
        "tiny": "claims 4 bytes",
        "fixed part": "contradict",
        "type": "type 99",
        "count": "ends inside its arguments",
        "silence": "does not answer",
        "half": "does not answer",
        "command": "'touch'",
        "command after --": "'touch'",
        "user": "--user",
        "instance": "only the top instance",
        "instance as path": "-B",
        "event as path": "looks like a path",
        "option as path": "looks like a path",
        "unknown event": "no_such_event",
    }.items():
        assert words in outcome["reasons"][request]
    assert (outcome["restored"], outcome["serves"], outcome["wrote"]) == (True, True, False)


@guest
@pytest.mark.parametrize(
    ("name", "checks"), [("broken_off", 7), ("earlier_trace", 2), ("strangers", 6)]
)
def test_the_agent_guards_its_machine(scenes: Scenes, name: str, checks: int) -> None:
    assert list(scenes[name].outcome.values()) == [True] * checks, scenes[name].outcome


@guest
def test_a_bad_answer_starts_no_recording(scenes: Scenes) -> None:
    scene = scenes["bad_guests"]
    reasons = {"cpus": "CPUs", "pages": "3 bytes", "head": "metadata", "escape": r"\x1b[2Jno"}
    for name, words in (reasons | {"interrupted": "interrupted"}).items():
        assert scene.outcome[name]["status"] == 1
        assert words in scene.outcome[name]["err"]
        assert not list(scene.folder.glob(f"{name}*"))
    assert scene.outcome["restored"]


@guest
def test_a_bad_guest_leaves_the_hosts_file_whole(scenes: Scenes) -> None:
    scene = scenes["bad_guests"]
    assert scene.outcome["stall"]["status"] == 1
    assert "ended early" in scene.outcome["stall"]["err"]
    for name in ("junk", "stall"):
        assert "true" in events(scene.folder / f"{name}.dat")[-1].text
    assert "OFFSET" not in options(scene.folder / "stall-g.dat")
    assert tracelathe.run("report", scene.folder / "junk-g.dat").status in (0, 3)


@guest
def test_a_guest_that_vanishes_leaves_files_that_open(scenes: Scenes) -> None:
    scene = scenes["killed,guest"]
    assert scene.outcome["status"] == 1
    assert "guest g: its recording ended early" in scene.outcome["err"]
    for reader in readers():
        assert reader("report", "-i", scene.host, "-i", scene.guest).out.count("mark 0") == 2


@guest
def test_a_guests_events_are_recovered_after_sigkill(scenes: Scenes) -> None:
    scene = scenes["killed,host"]
    assert "mark 0" in tracelathe("report", scene.guest).out
    assert "TimeShift" in options(scene.guest)


@guest
@pytest.mark.parametrize("name", NESTED)
def test_a_nested_guest_runs_between_kvm_entry_and_kvm_exit(nested: Scenes, name: str) -> None:
    scene = nested[name]
    assert scene.outcome["status"] == 0, scene.outcome
    assert "kvm" in scene.outcome["out"] + scene.outcome["err"]
    # trace-cmd misreads the multiplier that it saves itself for a TSC of 1 GHz, as this one has.
    for reader in readers() if name.startswith("nested,ours") else [tracelathe]:
        inside = scene.in_guest_mode(reader)
        assert inside
        assert all(inside)


@guest
def test_a_nested_guests_threads_and_cycles_are_saved(nested: Scenes) -> None:
    scene = nested["nested,ours,ours"]
    host, inner = options(scene.host), options(scene.guest)
    for cpu, tid in enumerate(scene.outcome["threads"]):
        assert re.search(rf"\b{cpu} {tid} \[guest cpu, host pid", host)
    scale = re.search(r"TSC2NSEC.*\n.*", host)
    assert scale
    assert scale[0] in inner


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("record --name web -e sched", "must come after its -A"),
        ("record --tsync-interval soon", "milliseconds"),
        ("agent --cid 1 -N 127.0.0.1", "not on both"),
        ("agent -P 3", "does not support"),
        ("agent -p http", "not a whole number"),
    ],
)
def test_wrong_usage(words: str, message: str) -> None:
    # --help ends the run before any kernel is touched, if the mistake is not noticed.
    result = tracelathe.run(*words.split(), "--help")
    assert result.status == 2
    assert message in result.err
