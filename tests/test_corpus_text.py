"""Every ftrace text of ../shared is read whole."""

import json
import re
from collections import Counter

import pytest

from tests.support.corpus import needs_shared
from tests.support.programs import decode, split_lines, tracelathe, unpack_shared

pytestmark = [pytest.mark.corpus, needs_shared]

EVENT = re.compile(r"-\d+ +(?:\([ \d-]+\) )?\[\d+\] +(?:\S{4,5} +)?\d+\.\d+: ")


def test_public_texts():
    paths = sorted((unpack_shared("corpus") / "public/text").iterdir())
    assert paths
    for path in paths:
        rows = [row.rstrip("\r") for row in split_lines(decode(path.read_bytes()))]
        expected = Counter(filter(EVENT.search, rows))
        assert Counter(filter(EVENT.search, tracelathe("report", path).lines)) == expected, path
        if expected:
            counted = json.loads(tracelathe("info", "--format=json", path).out)["events"]
            assert counted == expected.total(), path
