"""Runs those tests of the Python package that need no other package."""

import os
import sys

import pytest

from tests.support.library import BUILD, sanitizers
from tests.support.programs import ROOT, Program


@pytest.mark.native
def test_the_package_by_itself():
    """In a process of its own, as a sanitizer's library must be loaded first."""
    if not (BUILD / "python/tracelathe/_native.abi3.so").exists():
        pytest.skip("the package was not built: it needs Python's headers")
    env = {"PYTHONPATH": str(BUILD / "python")}
    if sanitizers() == "thread":
        pytest.skip("Python is not built for ThreadSanitizer")
    if sanitizers():
        compiler = Program((os.environ.get("CC", "cc"),))
        env["LD_PRELOAD"] = compiler("-print-file-name=libasan.so").out.strip()
        # Python itself does not free all at its exit.
        env |= {"ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    python = Program((sys.executable, "-m", "pytest", "-q"))
    result = python.run("tests/python/test_plain.py", env=env, cwd=ROOT)
    assert result.status == 0, result.out + result.err
