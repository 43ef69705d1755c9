"""record, extract, stream and restore, on a real kernel in a guest."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from tests.support.guest import run_guest
from tests.support.markers import build_markers
from tests.support.programs import ROOT, Program, trace_cmds, tracelathe

pytestmark = pytest.mark.guest

CPUS = (0, 1)
MARK = re.compile(r"\[(\d+)\].* mark (\d+) (\d+) ")


@dataclass(frozen=True)
class Scene:
    folder: Path

    def __getitem__(self, name: str) -> str:
        return (self.folder / name).read_text()

    @property
    def dat(self) -> Path:
        return self.folder / "trace.dat"

    @property
    def status(self) -> int:
        return int(self["status"])

    @property
    def files(self) -> dict[str, str]:
        """Their mode, owner and kind in the guest."""
        entries = (line.removeprefix("./").split(" ", 1) for line in self["listing"].splitlines())
        own = ("out", "err", "status", "state", "listing")
        return {name: rest for name, rest in entries if name not in own}

    def events(self, *options: object) -> list[dict[str, Any]]:
        lines = tracelathe("convert", self.dat, "--to", "json", "-o", "-", *options).lines
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Scene]:
    folder = tmp_path_factory.mktemp("record")
    build_markers(folder)
    run_guest(folder, ROOT / "tests/programs/record_scenes")
    return {path.name: Scene(path) for path in (folder / "scenes").iterdir()}


def marks(text: str) -> dict[int, list[int]]:
    """The numbers that each CPU wrote, in the order of the text."""
    found = defaultdict(list)
    for shown_cpu, cpu, number in MARK.findall(text):
        assert int(shown_cpu) == int(cpu)
        found[int(cpu)].append(int(number))
    return found


def all_of(count: int) -> dict[int, list[int]]:
    return {cpu: list(range(count)) for cpu in CPUS}


WHOLE = {
    "spliced": 5000,
    "copied": 5000,
    "interrupted": 500,
    "terminated": 500,
    "extracted": 300,
    "from_pages": 300,
    "from_copy": 300,
    "displaced": 300,
    "killed": 2000,
}


@pytest.mark.parametrize("name", WHOLE)
def test_each_marker_appears_once(scenes: dict[str, Scene], name: str) -> None:
    assert scenes[name].status == 0, scenes[name]["err"]
    assert marks(tracelathe("report", scenes[name].dat).out) == all_of(WHOLE[name])
    assert not [file for file in scenes[name].files if ".parts" in file]


@pytest.mark.parametrize("name", [*WHOLE, "limited", "overflowed", "full_disk", "preset", "cycles"])
@pytest.mark.parametrize("release", ["3.1.6", "3.3.1"])
def test_trace_cmd_reads_it(scenes: dict[str, Scene], name: str, release: str) -> None:
    trace_cmd = trace_cmds().get(release) or pytest.skip(f"needs trace-cmd {release}")
    theirs = trace_cmd("report", scenes[name].dat)
    ours = tracelathe("report", scenes[name].dat).out
    assert theirs.err == ""
    assert marks(theirs.out) == marks(ours)
    assert re.findall(r" \d+\.\d{6}: \w+", theirs.out) == re.findall(r" \d+\.\d{6}: \w+", ours)


@pytest.mark.parametrize("name", ["spliced", "limited", "full_disk", "extracted"])
def test_the_last_line_counts_the_events(scenes: dict[str, Scene], name: str) -> None:
    last = scenes[name]["err"].splitlines()[-1]
    assert f"trace.dat: {len(scenes[name].events())} events" in last


def test_losses_are_counted_and_told_even_when_quiet(scenes: dict[str, Scene]) -> None:
    scene = scenes["overflowed"]
    kept = marks(tracelathe("report", scene.dat).out)
    lost = 2 * 3000 - sum(map(len, kept.values()))
    assert lost > 0
    assert all(kept[cpu] == sorted(set(kept[cpu])) and kept[cpu][-1] == 2999 for cpu in CPUS)
    assert f" {lost} lost; " in scene["err"]
    assert "-b " in scene["err"]
    assert json.loads(tracelathe("info", "--format", "json", scene.dat).out)["lost_events"] == lost


def test_a_limit_keeps_the_last_events(scenes: dict[str, Scene]) -> None:
    kept = marks(tracelathe("report", scenes["limited"].dat).out)
    for cpu in CPUS:
        assert kept[cpu] == list(range(kept[cpu][0], 5000))
        # A marker takes 32 to 132 bytes.
        assert 32 * 1024 // 132 < len(kept[cpu]) < 64 * 1024 // 32


@pytest.mark.parametrize(
    ("name", "count"), [("full_disk", 10000), ("full_disk6", 10000), ("tiny_disk", 1000)]
)
def test_a_full_disk_leaves_the_events(scenes: dict[str, Scene], name: str, count: int) -> None:
    scene = scenes[name]
    kept = marks(tracelathe("report", scene.dat).out)
    assert scene.status == 1
    assert "No space left on device" in scene["err"]
    assert kept == all_of(count)
    assert list(scene.files) == ["trace.dat"]
    assert scene["out"].endswith("ended\n")


def test_the_state_is_put_back_and_other_instances_are_untouched(scenes: dict[str, Scene]) -> None:
    before = scenes["before"]["state"]
    assert "untouched" in before
    for name, scene in scenes.items():
        assert scene["state"] == before, name


def test_the_run_after_a_kill_says_what_to_do(scenes: dict[str, Scene]) -> None:
    advice = scenes["killed"]["next"]
    assert "tracelathe reset" in advice
    assert re.search(r"tracelathe restore .*/killed/trace\.dat\.parts", advice)
    assert " markers-" in tracelathe("report", scenes["killed"].dat).out


def test_what_would_lose_something_after_a_kill_is_put_off(scenes: dict[str, Scene]) -> None:
    assert "the folder stays; restore it again with sudo" in scenes["killed"]["unprivileged"]
    assert "a recording is running" in scenes["killed"]["too_soon"]


def test_an_earlier_trace_is_saved_and_its_triggers_enable_nothing(
    scenes: dict[str, Scene],
) -> None:
    assert "its events are now in trace.dat.displaced" in scenes["displaced"]["err"]
    assert scenes["displaced"]["out"].splitlines()[-1] == "0*"


def test_another_instance_keeps_the_names_of_its_tasks(scenes: dict[str, Scene]) -> None:
    assert scenes["beside"]["out"] == "1\n"


def test_kptr_restrict_is_put_back(scenes: dict[str, Scene]) -> None:
    assert scenes["symbols"]["out"] == "2\n"


def test_files_belong_to_the_user_alone(scenes: dict[str, Scene]) -> None:
    scene = scenes["under_sudo"]
    assert scenes["spliced"].files == {"trace.dat": "600 0 regular file"}
    assert scene.files["trace.dat"] == "600 1234 regular file"
    assert scene["out"].splitlines()[1:] == ["700 1234", "600 1234"]


def test_an_earlier_file_is_kept_as_old(scenes: dict[str, Scene]) -> None:
    assert scenes["interrupted"]["trace.dat.old"] == "earlier\n"
    assert scenes["interrupted"].files["trace.dat"].startswith("600 ")


def test_a_link_is_kept_as_old_and_not_followed(scenes: dict[str, Scene]) -> None:
    assert scenes["under_sudo"].files["trace.dat.old"].endswith("symbolic link")
    assert scenes["under_sudo"]["target"] == "precious\n"


def test_the_command_runs_as_the_user_and_its_status_is_told(scenes: dict[str, Scene]) -> None:
    scene = scenes["under_sudo"]
    assert scene["out"].splitlines()[0] == "65534"
    assert scene.status == 0
    assert "sh ended with status 7" in scene["err"]


def test_a_command_that_cannot_run_touches_no_file(scenes: dict[str, Scene]) -> None:
    scene = scenes["unrunnable"]
    assert scene.status == 1
    assert "cannot run /nonexistent" in scene["err"]
    assert list(scene.files) == ["trace.dat"]
    assert scene["trace.dat"] == "earlier\n"


def test_a_preset_serves_why_and_knows_processes(scenes: dict[str, Scene]) -> None:
    scene = scenes["preset"]
    pid = int(scene["out"].split()[0])
    assert " waited " in tracelathe("why", scene.dat).out
    written = scene.events("--pid", pid, "--event", "print")
    assert len(written) == 20
    assert {event["pid"] for event in written} == {pid}
    assert len({event["tid"] for event in written} - {pid}) == 2


@pytest.mark.parametrize(("name", "tasks"), [("followed", {"sh"}), ("children", {"sh", "echo"})])
def test_following_a_command(scenes: dict[str, Scene], name: str, tasks: set[str]) -> None:
    events = scenes[name].events()
    assert {event["comm"] for event in events} == tasks
    assert events[-1]["tid"] == int(scenes[name]["out"].split()[-1])


def test_each_instance_has_its_own_clock(scenes: dict[str, Scene], old_trace_cmd: Program) -> None:
    dump = old_trace_cmd("dump", "--flyrecord", scenes["instances"].dat).out
    assert re.findall(r'"(\w*)" \[name\]\s+"(\w+)" \[clock\]', dump) == [
        ("", "mono"),
        ("counted", "counter"),
    ]


@pytest.mark.parametrize("name", ["dated", "cycles"])
def test_times_of_day(scenes: dict[str, Scene], name: str) -> None:
    before, after = map(float, scenes[name]["out"].split())
    (event,) = scenes[name].events("--event", "print")
    assert before - 0.01 < event["ts_ns"] / 1e9 < after + 0.01


def test_an_event_that_the_command_enables_has_its_format(scenes: dict[str, Scene]) -> None:
    assert "comm=true" in tracelathe("report", "--event", "*_exit", scenes["late_event"].dat).out


def test_extract_leaves_tracing_on(scenes: dict[str, Scene]) -> None:
    assert scenes["extracted"]["out"].endswith("\n1\n")


def test_stream_prints_each_marker_once(scenes: dict[str, Scene]) -> None:
    assert marks(scenes["streamed"]["out"]) == all_of(300)
    assert scenes["streamed"].files == {}
    lines = scenes["streamed"]["out"].splitlines()
    assert sum(bool(re.search(r": print: +tracing_mark_write: ", line)) for line in lines) == 600
    assert not [line for line in lines if line.startswith("cpus=")]
    assert len(re.findall(r" \d{10}\.\d{6}: print", scenes["streamed"]["out"])) == 600


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("spliced", " tracing_mark_write: mark "),
        ("killed", " tracing_mark_write: mark "),
        ("from_copy", " everything: mark "),
        ("full_disk", " function=tick_"),
        ("symbols", " function=hrtimer_wakeup"),
    ],
)
def test_addresses_have_names(scenes: dict[str, Scene], name: str, text: str) -> None:
    assert text in tracelathe("report", "-N", scenes[name].dat).out


def test_symbols_are_left_out_only_if_nothing_can_ask_for_them(scenes: dict[str, Scene]) -> None:
    query = "select symbol(offset) from sys_enter_lseek"
    assert "vfs_read" in tracelathe("sql", scenes["bare_address"].dat, query).out
    assert " vmemmap_base" in tracelathe("dump", "--kallsyms", scenes["variable"].dat).out
    assert " vfs_read" not in tracelathe("dump", "--kallsyms", scenes["spliced"].dat).out
