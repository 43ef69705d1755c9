"""Completion, by pressing Tab in each shell."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from tests.support.programs import HANG_SECONDS, ROOT, TRACELATHE, Program, tracelathe

# What is typed after the program's name, and what Tab makes of its last word.
CASES = {
    "check-e": "check-events",
    "laten": "latency",
    "--ver": "--version",
    "help conv": "convert",
    "report --sty": "--style",
    "report --style ft": "ftrace",
    "report --style=ba": "--style=babeltrace",
    "report --style=perf --thr": "--threads",
    "convert --to parq": "parquet",
    "why --format js": "json",
    "flame --weight off": "off-cpu",
    "babeltrace -qo du": "dummy",
    "diff sysc": "syscalls",
    "diff mem --lea": "--leaks",
    "completion fi": "fish",
    "report sa": "sample.dat",
    "report -ti sa": "sample.dat",
    "report --input=sa": "--input=sample.dat",
    "report --cpu sa": "sa",
    "report --cpu 1 sa": "sample.dat",
    "script --symfs s": "symbols",
    "record -e sched a-rare-pro": "a-rare-program",
    "record ls --prese": "--prese",
    "stop sa": "sa",
    "nonsense sa": "sa",
}
START = {
    "bash": (["--norc", "--noprofile"], "source <(tracelathe completion bash)"),
    "zsh": (["-f"], "bindkey -e; fpath+=(~/bin); autoload -U compinit; compinit -uD"),
    "sourced zsh": (
        ["-f"],
        "bindkey -e; autoload -U compinit; compinit -uD; source <(tracelathe completion zsh)",
    ),
}


@pytest.fixture
def home(tmp_path):
    for folder in ("bin", "work", "work/symbols"):
        (tmp_path / folder).mkdir()
    (tmp_path / "work/sample.dat").touch()
    (tmp_path / "bin/a-rare-program").touch(0o755)
    (tmp_path / "bin/tracelathe").symlink_to(TRACELATHE)
    (tmp_path / "bin/_tracelathe").write_text(tracelathe("completion", "zsh").out)
    env = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/bin:/usr/bin:/bin", "TERM": "dumb"}
    return {"cwd": tmp_path / "work", "env": env}


def need(shell):
    return shutil.which(shell) or pytest.skip(f"needs {shell}")


def type_line(terminal, keys):
    """Gives what the line prints between < and >, once the shell asks for the next."""
    os.write(terminal, keys.encode() + b"\n")
    seen = b""
    while not (found := re.search(rb"<(.*)>.*ready\$", seen, re.DOTALL)):
        assert select.select([terminal], [], [], HANG_SECONDS)[0], seen
        seen += os.read(terminal, 4096)
    return found[1].decode().rpartition("<")[2]


@pytest.mark.parametrize("name", START)
def test_tab_at_a_terminal(home, name):
    flags, start = START[name]
    command = ["setsid", "--ctty", need(name.split()[-1]), *flags, "-i"]
    ours, theirs = pty.openpty()
    made = {}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **home) as shell:
        try:
            show = r"last() { printf '\74%s\76' ${@: -1}; }"
            type_line(ours, f"{start}; PS1=ready'$'; {show}; last")
            for typed in CASES:
                # Ctrl-A goes to the start of the line.
                made[typed] = type_line(ours, f"tracelathe {typed}\t\x01last ").rstrip("/")
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    assert made == CASES


def test_fish(home):
    asks = "".join(f"; complete -C 'tracelathe {typed}'; echo ." for typed in CASES)
    fish = Program((need("fish"), "--no-config", "-c"))
    result = fish(f"tracelathe completion fish | source{asks}", **home)
    made = {
        typed: " ".join(line.split("\t")[0].rstrip("/") for line in offers.splitlines())
        or typed.split()[-1]
        for typed, offers in zip(CASES, re.split(r"(?m)^\.\n", result.out), strict=False)
    }
    assert (made, result.err) == (CASES, "")


def offers(*words):
    return [line.split("\t")[0] for line in tracelathe("complete", *words).lines[1:]]


@pytest.mark.parametrize("command", ["report", "convert", "record", "spans"])
def test_offered_options_are_those_of_the_help(command):
    text = tracelathe(command, "--help").out
    lines = re.findall(r"^  (-\w(?=[ ,\[]))?(?:, )?(--[\w-]+)?", text, re.MULTILINE)
    assert set(offers(command, "-")) == {word for line in lines for word in line if word} | {
        "--help"
    }


@pytest.mark.parametrize(
    "words",
    [
        "report --style",
        "report --names",
        "info --format",
        "tasks --format",
        "flame --weight",
        "convert -o out --to",
        "convert -o out --file-version",
        "convert -o out.dat --compression",
    ],
)
def test_offered_values_are_accepted(tmp_path, words):
    values = offers(*words.split(), "")
    assert len(values) > 1
    for value in values:
        (tmp_path / value).mkdir()
        result = tracelathe.run(
            *words.split(), value, ROOT / "examples/demo.dat", cwd=tmp_path / value
        )
        assert result.status in (0, 1) or "holds one perf.data" in result.err, result.err


@pytest.mark.parametrize("words", ["", "tcsh", "bash zsh"])
def test_only_one_known_shell_is_taken(words):
    result = tracelathe.run("completion", *words.split())
    assert (result.status, result.out) == (2, "")
