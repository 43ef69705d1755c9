"""The check that keeps the layers of src/ apart must itself notice each kind of breach."""

import sys

import pytest

from tests.support.programs import ROOT, Program

check_layers = Program((sys.executable, str(ROOT / "scripts/check_layers.py")))


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("model/trace.c", "base/error.h", True),
        ("model/trace.c", "model/trace.h", True),
        ("model/trace.c", "sys/types.h", True),
        ("formats/perf/reader.c", "formats/perf/layout.h", True),
        ("engine/open.c", "formats/perf/reader.h", True),
        ("base/error.c", "model/trace.h", False),
        ("formats/perf/reader.c", "formats/tracedat/layout.h", False),
        ("sql/table.c", "index/summary.h", False),
        ("model/trace.c", "../base/error.h", False),
        ("model/trace.c", "trace.c", False),
        ("misc/trace.c", "base/error.h", False),
    ],
)
def test_include(tmp_path, source, header, allowed):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    result = check_layers.run(tmp_path)
    assert (result.status, source in result.out) == ((0, False) if allowed else (1, True))
