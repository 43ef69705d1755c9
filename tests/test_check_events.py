"""`check-events`: whether a file's event formats parse."""

import pytest

from tests.support.demo import ticks
from tests.support.events import EventFormat
from tests.support.fixtures import recording
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND

each_spelling = pytest.mark.parametrize("command", ["check-events", "report --check-events"])


@each_spelling
def test_sound_formats_pass(command):
    assert tracelathe.run(*command.split(), recording("v6")).status == 0


@each_spelling
def test_every_broken_format_is_named_even_if_unused(dat, command):
    trace = ticks([SECOND])
    trace.declare(EventFormat("demo", "unbalanced", ["int a"], '"%d", (REC->a'))
    trace.declare(EventFormat("demo", "misspelt", ["int a"], '"%d", REC->b'))
    result = tracelathe.run(*command.split(), trace.write(dat))
    said = result.out + result.err
    assert result.status in (1, 4)
    assert "unbalanced" in said
    assert "misspelt" in said
    assert "demo:tick" not in said
