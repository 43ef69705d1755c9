import zlib

import pytest

from tests.support.programs import IS_EMULATED, Program, babeltrace, trace_cmds


def pytest_addoption(parser):
    parser.addoption("--one-case", metavar="SEED", help="run each test with one of its parameters")


def pytest_collection_modifyitems(config, items):
    if seed := config.getoption("one_case"):
        shuffled = sorted(items, key=lambda item: zlib.crc32((item.nodeid + seed).encode()))
        chosen = {item.function: item for item in shuffled}
        items[:] = [item for item in items if chosen[item.function] is item]


def pytest_runtest_setup(item):
    if IS_EMULATED and item.get_closest_marker("native"):
        pytest.skip("needs a program of this machine's own architecture")


def _trace_cmd(version: str) -> Program:
    if version not in trace_cmds():
        found = ", ".join(trace_cmds()) or "none"
        pytest.skip(f"needs trace-cmd {version} to compare with (found: {found})")
    return trace_cmds()[version]


@pytest.fixture(scope="session")
def trace_cmd():
    """The release whose text is the default style."""
    return _trace_cmd("3.3.1")


@pytest.fixture(scope="session")
def old_trace_cmd():
    """The release whose text is the trace-cmd-3.1 style."""
    return _trace_cmd("3.1.6")


@pytest.fixture(scope="session")
def babeltrace2():
    return babeltrace() or pytest.skip("needs babeltrace2 2.1.1 to compare with")


@pytest.fixture
def dat(tmp_path):
    """A place for a test's trace."""
    return tmp_path / "trace.dat"
