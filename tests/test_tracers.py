"""The printers of the function and function_graph tracers, and of stacks."""

import random
from dataclasses import replace

import pytest

from tests.support import options
from tests.support.abi import ALL_ABIS
from tests.support.container import write_container
from tests.support.demo import TICK, bodies, report
from tests.support.kernel_events import FUNCTION, GRAPH_ENTRY, GRAPH_EXIT, KERNEL_STACK, USER_STACK
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

A, B, C = 0x1000, 0x2000, 0x3000
SYMBOLS = {A: "alpha", B: "beta", C: "gamma", 0x4000: "end"}
RETURNING = replace(
    GRAPH_EXIT, fields=[GRAPH_EXIT.fields[0], "unsigned long retval", *GRAPH_EXIT.fields[1:]]
)
CALLED = replace(
    GRAPH_ENTRY,
    name="fgraph_retaddr_entry",
    fields=[*GRAPH_ENTRY.fields, "unsigned long retaddr"],
    id=30,
)


def enter(func, depth):
    return GRAPH_ENTRY(func=func, depth=depth)


def leave(func, depth, ns=1000):
    return GRAPH_EXIT(func=func, depth=depth, calltime=5, rettime=5 + ns)


def calls(printed):
    return [body.partition("|  ")[2] for body in printed]


NESTED = [enter(A, 0), enter(B, 1), leave(B, 1, 1500), leave(A, 0, 23_456)]


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_nesting_folding_and_durations(dat, abi):
    assert bodies(dat, NESTED, symbols=SYMBOLS, abi=abi) == [
        "|  alpha() {",
        "1.500 us   |    beta();",
        "+ 23.456 us  |  }",
    ]


def test_tail_print(dat):
    assert calls(bodies(dat, NESTED, "-O", "tailprint", symbols=SYMBOLS))[-1] == "} /* alpha */"


def test_exit_without_entry(dat):
    assert calls(bodies(dat, [leave(A, 1), enter(B, 1)], symbols=SYMBOLS)) == ["  }", "  beta() {"]


def test_exit_of_another_task_is_not_folded(dat):
    trace = Trace(symbols=SYMBOLS)
    trace.cpu(0).add(SECOND, enter(A, 0), pid=1)
    trace.cpu(0).add(SECOND + 1, leave(A, 0), pid=2)
    assert calls(entry.body for entry in report(trace.write(dat))) == ["alpha() {", "}"]


def test_leaves_fold_across_pages_chunks_and_batches(dat):
    events = [enter(A, 0), *[enter(B, 1), leave(B, 1)] * 20_000]
    printed = bodies(dat, events, symbols=SYMBOLS, compression="zlib")
    assert calls(printed) == ["alpha() {", *["  beta();"] * 20_000]


def random_calls(seed):
    """Three CPUs whose calls interleave, with durations of every size."""
    rng, trace, stacks = random.Random(seed), Trace(symbols=SYMBOLS), {0: [], 1: [], 2: []}
    cpu = 0
    for step in range(6000):
        cpu = rng.randrange(3) if rng.random() < 0.3 else cpu
        stack = stacks[cpu]
        if rng.random() < 0.05:
            event = TICK(n=step)
        elif rng.randrange(8) < len(stack):
            event = leave(stack.pop(), len(stack), rng.randrange(10 ** rng.randint(1, 10)))
        else:
            stack.append(rng.choice([A, B, C]))
            event = enter(stack[-1], len(stack) - 1)
        trace.cpu(cpu).add(SECOND + 100 * step, event, pid=cpu + 1)
    return trace


@pytest.mark.parametrize("flags", ["", "-O tailprint", "-l", "--cpu 1"])
def test_random_calls_print_as_in_trace_cmd(dat, trace_cmd, flags):
    args = ("report", *flags.split(), random_calls(1).write(dat))
    assert tracelathe(*args).lines == trace_cmd(*args).lines


@pytest.mark.parametrize("flags", ["", "-O fgraph:retval-hex", "-O fgraph:retval-dec"])
def test_return_values_print_as_in_trace_cmd(dat, trace_cmd, flags):
    trace = Trace(symbols=SYMBOLS)
    for value in (0, 7, -22, 0xFFFF_8881_0000_0000):
        exits = [RETURNING(func=f, depth=d, retval=value, rettime=900) for f, d in ((B, 1), (A, 0))]
        for event in (enter(A, 0), enter(B, 1), *exits):
            trace.cpu(0).add(SECOND, event)
    args = ("report", *flags.split(), trace.write(dat))
    assert tracelathe(*args).lines == trace_cmd(*args).lines


@pytest.mark.parametrize("flags", ["", "-O parent", "-O parent -O offset", "-O indent=0"])
def test_random_functions_print_as_in_trace_cmd(dat, trace_cmd, flags):
    rng, trace = random.Random(2), Trace(symbols=SYMBOLS)
    for step in range(9000):
        ip, parent = rng.sample([A, B, C], 2)
        trace.cpu(rng.randrange(2)).add(SECOND + step, FUNCTION(ip=ip, parent_ip=parent + 0x24))
    args = ("report", *flags.split(), trace.write(dat))
    assert tracelathe(*args).lines == trace_cmd(*args).lines


@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
@pytest.mark.parametrize("depth", [1, 8, 40])
def test_kernel_stack_is_as_long_as_its_record(dat, abi, depth):
    declared = replace(KERNEL_STACK, fields=["int size", "unsigned long caller[]"])
    trace = Trace(abi=abi, symbols=SYMBOLS)
    payload = trace.payload(declared(size=depth, caller=[B + 4] * depth))
    trace.declare(KERNEL_STACK)
    trace.cpu(0).add_payload(SECOND, payload)
    frames = report(trace.write(dat))[0].body.split("\n")[1:]
    assert frames == ["=> beta (2004)"] * depth


def test_kernel_stack_stops_at_all_ones(dat):
    stack = KERNEL_STACK(size=8, caller=[A, -1, B])
    assert bodies(dat, [stack], symbols=SYMBOLS) == ["<stack trace >\n=> alpha (1000)"]


def ftrace_lines(dat, events, *flags, release="6.12.0"):
    uname = options.text(options.Id.UNAME, f"Linux host {release} x86_64")
    trace = Trace(symbols=SYMBOLS, comms={7: "ls"}, options=[uname])
    for event in events:
        trace.cpu(1).add(26 * SECOND, event, pid=7)
    lines = tracelathe("report", "--style", "ftrace", *flags, trace.write(dat)).lines
    return [line for line in lines if not line.startswith("#")]


def test_kernel_style_of_function_and_stacks(dat):
    events = [
        FUNCTION(ip=A, parent_ip=B + 4),
        KERNEL_STACK(size=2, caller=[A + 1, B + 4, -1]),
        USER_STACK(caller=[0x7F00_0000_1234]),
    ]
    head = "              ls-7       [001] .....    26.000000: "
    assert ftrace_lines(dat, events) == [
        head + "alpha <-beta",
        head + "<stack trace>",
        " => alpha",
        " => beta",
        head + "<user stack trace>",
        " =>  <00007f0000001234>",
    ]


def test_kernel_style_of_the_graph(dat):
    assert ftrace_lines(dat, [*NESTED[:3], TICK(n=3), NESTED[3]]) == [
        " 1)               |  alpha() {",
        " 1)   1.500 us    |    beta();",
        " 1)               |  /* tick: n=3 */",  # The kernel indents from depth 1 on.
        " 1) + 23.456 us   |  }",
    ]


def test_kernel_style_of_the_graph_with_more_columns(dat):
    flags = ["-O", "funcgraph-abstime", "-O", "funcgraph-proc", "-O", "funcgraph-tail"]
    last = ftrace_lines(dat, NESTED, *flags)[-1]
    assert last == "   26.000000 |   1)      ls-7      | + 23.456 us   |  } /* alpha */"


RETURNS = [RETURNING(func=B, depth=1, retval=0xFFFF_FFEA), RETURNING(func=A, retval=16)]


@pytest.mark.parametrize(("release", "word"), [("6.12.0", "= "), ("6.13.0", "ret=")])
def test_kernel_style_of_return_values(dat, release, word):
    assert calls(ftrace_lines(dat, [*NESTED[:2], *RETURNS], release=release)) == [
        "alpha() {",
        f"  beta(); /* {word}-22 */",
        f"}} /* alpha {word}0x10 */",
    ]


def test_callers_in_a_graph(dat, tmp_path):
    events = [CALLED(func=A, retaddr=C + 4), CALLED(func=B, depth=1, retaddr=A + 8), *RETURNS]
    assert calls(ftrace_lines(dat, events, release="6.13.0"))[:2] == [
        "alpha() { /* <-gamma+0x4/0x1000 */",
        "  beta(); /* <-alpha+0x8/0x1000 ret=-22 */",
    ]
    printed = tracelathe("report", dat)
    assert calls(printed.lines[1:3]) == [  # as in trace-cmd 3.4
        "alpha() /* <-gamma+0x4 */ {",
        "  beta(); /* <-alpha+0x8 */ (ret=0xffffffea)",
    ]
    text = tmp_path / "report.txt"
    text.write_text(printed.out)
    assert calls(tracelathe("report", "--style", "ftrace", text).lines)[-3].startswith("alpha() {")


def write_earlier_boot(dat, boot):
    """The kernel was at 0x11000 then and is at 0x1000 now; ext4 has moved the other way."""
    symbols = {A: "_text", B: "beta", C: "_end", 0x7000: "new\t[xfs]"}
    symbols |= {0x90000: "first\t[ext4]", 0x90100: "second\t[ext4]", 0x90200: "last\t[ext4]"}
    trace = Trace(symbols=symbols, options=[options.text(options.Id.LAST_BOOT_INFO, boot)])
    for ip in (0x12004, 0x80104, 0x2004):
        trace.instance("boot_map").cpu(0).add(SECOND, FUNCTION(ip=ip))
    container = trace.container()
    container.modules = (
        b"xfs 4096 0 - Live 0x0000000000007000\next4 4096 1 - Live 0x0000000000090000 (E)\n"
    )
    write_container(container, dat)


def functions(path):
    return [line.split()[-1] for line in tracelathe("report", path).lines[1:]]


@pytest.mark.parametrize("copy", [None, ["convert"], ["cut", "--cpu", "0"]], ids=str)
def test_symbols_are_moved_to_an_earlier_boot(dat, tmp_path, copy):
    write_earlier_boot(dat, "boot_map:11000\t[kernel]\n80000\text4\n")
    path = tmp_path / "copy.dat" if copy else dat
    if copy:
        tracelathe(*copy, "-i", dat, "-o", path)
    assert functions(path) == ["beta", "second", "0x2004"]


def test_symbols_stay_for_the_current_boot(dat):
    write_earlier_boot(dat, "boot_map:# Current\n")
    assert functions(dat)[2] == "beta"
