"""The man pages, as man shows them."""

import re
import shutil

import pytest

from tests.support.programs import ROOT, Program, tracelathe

SECTIONS = ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXIT STATUS", "EXAMPLES", "SEE ALSO"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("man") / "man1"
    tracelathe("manual", folder)
    return folder


def shown(*pages):
    if not shutil.which("man"):
        pytest.skip("needs man")
    env = {"MANWIDTH": "80", "LC_ALL": "C.UTF-8", "MANROFFOPT": "-ww"}
    result = Program(("man", "--warnings", "--local-file"))(*pages, env=env)
    assert result.err == ""
    return result.out


def test_each_command_has_a_page_that_the_overview_names(pages):
    listed = re.findall(r"^  ([a-z-]+)  +[A-Z]", tracelathe("--help").out, re.MULTILINE)
    assert {"report", "why", "record", "completion"} <= set(listed)
    names = {f"tracelathe-{name}" for name in listed}
    assert {page.stem for page in pages.iterdir()} == names | {"tracelathe"}
    assert set(re.findall(r"(tracelathe-[a-z-]+)\(1\)", shown(pages / "tracelathe.1"))) == names


def test_pages_have_their_sections_and_lead_to_what_exists(pages, tmp_path):
    commands = sorted(pages.glob("tracelathe-*"))
    # One run of man for all of them saves seconds.
    (tmp_path / "all.1").write_text("".join(page.read_text() for page in commands))
    text = shown(tmp_path / "all.1")
    assert re.findall(r"^[A-Z ]*[A-Z]$", text, re.MULTILINE) == SECTIONS * len(commands)
    named = set(re.findall(r"(tracelathe[a-z-]*)\(1\)", text))
    assert named <= {page.stem for page in pages.iterdir()}
    documents = set(re.findall(r"doc/tracelathe/(\S+\.md)", text))
    assert documents
    assert documents <= {page.name for page in (ROOT / "docs").iterdir()}


@pytest.mark.parametrize("command", ["report", "sql", "flame", "record", "list"])
def test_a_page_has_every_line_of_the_help_ready_to_paste(pages, command):
    text = " ".join(shown(pages / f"tracelathe-{command}.1").split())
    lines = [" ".join(line.split()) for line in tracelathe(command, "--help").lines]
    wanted = [line.removeprefix("Usage: ").rstrip(":.") for line in lines if line != "Examples:"]
    assert [line for line in wanted if line not in text] == []


def test_the_librarys_page_names_its_functions():
    header = (ROOT / "include/tracelathe/tracelathe.h").read_text()
    named = re.findall(r"tl_\w+\(", shown(ROOT / "docs/libtracelathe.3"))
    assert named
    assert [name for name in named if name not in header] == []


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    result = tracelathe.run("manual", tmp_path / "absent/man1")
    assert (result.status, "absent/man1" in result.err) == (1, True)
