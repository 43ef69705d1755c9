"""The set-up of tracefs and the commands that control it, judged by the kernel's own files."""

import shutil

import pytest

from .support.guest import run_cases
from .support.programs import tracelathe

# `state` is every setting, and each case starts from the one in /tmp/before.
PRELUDE = r"""
cd /sys/kernel/tracing
cp "$(command -v tracelathe)" /tmp/tracelathe && PATH=/tmp:$PATH
t() { tracelathe "$@"; }
settings='tracing_on current_tracer set_event trace_clock tracing_cpumask set_event_pid
    set_ftrace_pid set_ftrace_filter set_ftrace_notrace buffer_size_kb trace_options
    events/sched/sched_switch/filter events/sched/sched_waking/filter
    events/sched/sched_switch/trigger'
state() {
    ls instances
    grep -H '' $settings set_graph_function max_graph_depth saved_cmdlines_size
    grep -H '' /proc/sys/kernel/ftrace_enabled
    for name in instances/*; do [ -d $name ] && (cd $name; grep -H '' $settings); done
}
mark() { state >/tmp/before; }
unchanged() { state | diff /tmp/before -; }
refused() { t start "$@"; echo $?; unchanged; grep -c precious trace; }
lines() { "$@" | grep -v 'stack tracer' | grep . | sort; }
same() { diff <(lines trace-cmd "$@") <(lines t "$@"); }
await() { until "$@"; do kill -0 $! || return; sleep 0.1; done; }
markers() { for file; do t report $file | grep -o '[a-z_]*: note.*' | tr -d ' '; done; }
address() { grep -m1 " $1$" /proc/kallsyms | cut -d' ' -f1; }
# An instance with a marker, as if from a boot in which $1 lay where the marker's writer is now.
persistent() {
    moved=$((0x$(address $1) - 0x$(address tracing_mark_write)))
    mkdir instances/{real,old} && mount -t tmpfs none instances/old
    ln -s $PWD/instances/real/* instances/old
    trap 'umount instances/old; rmdir instances/{real,old}' EXIT
    echo note >instances/old/trace_marker
}
echo 1410 >buffer_size_kb
"""
SOMEBODY_ELSE = """
mkdir instances/theirs; echo 1 >instances/theirs/events/task/enable
echo mono >trace_clock; echo 1 >tracing_cpumask; echo 200 >buffer_size_kb; echo 1 >set_event_pid
echo vfs_write >set_ftrace_filter; echo 'prev_pid == 77' >events/sched/sched_switch/filter
echo 'traceon if prev_pid == 77' >events/sched/sched_switch/trigger; echo sched_switch >set_event
taskset 1 sh -c 'echo precious >trace_marker'; mark
"""
REFUSALS = {
    "-e sched_swich": "did you mean sched_switch",
    "-e irq:sched_switch": "did you mean sched:sched_switch",
    "-p function_grph": "did you mean function_graph",
    "-e irq -C mono_rw": "did you mean mono_raw",
    "-p function -l vfs_raed": "vfs_read",
    "-e sched_waking -O nostacktrce": "did you mean stacktrace",
    "-e sched_switch -f 'nope == 1'": "Field not found",
    "-e sched_switch -R stacktrace -R hist:keys=nope": "Couldn't find field",
    "-e sched_waking -B new -e nothing_like_it": "list -e",
    "-e sched_waking -M f0": "CPUs that this machine lacks",
    "-e sched_waking -b 2000000000": "smaller -b",
    "-e sched_waking --subbuf-size 8": "Linux 6.8",
    "-B ../x -e irq": "cannot be the name",
}
LISTS = ["-t", "-C", "-B", "-o", "-s", "-e", "-e sched:wak", "-e ^irq", "-e sched_waking -F"]
LISTS += ["-e sched_waking -F --full", "-e sched_switch -l", "-f ^vfs_rea"]
CASES = {
    "unread": """export TMPDIR=/tmp/unread; mkdir $TMPDIR
        t start -e oom; echo note 1 >trace_marker; t stop; t start -e oom
        echo note 2 >trace_marker; echo >set_event; t start -e oom
        echo note 3 >trace_marker; t snapshot -s; echo note 4 >trace_marker; t set -e oom -b 1410
        t set -C mono; t set -C local; t snapshot -f; t start -e oom
        cd $TMPDIR; ls; markers *""",
    "shrunk": """export TMPDIR=/tmp/shrunk; mkdir $TMPDIR
        taskset 1 sh -c 'for n in $(seq 900); do echo note $n >trace_marker; done'
        t set -b 8; t set -b 1410; markers $TMPDIR/* | wc -l""",
    "new tracer": """export TMPDIR=/tmp/tracer; mkdir $TMPDIR
        echo note >trace_marker; t snapshot -s; t set -p blk; t set -p nop; t snapshot -f
        markers $TMPDIR/*""",
    "boot by distance": """persistent vfs_read
        printf 'text delta:\\t%d\\ndata delta:\\t0\\n' $moved >instances/old/last_boot_info
        t extract -B old -o /tmp/old.dat; markers /tmp/old.dat""",
    "boot by address": """persistent do_exit
        printf '%x\\t[kernel]\\n' $((0x$(address _text) - moved)) >instances/old/last_boot_info
        export TMPDIR=/tmp/boot; mkdir $TMPDIR; t set -B old -e oom; markers $TMPDIR/*""",
    "patterns": """t start -e 'sched:sched_wak*' -etask -e irq/softirq_entry -i -e absent \
        -v -e sched_wakeup_new -e '*ipi'; sort set_event""",
    "set": """t set -e irq_handler_exit -v -e task -e 'sched_wak*' && sort set_event
        t set -B extra && ls instances && t set -v -B extra && ls instances""",
    "stop": """t stop; echo lost >trace_marker; t restart; echo kept >trace_marker; t stop
        t show | grep -o 'write: .*'; t snapshot -s; t show | grep -c kept
        t snapshot | grep -c kept; t snapshot -f; t show -s | grep -c 'is freed'
        t restart; echo gone >trace_marker; t clear; grep -c gone trace; t show --tracing_on""",
    "follow": """t clear
        t start -e sched_process_exec -F -c sh -c '/bin/true; /bin/true'; /bin/echo -n
        grep -o 'filename=[^ ]*' trace""",
    "functions": """t clear
        t start -p function -l '^vfs_read$' -l 'vfs_writ*' -n vfs_writev --func-stack
        cat current_tracer options/func_stack_trace set_ftrace_notrace; sort set_ftrace_filter
        grep -m1 -o 'vfs_read <-ksys_read' trace""",
    "old stacks": "t clear; t start -p nop; cat options/func_stack_trace",
    "set stacks": """t set --func-stack; echo $?; t set -l vfs_read; t set --func-stack
        cat options/func_stack_trace; t start -p nop""",
    "settings": """t clear
        t start -e sched_switch -f 'prev_pid==1' -f 'next_pid==2' -R stacktrace:5 \
        -e irq -C mono -M 2 -b 100 -P 1 -T -g vfs_read --max-graph-depth 3 -l schedule:traceon \
        -B one -e task -B two -C boot -e task
        cat events/sched/sched_switch/{filter,trigger} tracing_cpumask set_event_pid \
            options/stacktrace set_graph_function max_graph_depth
        grep -ho '\\[.*]' trace_clock instances/{one,two}/trace_clock""",
    "stat": "same stat && same stat -B two",
    **{f"list {words}": f"same list {words}" for words in LISTS},
    "instances": """t stop -a; cat tracing_on instances/*/tracing_on
        t reset -B one -d; ls instances; t reset -a -d; ls instances; grep -c switch set_event""",
    "reset": """t reset; cat current_tracer set_event set_event_pid tracing_cpumask tracing_on
        cat events/sched/sched_switch/{filter,trigger} set_ftrace_filter | grep -v '^#'""",
    "killed": """mark; tracelathe record -o /tmp/k.dat -e task -C boot -B k -e task &>/dev/null &
        await grep -qs task instances/k/set_event; await grep -q 1 instances/k/tracing_on
        t start -e irq; kill -9 $!; wait; t start -B other -e task; rmdir instances/other
        t reset --killed; unchanged""",
    "reader": """echo task >set_event; exec 5<trace_pipe
        t start -e irq; echo $?; echo >set_event
        t record -o /tmp/robbed.dat -e irq true; echo $?
        t start -e oom; echo $?; echo >set_event""",
    "rights": "setpriv --reuid 1000 tracelathe start -e irq",
    "somebody else": SOMEBODY_ELSE,
    **{words: f"refused {words}" for words in REFUSALS},
    "restored": """t record -o /tmp/r.dat -e sched -f 'common_pid > 0' -e sched_switch \
        -R stacktrace:1 -C boot -M 3 -b 300 -T -D -l vfs_read -n schedule -F -c -B mine -e task \
        true && unchanged""",
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return run_cases(tmp_path_factory.mktemp("controls"), CASES, PRELUDE)


OUTPUTS = {
    "unread": "trace.dat.displaced trace.dat.displaced.2 trace.dat.displaced.3 "
    "trace.dat.displaced.4 " + " ".join(f"tracing_mark_write:note{n}" for n in (1, 2, 4, 3)),
    "shrunk": "900",
    "new tracer": "tracing_mark_write:note",
    "boot by distance": "vfs_read:note",
    "boot by address": "do_exit:note",
    "patterns": "irq:softirq_entry sched:sched_wakeup sched:sched_waking task:task_newtask "
    "task:task_rename",
    "set": "irq:irq_handler_exit irq:softirq_entry extra",
    "stop": "write: kept 0 1 1 0 1",
    "follow": "filename=/usr/bin/sh filename=/bin/true filename=/bin/true",
    "functions": "function 1 vfs_writev vfs_read vfs_write vfs_writev vfs_read <-ksys_read",
    "old stacks": "0",
    "set stacks": "2 1",
    "settings": "(prev_pid==1)&&(next_pid==2) stacktrace:count=5 2 1 1 vfs_read 3 "
    "[mono] [mono] [boot]",
    "instances": "1 0 0 two 1",
    "reset": "nop 3 1 none",
}


@pytest.mark.guest
@pytest.mark.parametrize("name", OUTPUTS)
def test_the_kernel_is_set_as_asked(cases, name):
    assert cases[name].out.split() == OUTPUTS[name].split(), cases[name].err


@pytest.mark.guest
@pytest.mark.parametrize("name", ["stat", *(f"list {words}" for words in LISTS)])
def test_the_lines_are_trace_cmds(cases, name):
    if not shutil.which("trace-cmd"):
        pytest.skip("needs trace-cmd to compare with")
    assert (cases[name].status, cases[name].out) == (0, "")


@pytest.mark.guest
@pytest.mark.parametrize("words", REFUSALS)
def test_a_refused_set_up_changes_nothing_and_keeps_the_events(cases, words):
    assert REFUSALS[words] in cases[words].err
    assert cases[words].lines in (["1", "1"], ["2", "1"])


@pytest.mark.guest
def test_a_recording_puts_back_what_it_found(cases):
    assert (cases["restored"].status, cases["restored"].out) == (0, "")
    assert "a trace was running" in cases["restored"].err


@pytest.mark.guest
def test_a_killed_recording_is_noticed_and_undone(cases):
    assert "another tracelathe is recording" in cases["killed"].err
    assert "'tracelathe reset --killed'" in cases["killed"].err
    assert (cases["killed"].status, cases["killed"].out) == (0, "")


@pytest.mark.guest
def test_a_trace_that_is_being_read_is_left_alone(cases):
    assert cases["reader"].lines == ["1", "1", "0"]
    assert cases["reader"].err.count("is reading a trace") == 2


@pytest.mark.guest
def test_without_rights_it_says_what_to_do(cases):
    assert cases["rights"].status == 1
    assert "sudo" in cases["rights"].err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("start", "nothing to trace"),
        ("start -f x", "after its -e"),
        ("start -R x", "after its -e"),
        ("start -e irq -F", "needs a command"),
        ("start -e irq -c", "needs -F or -P"),
        ("start -p function --func-stack", "choose some with -l"),
        ("start --preset fast", "latency, io, memory or syscalls"),
        ("start -M 0-3", "hexadecimal"),
        ("start -P 1,x", "list of ids"),
        ("start -b 0", "above 0"),
        ("start --profile", "--profile: tracelathe does not support"),
        ("reset -d", "must follow -B"),
        ("show -p -s", "not both"),
        ("snapshot -s -f", "only one"),
        ("list -F", "go with -e"),
        ("stop now", "did not expect 'now'"),
    ],
)
def test_wrong_usage_is_refused_before_tracefs_is_touched(words, message):
    result = tracelathe.run(*words.split())
    assert result.status == 2
    assert message in result.err
