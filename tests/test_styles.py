"""Choosing a style, and the parts of the kernel's style that the recordings do not show."""

import pytest

from tests.support.demo import TICK, report, ticks
from tests.support.fixtures import kernel_text, recording, trace_cmd_text
from tests.support.programs import split_lines, tracelathe
from tests.support.synthetic import SECOND, Trace

OLD_STYLE = {"TRACELATHE_STYLE": "trace-cmd-3.1"}


def test_environment_sets_the_style():
    text = tracelathe("report", recording("date"), env=OLD_STYLE).out
    assert text == trace_cmd_text("date.dat", "3.1.6")


def test_option_overrides_the_environment():
    text = tracelathe("report", "--style=trace-cmd", recording("date"), env=OLD_STYLE).out
    assert text == trace_cmd_text("date.dat")


def test_unknown_style_names_a_known_one():
    result = tracelathe.run("report", "--style", "ftrase", recording("date"))
    assert result.status == 2
    assert "ftrace" in result.err


def test_kernel_style_has_the_kernels_header():
    ours = tracelathe("report", "--style", "ftrace", recording("printk")).lines
    kernel = split_lines(kernel_text("printk"))
    assert ours[0] == kernel[0]
    assert [line for line in ours if line.startswith("#")][-8:] == kernel[4:12]


@pytest.mark.parametrize(
    ("count", "notice"), [(9, "CPU:0 [LOST 9 EVENTS]"), (None, "CPU:0 [LOST EVENTS]")]
)
def test_kernel_style_of_a_loss(dat, count, notice):
    trace = ticks([SECOND])
    trace.cpu(0).lose(2 * SECOND, count)
    trace.cpu(0).add(2 * SECOND, TICK())
    assert tracelathe("report", "--style", "ftrace", trace.write(dat)).lines[-2] == notice


@pytest.mark.parametrize(
    ("flags", "preempt", "text"),
    [
        (0x01, 0x00, "d...."),
        (0x80, 0x01, "b..1."),
        (0x81, 0x20, "D...2"),
        (0x04, 0x0F, ".n.f."),
        (0x20, 0x00, ".p..."),
        (0x24, 0x00, ".N..."),
        (0x08, 0x00, "..h.."),
        (0x10, 0x00, "..s.."),
        (0x18, 0x00, "..H.."),
        (0x40, 0x00, "..z.."),
        (0x48, 0x00, "..Z.."),
    ],
)
def test_kernel_style_of_context_flags(dat, flags, preempt, text):
    """The letters are those of Documentation/trace/ftrace.rst and of the trace file's header."""
    trace = Trace()
    trace.cpu(0).add(SECOND, TICK(), flags=flags, preempt=preempt)
    assert report("--style", "ftrace", trace.write(dat))[0].flags == text
