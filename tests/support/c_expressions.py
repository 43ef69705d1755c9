"""Random integer expressions of C, each with its own way to calculate its value."""

import operator
import random
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Type(NamedTuple):
    bits: int
    signed: bool

    def wrap(self, value: int) -> int:
        value %= 1 << self.bits
        return value - (1 << self.bits) if self.signed and value >> self.bits - 1 else value

    def promoted(self) -> "Type":
        return INT if self.bits < 32 else self


INT = Type(32, True)
Fields = Mapping[str, int]


class Expression(NamedTuple):
    text: str
    rank: int  # how tightly its outermost operator binds
    type: Type
    value: Callable[[Fields], int]

    def operand(self, rank: int) -> str:
        return self.text if self.rank >= rank else f"({self.text})"


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_CONDITIONAL, _UNARY, _PRIMARY = 0, 11, 12
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: bool(a or b)),
    "&&": (2, lambda a, b: bool(a and b)),
    "|": (3, operator.or_),
    "^": (4, operator.xor),
    "&": (5, operator.and_),
    "==": (6, operator.eq),
    "!=": (6, operator.ne),
    "<": (7, operator.lt),
    "<=": (7, operator.le),
    ">": (7, operator.gt),
    ">=": (7, operator.ge),
    "<<": (8, operator.lshift),
    ">>": (8, operator.rshift),
    "+": (9, operator.add),
    "-": (9, operator.sub),
    "*": (10, operator.mul),
    "/": (10, _quotient),
    "%": (10, lambda a, b: a - b * _quotient(a, b)),
}
_GIVE_INT = ("||", "&&", "==", "!=", "<", "<=", ">", ">=")


def _common(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions: the wider type, or of equal widths the unsigned one."""
    return max(left.promoted(), right.promoted(), key=lambda t: (t.bits, not t.signed))


def _constant(value: int, suffix: str = "", c_type: Type = INT) -> Expression:
    return Expression(f"{value}{suffix}", _PRIMARY, c_type, lambda _: value)


class Generator:
    """Avoids what C leaves undefined, except signed overflow, which wraps in the kernel."""

    def __init__(self, seed: int, long_size: int) -> None:
        self.rng = random.Random(seed)
        self.types = {
            f"{sign}{bits}": Type(bits, sign == "s") for sign in "su" for bits in (8, 16, 32, 64)
        }
        self.types["long"] = Type(8 * long_size, True)
        self.types["unsigned long"] = Type(8 * long_size, False)
        self.fields = {f"f{index}": name for index, name in enumerate(self.types)}

    def field_values(self) -> dict[str, int]:
        def value(c_type: Type) -> int:
            top = 1 << c_type.bits - 1
            return c_type.wrap(self.rng.choice([0, 1, -1, top, 37, self.rng.getrandbits(64)]))

        return {field: value(self.types[name]) for field, name in self.fields.items()}

    def expression(self, depth: int) -> Expression:
        if depth == 0:
            return self._leaf()
        kinds = [self._binary] * 6 + [self._unary, self._cast, self._conditional]
        return self.rng.choice(kinds)(depth - 1)

    def _leaf(self) -> Expression:
        if self.rng.random() < 0.3:
            suffixes = {"": "s32", "U": "u32", "L": "long", "UL": "unsigned long", "ULL": "u64"}
            suffix, name = self.rng.choice(list(suffixes.items()))
            return _constant(self.rng.choice([0, 1, 7, 255, 2**31 - 1]), suffix, self.types[name])
        field, name = self.rng.choice(list(self.fields.items()))
        return Expression(f"REC->{field}", _PRIMARY, self.types[name], lambda f: f[field])

    def _binary(self, depth: int) -> Expression:
        symbol, (rank, calculate) = self.rng.choice(list(_BINARY.items()))
        left, right = self.expression(depth), self.expression(self.rng.randint(0, depth))
        if symbol in ("<<", ">>", "/", "%"):
            right = _constant(self.rng.randint(1, 31))
        operands = _common(left.type, right.type)
        result = INT if symbol in _GIVE_INT else operands

        def value(fields: Fields) -> int:
            a, b = operands.wrap(left.value(fields)), operands.wrap(right.value(fields))
            return result.wrap(calculate(a, b))

        text = f"{left.operand(rank)} {symbol} {right.operand(rank + 1)}"
        return Expression(text, rank, result, value)

    def _unary(self, depth: int) -> Expression:
        choices: dict[str, Callable[[int], int]] = {
            "-": operator.neg,
            "~": operator.invert,
            "!": operator.not_,
        }
        (symbol, calculate), inner = self.rng.choice(list(choices.items())), self.expression(depth)
        result = INT if symbol == "!" else inner.type.promoted()
        text = f"{symbol} {inner.operand(_UNARY)}"
        return Expression(text, _UNARY, result, lambda f: result.wrap(calculate(inner.value(f))))

    def _cast(self, depth: int) -> Expression:
        (name, result), inner = self.rng.choice(list(self.types.items())), self.expression(depth)
        text = f"({name}){inner.operand(_UNARY)}"
        return Expression(text, _UNARY, result, lambda f: result.wrap(inner.value(f)))

    def _conditional(self, depth: int) -> Expression:
        test, yes, no = (self.expression(depth) for _ in range(3))
        result = _common(yes.type, no.type)
        text = f"{test.operand(_CONDITIONAL + 1)} ? {yes.text} : {no.text}"
        return Expression(
            text,
            _CONDITIONAL,
            result,
            lambda f: result.wrap((yes if test.value(f) else no).value(f)),
        )
