"""hist."""

import re
from collections import Counter

from tests.support import perf_fixtures
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import tracelathe
from tests.support.stacks import add_entry, add_exit, by, folded, named_trace, tables
from tests.support.text import entries


def trees(text):
    """Without our last lines, and the shares of a total that trace-cmd makes too large."""
    return re.sub(r"^  %\S+", "", text.removesuffix("\nNo events were lost.\n"), flags=re.M)


def test_the_text_is_that_of_trace_cmd_where_no_counts_tie(dat, trace_cmd):
    trace, time = named_trace(), 10
    chains = [
        "main read copy",
        "main irq read copy",
        "main tick copy",
        "irq tick copy",
        "read copy",
    ]
    for power, chain in enumerate(chains):
        for _ in range(3**power):
            calls = list(enumerate(chain.split()))
            for depth, name in calls:
                add_entry(trace.cpu(0), time := time + 1, name, depth)
            for depth, name in reversed(calls):
                add_exit(trace.cpu(0), time, time := time + 1, name, depth)
    trace.write(dat)
    for flags in ([], ["-P"]):
        theirs = trees(trace_cmd("hist", *flags, "-i", dat).out)
        assert trees(tracelathe("hist", *flags, "-i", dat).out) == theirs


def test_the_function_tracers_chains_are_those_of_trace_cmd(trace_cmd):
    def counted(text):
        lines = re.findall(r"%[\d.]+.* # ?\d+$", text, re.M)
        # Several functions have this name, and trace-cmd keeps them apart.
        return Counter(line for line in lines if "mod_lruvec_page_state.constprop" not in line)

    ours = counted(tracelathe("hist", recording("function")).out)
    assert ours == counted(trace_cmd("hist", recording("function")).out) != Counter()


def test_each_event_counts_once_with_its_stack():
    events = [e for e in entries(trace_cmd_text("event-stacks.dat")) if e.name != "kernel_stack"]
    rows = tables("hist", recording("event-stacks"))["functions"]
    counts = Counter((event.tid, event.name) for event in events)
    assert {(row["tid"], row["name"]): row["count"] for row in rows} == counts


def test_chains_follow_a_task_to_another_cpu(dat):
    trace = named_trace()
    add_entry(trace.cpu(1), 100, "main", 0)
    add_entry(trace.cpu(0), 110, "read", 1)
    add_exit(trace.cpu(0), 110, 150, "read", 1)
    add_exit(trace.cpu(0), 100, 200, "main", 0)
    chains = tables("hist", trace.write(dat))["chains"]
    assert by(chains, "stack", "count") == {"main": (1,), "main;read": (1,)}


def test_a_call_across_the_edge_of_a_window_counts_where_it_ends(dat):
    trace = named_trace()
    add_entry(trace.cpu(0), 100, "read", 0)
    add_exit(trace.cpu(0), 100, 110, "read", 0)
    add_entry(trace.cpu(0), 120, "copy", 0)
    add_exit(trace.cpu(0), 120, 200, "copy", 0)
    trace.write(dat)
    assert by(tables("hist", dat, "--end", "50%")["chains"], "stack", "count") == {"read": (1,)}
    assert by(tables("hist", dat, "--begin", "50%")["chains"], "stack", "count") == {"copy": (1,)}


def test_samples_count_for_the_function_that_they_hit(tmp_path):
    trace = (perf_fixtures.recording("callchain.perf"), "--symfs", tmp_path)
    leaves: Counter[str] = Counter()
    for stack, count in folded(*trace).items():
        leaves[stack.rpartition(";")[2]] += count
    assert {r["name"]: r["count"] for r in tables("hist", "-P", *trace)["functions"]} == leaves


def test_a_long_text_is_in_order_at_any_number_of_threads(dat):
    trace = named_trace()
    calls = {tid: 1 + tid % 3 for tid in range(1000, 6000)}
    time = 0
    for tid, count in calls.items():
        for _ in range(count):
            time += 10
            add_entry(trace.cpu(0), time, "main", 0, tid)
            add_exit(trace.cpu(0), time, time + 5, "main", 0, tid)
    path = trace.write(dat)
    expected = sorted(calls.items(), key=lambda item: -item[1])
    for threads in ("1", "4"):
        text = tracelathe("hist", "--threads", threads, path).out
        found = re.findall(r"\((\d+)\) .* main #(\d+)", text)
        assert [(int(tid), int(count)) for tid, count in found] == expected
