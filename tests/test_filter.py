"""The expressions of --filter and -F, against the same conditions in Python."""

import random
from types import SimpleNamespace

import pytest

from tests.support.abi import BIG_32, LITTLE_64
from tests.support.demo import TICK, numbers, report
from tests.support.events import EventFormat
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

JOB = EventFormat(
    "work",
    "job",
    ["int n", "int a", "short b", "u64 size", "char tag[8]", "__data_loc char[] path"],
    '"n=%d", REC->n',
)
_rng = random.Random(3)
JOBS = [
    SimpleNamespace(
        n=n,
        a=_rng.randint(-4, 4),
        b=_rng.randint(-4, 4),
        size=_rng.choice([0, 4096, 2**63 + 1]),
        tag=_rng.choice(["read", "READ", "readdir", "8 chars!"]),
        path=_rng.choice(["/etc/passwd", "/usr/lib/libc.so", ""]),
    )
    for n in range(400)
]

CONDITIONS = {
    "a == 2": lambda j: j.a == 2,
    "a != -1": lambda j: j.a != -1,
    "b < 0": lambda j: j.b < 0,
    "a >= -2 && b <= 1": lambda j: j.a >= -2 and j.b <= 1,
    "!(a > 0)": lambda j: j.a <= 0,
    "a & 2": lambda j: j.a & 2,
    "(a & 2) == 2": lambda j: j.a & 2,
    "a > b": lambda j: j.a > j.b,
    "a + 1 == 2": lambda j: j.a == 1,
    "a == 1 + 1": lambda j: j.a == 2,
    "a - b - 1 == 0": lambda j: j.a - j.b == 1,
    "a * (b + 1) > n % 5": lambda j: j.a * (j.b + 1) > j.n % 5,
    "size > 0x1000": lambda j: j.size > 4096,
    "size / 1024 == 4": lambda j: j.size == 4096,
    "(a == 1 || a == 2) && b == 3": lambda j: j.a in (1, 2) and j.b == 3,
    "a == 1 || (a == 2 && b == 3)": lambda j: j.a == 1 or (j.a, j.b) == (2, 3),
    'tag == "read"': lambda j: j.tag == "read",
    "tag == '8 chars!'": lambda j: j.tag == "8 chars!",
    'path != ""': lambda j: j.path,
    'tag =~ "^read$"': lambda j: j.tag.lower() == "read",
    'path !~ "lib"': lambda j: "lib" not in j.path,
    'path ~ "/usr/*.so"': lambda j: j.path.endswith(".so"),
    'tag ~ "rea?"': lambda j: j.tag == "read",
    "CPU == 1": lambda j: j.n % 2,
    "common_pid == 2": lambda j: j.n % 3 == 2,
    'COMM == "two"': lambda j: j.n % 3 == 2,
}


@pytest.fixture(scope="module", params=[LITTLE_64, BIG_32], ids=str)
def jobs(request, tmp_path_factory):
    trace = Trace(abi=request.param, comms={1: "one", 2: "two"})
    for job in JOBS:
        trace.cpu(job.n % 2).add(SECOND + job.n, JOB(**vars(job)), pid=job.n % 3)
    trace.cpu(0).add(2 * SECOND, TICK(n=-1))
    return trace.write(tmp_path_factory.mktemp("filter") / "jobs.dat")


def matching(condition):
    return [job.n for job in JOBS if condition(job)]


@pytest.mark.parametrize("text", CONDITIONS)
def test_condition(jobs, text):
    assert numbers(report(jobs, "--filter", f"job: {text}")) == matching(CONDITIONS[text])


def test_filters_are_alternatives(jobs):
    printed = report(jobs, "--filter", "job: a == 2", "--filter", "tick: n < 0")
    assert numbers(printed) == [*matching(lambda j: j.a == 2), -1]


def test_v_negates_the_filters_after_it(jobs):
    printed = report("-v", "-F", "job: a == 2", jobs)
    assert numbers(printed) == [*matching(lambda j: j.a != 2), -1]


MIXED = "job: a == 1 || a == 2 && b == 3"


def test_filter_asks_for_parentheses(jobs):
    result = tracelathe.run("report", jobs, "--filter", MIXED)
    assert (result.status, result.out) == (2, "")
    assert "parenthes" in result.err


def test_f_groups_from_the_left_with_a_notice(jobs):
    assert numbers(report("-F", MIXED, jobs)) == matching(lambda j: j.a in (1, 2) and j.b == 3)
    assert tracelathe("report", "-F", MIXED, jobs).err


def test_unknown_field_suggests_the_near_one(jobs):
    result = tracelathe.run("report", jobs, "--filter", "job: sise > 1")
    assert result.status in (1, 2)
    assert "size" in result.err


def test_division_by_zero_is_survived(jobs):
    kept = numbers(report(jobs, "--filter", "job: 4 / a == 2"))
    assert [n for n in kept if JOBS[n].a] == matching(lambda j: j.a == 2)


@pytest.mark.parametrize("option", ["-F", "--filter"])
@pytest.mark.parametrize(
    "text", ["job: a ==", "job: (a == 1", 'job: tag == "x', 'job: tag =~ "["', "a == 1", "jbo", ""]
)
def test_malformed_filter_is_refused(jobs, option, text):
    result = tracelathe.run("report", option, text, jobs)
    assert result.status in (1, 2)
    assert result.err
    assert "n=" not in result.out


@pytest.mark.parametrize(
    ("tail", "kept"), [("", range(0, 400, 3)), (" && n < 30 || n == 31", [*range(0, 30, 3), 31])]
)
def test_long_list_of_alternatives(dat, tail, kept):
    trace = Trace()
    for n in range(400):
        trace.cpu(0).add(SECOND + n, TICK(n=n))
    alternatives = "||".join(f"n=={n}" for n in range(0, 6000, 3))
    assert numbers(report("-F", f"tick: {alternatives}{tail}", trace.write(dat))) == list(kept)


def test_one_name_in_different_places(dat):
    trace = Trace()
    layouts = [["int n", "int k"], ["int n", "int k"], ["int k", "int n"], ["int n", "short k"]]
    for n, fields in enumerate([*layouts, ["int n"]]):
        event = EventFormat("work", f"e{n}", fields, '"n=%d", REC->n')
        trace.cpu(0).add(SECOND, event(n=n, **({"k": -9} if len(fields) > 1 else {})))
    assert numbers(report("--filter", "work: k == -9", trace.write(dat))) == [0, 1, 2, 3]
