"""Installs in each way outside the checkout, and prints a trace with what was installed."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.fixtures import recording, trace_cmd_text
from tests.support.library import BUILD
from tests.support.programs import ROOT, Program, tracelathe

pytestmark = pytest.mark.install

run = Program(())
SWITCHES = trace_cmd_text("date.dat").count(" sched_switch: ")
COUNT = (
    "import tracelathe; print(sum(1 for _ in tracelathe.open('trace.dat', event='sched_switch')))"
)
SHARED_FILES = [
    "man/man1/tracelathe.1",
    "man/man1/tracelathe-report.1",
    "man/man3/libtracelathe.3",
    "doc/tracelathe/reading.md",
    "bash-completion/completions/tracelathe",
    "zsh/*/_tracelathe",
    "fish/vendor_completions.d/tracelathe.fish",
]


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The current folder, with a trace.dat."""
    shutil.copy(recording("date"), tmp_path / "trace.dat")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert SWITCHES
    return tmp_path


def missing_files(share):
    return [name for name in SHARED_FILES if not any(share.glob(name + "*"))]


def copy_of_sources(folder):
    """A repository of the files as they are now, committed or not."""
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".git", "build*", ".*_cache", "node_modules")
    )
    git = Program(("git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@test"))
    git("init", "--quiet")
    git("add", "--force", ".")
    git("commit", "--quiet", "--no-gpg-sign", "--message", "Test")
    return git


def test_make_install(work):
    run("make", "-C", ROOT, "install", f"BUILD={BUILD}", f"DESTDIR={work}/root")
    prefix = next(work.glob("root/**/bin/tracelathe")).parents[1]
    assert run(prefix / "bin/tracelathe", "report").out == trace_cmd_text("date.dat")
    assert missing_files(prefix / "share") == []
    searched = run("/usr/bin/python3", "-c", "import site; print(*site.getsitepackages())").out
    path = ":".join(f"{work}/root{folder}" for folder in searched.split())
    counted = run("/usr/bin/python3", "-c", COUNT, env={"PYTHONPATH": path})
    assert int(counted.out) == SWITCHES


def test_pip_from_a_git_url_and_then_the_wheel(work):
    python = Path(run(ROOT / "scripts/python_environment").out.strip())
    commit = copy_of_sources(work / "sources")("rev-parse", "HEAD").out.strip()
    env = {"PIP_CACHE_DIR": str(work / "cache"), "MESON": str(python.with_name("meson"))}
    pip = Program((str(python), "-m", "pip"))
    url = f"git+{(work / 'sources').as_uri()}@{commit}"
    flags = (
        "--no-index",
        "--no-build-isolation",
        "-Csetup-args=-Doptimization=0",
        "-Csetup-args=-Db_lto=false",
    )
    run(python, "-m", "venv", "--without-pip", "--system-site-packages", "from-git")
    run("from-git/bin/python", "-m", "pip", "install", *flags, url, env=env, timeout=None)
    shutil.rmtree(work / "sources")

    # pip keeps the wheel that it built for a commit.
    (wheel,) = pip("cache", "list", "--format=abspath", env=env).lines
    run(python, "-m", "venv", "--without-pip", "from-wheel")
    pip("--python", "from-wheel/bin/python", "install", "--no-index", wheel, env=env)
    for venv in ("from-git", "from-wheel"):
        assert run(f"{venv}/bin/tracelathe", "report").out == trace_cmd_text("date.dat")
        assert int(run(f"{venv}/bin/python", "-c", COUNT).out) == SWITCHES


def make_packages(work):
    git = copy_of_sources(work / "sources")
    env = {"DEB_BUILD_OPTIONS": "noopt nocheck nostrip", "DEB_CFLAGS_APPEND": "-g0"}
    run("make", "-C", work / "sources", "deb", f"BUILD={work}/build", env=env, timeout=None)
    assert git("status", "--short", "--ignored").out == ""
    return {package.name.split("_")[0]: package for package in work.glob("build/deb/*.deb")}


def bare_system(root):
    """Nothing of this machine is mounted in it, and its /proc ends with each command."""
    run("cp", "--archive", run(ROOT / "scripts/bare_root", timeout=None).out.strip(), root)
    shutil.copy("/etc/resolv.conf", root / "etc")
    clean = ("env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive")
    proxies = [f"{name}={value}" for name, value in os.environ.items() if name == "http_proxy"]
    inside = Program(
        ("unshare", "--pid", "--kill-child", "--mount-proc", f"--root={root}", *clean, *proxies)
    )
    inside("apt-get", "update", "-oAcquire::Languages=none")
    return inside


def test_debian_packages_in_a_bare_system(work):
    if os.geteuid() or run.run("unshare", "--mount", "true").status:
        pytest.skip("debootstrap needs root, with the right to make namespaces")
    if run.run(ROOT / "scripts/debian_mirror").status:
        pytest.skip("needs Debian")
    root = work / "root"
    with ThreadPoolExecutor() as pool:
        system = pool.submit(bare_system, root)
        packages, inside = make_packages(work), system.result()
    for file in (*packages.values(), "trace.dat"):
        shutil.copy(file, root)

    def install(*names):
        apt = (
            "apt-get",
            "install",
            "-y",
            "--no-install-recommends",
            "-oDpkg::Options::=--force-unsafe-io",
        )
        inside(*apt, *(f"/{packages[name].name}" for name in names))

    install("tracelathe")
    version = packages["tracelathe"].name.split("_")[1]
    assert (
        inside("tracelathe", "--version").out
        == tracelathe("--version").out
        == f"tracelathe {version}\n"
    )
    assert inside("tracelathe", "report").out == trace_cmd_text("date.dat")
    assert [program.name for program in root.glob("usr/bin/trace*")] == ["tracelathe"]

    # Each of these libraries is loaded only at need, so a missing one shows no earlier.
    loaded = set(re.findall(rb"lib[\w-]+\.so\.\d+", (root / "usr/bin/tracelathe").read_bytes()))
    known = inside("ldconfig", "--print-cache").out
    assert [name for name in loaded if name.decode() not in known] == [b"libdebuginfod.so.1"]
    inside("tar", "cf", "trace.tar", "trace.dat")
    counted = inside(
        "tracelathe", "sql", "--format=csv", "trace.tar", "SELECT count(*) FROM sched_switch"
    )
    assert int(counted.lines[-1]) == SWITCHES

    install("libtracelathe0", "libtracelathe-dev", "python3-tracelathe")
    assert missing_files(root / "usr/share") == []
    assert int(inside("python3", "-c", COUNT).out) == SWITCHES
    libraries = next(root.glob("usr/lib/*/libtracelathe.so")).parent
    example = ROOT / "examples/count_switches.c"
    run(
        "cc",
        example,
        f"-idirafter{root}/usr/include",
        libraries / "libtracelathe.so",
        "-o",
        root / "count",
    )
    assert (
        sum(map(int, re.findall(r"(\d+) switches", inside("/count", "trace.dat").out))) == SWITCHES
    )
