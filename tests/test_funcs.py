"""funcs."""

import re
import struct
from collections import defaultdict

import pytest

from tests.support.binaries import addresses, build_id, compile_program
from tests.support.ctf_packets import BARE_TRACE, write_bare
from tests.support.fixtures import recording
from tests.support.programs import tracelathe
from tests.support.stacks import add_entry, add_exit, by, named_trace, tables

COLUMNS = ("count", "total_ns", "self_ns", "max_ns")


def functions(*args):
    return by(tables("funcs", *args)["functions"], "name", *COLUMNS)


def test_times_are_those_of_the_raw_records(trace_cmd):
    text = trace_cmd("report", "-R", recording("graph-small")).out
    records = (
        r"-(\d+) .*funcgraph_\w+: +func=(\S+) .*depth=(\d+)(?:.*calltime=(\w+) rettime=(\w+))?"
    )
    inside: dict[tuple[str, int], int] = defaultdict(int)
    calls = defaultdict(list)
    for tid, name, depth, start, end in re.findall(records, text):
        if not end:
            inside[tid, int(depth) + 1] = 0
            continue
        duration = int(end, 16) - int(start, 16)
        calls[name].append((duration, duration - inside.pop((tid, int(depth) + 1), 0)))
        inside[tid, int(depth)] += duration
    assert len(calls) > 20
    rows = tables("funcs", recording("graph-small"))["functions"]
    assert by(rows, "name", "count", "total_ns", "max_ns") == {
        name: (len(times), sum(total for total, _ in times), max(times)[0])
        for name, times in calls.items()
    }
    # The fixture lacks the entries of a few calls.
    whole = {row["name"]: row["self_ns"] for row in rows if not row["partial"]}
    assert whole == {name: sum(own for _, own in calls[name]) for name in whole}
    assert len(whole) > 0.9 * len(rows)


def test_calls_follow_a_task_to_another_cpu_and_start_before_the_window(dat):
    trace = named_trace()
    add_entry(trace.cpu(1), 100, "main", 0)
    add_entry(trace.cpu(1), 110, "read", 1)
    add_entry(trace.cpu(1), 120, "tick", 0, pid=2)
    add_exit(trace.cpu(1), 120, 125, "tick", 0, pid=2)
    add_exit(trace.cpu(0), 110, 150, "read", 1)
    add_exit(trace.cpu(0), 100, 200, "main", 0)
    main = {"main": (1, 100, 60, 100)}
    assert functions(trace.write(dat), "--tid", 1) == {**main, "read": (1, 40, 40, 40)}
    assert functions(dat, "--begin", "0.000000160") == main


def test_a_call_across_a_loss_has_its_own_duration_but_no_self_time(dat):
    trace = named_trace()
    add_entry(trace.cpu(0), 100, "main", 0)
    trace.cpu(0).lose(200, 2)
    add_exit(trace.cpu(0), 100, 200, "main", 0)
    assert functions(trace.write(dat)) == {"main": (1, 100, None, 100)}


def lttng_calls(tmp_path, provider, flags):
    (tmp_path / "a.c").write_text("void leaf(void) {}\nint main(void) { return 0; }\n")
    program = compile_program("cc", str(tmp_path / "a.c"), tmp_path / "a", *flags)
    at = addresses(program)
    base, shift = (0x400000, 0) if "-no-pie" in flags else (0x7000000, 0x7000000)
    exit_fields = "u64 addr, call_site;" if provider == "cyg_profile" else ""
    text = f"""{BARE_TRACE}clock {{ name = c; }};
    typealias integer {{ size = 64; map = clock.c.value; }} := time;
    stream {{
        event.header := struct {{ u8 id; time timestamp; }};
        event.context := struct {{ u32 _vpid, _vtid; }};
    }};
    event {{ name = "lttng_ust_statedump:bin_info"; id = 0;
        fields := struct {{ u64 _baddr, _memsz; string _path; }}; }};
    event {{ name = "lttng_ust_{provider}:func_entry"; id = 1; fields := struct {{ u64 addr; }}; }};
    event {{ name = "lttng_ust_{provider}:func_exit"; id = 2;
        fields := struct {{ {exit_fields} }}; }};
    event {{ name = "lttng_ust_statedump:build_id"; id = 3;
        fields := struct {{ u64 _baddr, __build_id_length; u8 _build_id[__build_id_length]; }}; }};
    """
    stream = struct.pack("<BQIIQQ", 0, 1, 7, 7, base, 1 << 20) + bytes(program) + b"\0"
    stream += struct.pack("<BQIIQQ20s", 3, 2, 7, 7, base, 20, build_id(program))
    calls = [(1, 10, 7, "main"), (1, 20, 8, "leaf"), (1, 30, 7, "leaf")]
    for kind, time, tid, name in [
        *calls,
        (2, 35, 8, "leaf"),
        (2, 50, 7, "leaf"),
        (2, 90, 7, "main"),
    ]:
        words = [at[name] + shift, 0][: 1 if kind == 1 else 2 if exit_fields else 0]
        stream += struct.pack(f"<BQII{len(words)}Q", kind, time, 7, tid, *words)
    (tmp_path / "ust").mkdir()
    return write_bare(tmp_path / "ust", text, stream)


@pytest.mark.parametrize("flags", [("-fpie", "-pie"), ("-no-pie",)])
@pytest.mark.parametrize("provider", ["cyg_profile", "cyg_profile_fast"])
def test_lttngs_calls_are_named_from_the_programs_that_it_lists(tmp_path, provider, flags):
    trace = lttng_calls(tmp_path, provider, flags)
    assert functions(trace) == {"main": (1, 80, 60, 80), "leaf": (2, 35, 35, 20)}


def test_a_program_that_was_built_anew_names_none_of_lttngs_calls(tmp_path):
    trace = lttng_calls(tmp_path, "cyg_profile", ["-no-pie"])
    (tmp_path / "a.c").write_text("void other(void) {}\nint main(void) { return 0; }\n")
    compile_program("cc", str(tmp_path / "a.c"), tmp_path / "a", "-no-pie")
    result = tracelathe.run("funcs", trace)
    assert result.status == 0
    assert "other" not in result.out
    assert "not the build that was recorded" in result.err


def test_without_calls_it_says_how_to_record_them():
    result = tracelathe.run("funcs", recording("kmem"))
    assert result.status == 1
    assert "record -p function_graph" in result.err
