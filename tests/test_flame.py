"""flame, and with it the stacks of every format."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.binaries import tool
from tests.support.corpus import needs_shared
from tests.support.fixtures import kernel_text, recording, trace_cmd_text
from tests.support.kernel_events import HARDIRQ, SCHED_SWITCH, SCHED_WAKING
from tests.support.programs import reference_perf, tracelathe, unpack_shared
from tests.support.scheduling import ASLEEP, DEAD, Schedule
from tests.support.stacks import ALLOCATORS, AT, add_stack, folded, named_trace, tables
from tests.support.text import entries

SVG = "{http://www.w3.org/2000/svg}"


def without_tasks(stacks):
    joined: Counter[str] = Counter()
    for stack, weight in stacks.items():
        joined[stack.partition(";")[2]] += weight
    return joined


def stacks_in(text):
    frames = [re.findall(r"=> (\S+)", e.rest) for e in entries(text) if "<stack trace" in e.rest]
    return Counter(";".join(reversed(stack)) for stack in frames)


@pytest.mark.parametrize("name", ["event-stacks", "func-stack"])
def test_stacks_are_those_that_trace_cmd_prints(name):
    expected = stacks_in(trace_cmd_text(f"{name}.dat"))
    assert len(expected) > 3
    assert without_tasks(folded(recording(name))) == expected


def test_the_kernels_text_has_stacks_too(tmp_path):
    text = kernel_text("printk-unusual")
    (tmp_path / "trace").write_text(text, errors="surrogateescape")
    assert without_tasks(folded(tmp_path / "trace")) == stacks_in(text) != Counter()


def test_samples_have_the_frames_that_perf_script_prints(tmp_path):
    samples = perf_fixtures.answers()["-i callchain.perf"].strip("\n").split("\n\n")
    expected: Counter[str] = Counter()
    for sample in samples:
        binaries = [path.rpartition("/")[2] for path in re.findall(r"\((.*)\)$", sample, re.M)]
        frames = [name if name[0] == "[" else f"[{name}]" for name in reversed(binaries)]
        expected[";".join(frames)] += 1
    stacks = folded(perf_fixtures.recording("callchain.perf"), "--symfs", tmp_path)
    assert without_tasks(stacks) == expected


def test_each_tasks_samples_are_those_of_perf_report():
    perf = reference_perf() or pytest.skip("needs perf 6.12 to compare with")
    trace = perf_fixtures.recording("plain.perf")
    text = perf("report", "-f", "-i", trace, "--stdio", "-F", "sample,comm").out
    ours: Counter[str] = Counter()
    for stack, count in folded(trace).items():
        ours[stack.split(";")[0]] += count
    assert ours == {comm: int(n) for n, comm in re.findall(r"^ +(\d+) +(\S+)", text, re.M)}


def test_lttngs_callstacks_are_named_by_a_given_list(tmp_path, babeltrace2):
    session = ctf_fixtures.session("lttng-kernel-types")
    lists = re.findall(r"callstack_kernel = \[(.*?) \], ", babeltrace2(session).out)
    expected = sum(len(re.findall(r"0xFFFFFFFF8", frames)) for frames in lists)
    (tmp_path / "kallsyms").write_text("ffffffff80000000 T text\nffffffff90000000 T end\n")
    stacks = folded(session, "--kallsyms", tmp_path / "kallsyms")
    assert sum(stack.split(";").count("text") * n for stack, n in stacks.items()) == expected > 0


@pytest.mark.parametrize("options", [["--threads", 1], ["--threads", 4, "--memory", "64K"]])
def test_a_stack_finds_its_event_past_interrupts_and_page_ends(dat, options):
    trace = named_trace()
    for number in range(2):
        cpu = trace.cpu(number)
        for time in range(1000, 151_000, 100):
            cpu.add(time, ALLOCATORS[0](call_site=AT["copy"], ptr=time, bytes_alloc=8))
            if time % 700 == 0:
                cpu.add(time + 1, SCHED_WAKING(pid=2), flags=HARDIRQ)
                add_stack(cpu, time + 2, "irq", "tick", flags=HARDIRQ)
            add_stack(cpu, time + 3, "main", "read")
    trace.write(dat)
    assert folded(dat, "--weight", "bytes", *options) == {"one;main;read": 2 * 1500 * 8}
    assert folded(dat, "--event", "sched_waking", *options) == {"one;irq;tick": 2 * 214}
    assert folded(dat, "--field", "bytes_alloc", "--cpu", 1, *options) == {"one;main;read": 12000}


def test_a_stack_after_a_loss_belongs_to_no_earlier_event(dat):
    trace = named_trace()
    trace.cpu(0).add(10, ALLOCATORS[0](call_site=AT["copy"], ptr=64, bytes_alloc=8))
    trace.cpu(0).lose(20, 5)
    add_stack(trace.cpu(0), 20, "main")
    result = tracelathe("flame", trace.write(dat), "--weight", "bytes")
    assert result.lines == ["one;copy 8"]
    assert "5 events were lost" in result.err


def test_time_off_the_cpu_goes_to_the_stack_that_left_it(dat):
    trace = named_trace()
    names = {1: "one", 2: "two"}
    for time, cpu, old, new in [(100, 0, 1, 2), (130, 0, 2, 0), (400, 1, 0, 1), (1000, 0, 0, 2)]:
        comms = {"prev_comm": names.get(old, "idle"), "next_comm": names.get(new, "idle")}
        trace.cpu(cpu).add(time, SCHED_SWITCH(prev_pid=old, next_pid=new, **comms), old)
        add_stack(trace.cpu(cpu), time + 1, "main", "read" if old == 1 else "copy", pid=old)
    off_cpu = (trace.write(dat), "--weight", "off-cpu")
    assert folded(*off_cpu) == {"one;main;read": 300, "two;main;copy": 870}
    assert folded(*off_cpu, "--task", "two") == {"two;main;copy": 870}
    assert folded(*off_cpu, "--begin", "0.0000005") == {"two;main;copy": 870}


def test_a_dead_task_does_not_wait_for_its_id_to_return(dat):
    schedule = Schedule()
    for time, to, state in [(0, 7, ASLEEP), (10, 0, DEAD), (900, 7, ASLEEP), (910, 0, ASLEEP)]:
        schedule.switch(time, 0, to, state)
    schedule.switch(950, 0, 7)
    assert folded(schedule.trace.write(dat), "--weight", "off-cpu") == {"t7": 40_000}


@pytest.mark.corpus
@needs_shared
def test_three_recorders_agree_on_time_off_the_cpu():
    folder = unpack_shared("corpus") / "recorded/three-recorders"
    first, *others = (
        folded(folder / name, "--weight", "off-cpu")["workload"]
        for name in ("trace.dat", "perf.data", "lttng")
    )
    assert first > 10**9
    assert others == pytest.approx([first, first], rel=0.001)


def test_self_time_adds_up_to_that_of_funcs():
    leaves: Counter[str] = Counter()
    for stack, weight in folded(recording("graph-small")).items():
        leaves[stack.rpartition(";")[2]] += weight
    rows = tables("funcs", recording("graph-small"))["functions"]
    assert leaves == {row["name"]: row["self_ns"] for row in rows if row["self_ns"]}


@pytest.fixture
def odd_names(dat):
    trace = named_trace()
    trace.symbols[AT["read"]] = "<b>&amp;\"']]>\x01;é"
    for time, stack in enumerate([("main", "read")] * 3 + [("main",)]):
        trace.cpu(0).add(10 + 2 * time, SCHED_WAKING(pid=2))
        add_stack(trace.cpu(0), 11 + 2 * time, *stack)
    return trace.write(dat)


def test_the_drawing_is_to_scale_and_keeps_names_as_text(odd_names, tmp_path):
    assert tracelathe("flame", odd_names, "-o", tmp_path / "out.svg").out == ""
    page = ElementTree.parse(tmp_path / "out.svg").getroot()
    assert {element.tag.removeprefix(SVG) for element in page.iter()} == {
        *("svg", "style", "script", "rect", "text", "title", "g")
    }
    frames = [(g[0].text, g[1].get("width")) for g in page.iterfind(f"{SVG}g/{SVG}g")]
    assert frames == [
        *((f"{name} (4, 100.00%)", "1200.00") for name in ("all", "one", "main")),
        ("<b>&amp:\"']]>_:é (3, 75.00%)", "900.00"),
    ]


# As much of a browser as the drawing's script uses.
BROWSER = """
const make = ({text, attributes, children}) => ({
  textContent: text, children: children.map(make), classes: new Set(), attributes,
  dataset: {x: attributes['data-x'], w: attributes['data-w']},
  getAttribute: name => attributes[name], setAttribute(name, value) { attributes[name] = value; },
  get classList() { return {toggle: (c, on) => this.classes[on ? 'add' : 'delete'](c)}; },
});
const page = make(%s), prompt = () => '^<b', addEventListener = () => {};
const document = {getElementById: id => page.children.find(child => child.attributes.id === id)};
%s
const leaf = document.getElementById('frames').children[3], button = byId('search');
leaf.onclick();
button.onclick();
console.log(leaf.children[1].attributes.width, [...leaf.classes].join(), button.textContent);
"""


def test_the_drawing_zooms_and_searches(odd_names):
    def plain(node):
        return {"text": node.text or "", "attributes": node.attrib, "children": [*map(plain, node)]}

    page = ElementTree.fromstring(tracelathe("flame", odd_names, "-o", "-").out)
    script = BROWSER % (plain(page), page.findtext(f"{SVG}script"))
    assert tool("node")(input=script.encode()).out == "1200 found Matched 75.0%\n"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ([], 1, "record -T"),
        (["--weight", "samples"], 1, "perf record -g"),
        (["--weight", "off-cpu"], 1, "-e sched_switch"),
        (["--weight", "heavy"], 2, "'heavy' is not samples"),
        (["--field", "bytes_rq"], 2, "bytes_req"),
        (["--weight", "bytes", "-o", recording("kmem")], 1, "would replace the input"),
    ],
)
def test_what_cannot_be_done_is_explained(options, status, message):
    result = tracelathe.run("flame", recording("kmem"), *options)
    assert (result.status, result.out) == (status, "")
    assert message in result.err
