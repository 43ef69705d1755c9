"""Random `print fmt` expressions give the values that C gives them."""

import pytest

from tests.support.abi import ALL_ABIS
from tests.support.c_expressions import Generator, Type
from tests.support.demo import bodies
from tests.support.events import EventFormat


@pytest.mark.parametrize("seed", range(12))
def test_random_expressions(dat, seed):
    abi = ALL_ABIS[seed % len(ALL_ABIS)]
    generator = Generator(seed, abi.long_size)
    fields = [f"{c_type} {name}" for name, c_type in generator.fields.items()]
    events, expected = [], []
    for index in range(200):
        expression = generator.expression(depth=1 + index % 4)
        print_fmt = f'"%lld", (long long)({expression.text})'
        event_format = EventFormat("demo", f"e{index}", fields, print_fmt)
        for _ in range(4):
            values = generator.field_values()
            events.append(event_format(**values))
            expected.append(str(Type(64, signed=True).wrap(expression.value(values))))
    printed = bodies(dat, events, abi=abi)
    wrong = [
        (event.format.print_fmt, event.values, ours, right)
        for event, ours, right in zip(events, printed, expected, strict=True)
        if ours != right
    ]
    assert wrong[:3] == []
