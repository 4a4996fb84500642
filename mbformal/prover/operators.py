"""Python's operators on the checker's values. Each is exact, or refuses."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import z3

from mbformal.prover.paths import Path
from mbformal.prover.values import (
    MAX_CONSTANT_BITS,
    NUMBER,
    Fault,
    Instance,
    Label,
    Listed,
    Opaque,
    Unmodelled,
    Weight,
    describe,
    is_integer,
    small,
    term,
)

_RING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_BITWISE = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor}
_ORDER: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_Binary = Callable[[Any, Any], Any]


def _symbolic(a: Any, b: Any = None) -> bool:
    return isinstance(a, z3.ArithRef) or isinstance(b, z3.ArithRef)


def _apply(function: _Binary, a: Any, b: Any) -> Any:
    return function(term(a), term(b)) if _symbolic(a, b) else function(a, b)


def binary(op: type, a: Any, b: Any) -> Any:
    if op is ast.Mult and isinstance(a, NUMBER) and isinstance(b, Weight):
        a, b = b, a
    if op is ast.Mult and isinstance(a, Weight) and isinstance(b, NUMBER):
        return replace(a, factor=binary(op, a.factor, b))
    if op in _RING and isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return _apply(_RING[op], small(a), small(b))
    if op in _BITWISE and isinstance(a, int) and isinstance(b, int):
        return _BITWISE[op](a, b)
    if is_integer(a) and isinstance(b, int):
        # Z3's div and mod round as Python's do while the divisor is positive.
        if op is ast.FloorDiv and b > 0:
            return a / term(b) if _symbolic(a) else a // b
        if op is ast.Mod and b > 0:
            return _apply(operator.mod, a, b)
        if op in (ast.LShift, ast.RShift) and 0 <= b <= MAX_CONSTANT_BITS:
            return binary(ast.Mult if op is ast.LShift else ast.FloorDiv, a, 2**b)
        if op is ast.Pow and isinstance(a, int) and b >= 0 and b * a.bit_length() <= MAX_CONSTANT_BITS:
            return a**b
    raise Unmodelled(f"{op.__name__} of {describe(a)} and {describe(b)} here")


def fraction(numerator: Any, denominator: Any = 1) -> Any:
    if not (isinstance(numerator, NUMBER) and isinstance(denominator, int) and denominator):
        raise Unmodelled(f"a Fraction of {describe(numerator)} and {describe(denominator)}")
    return binary(ast.Mult, numerator, Fraction(1, denominator))


def length(listed: Listed) -> Any:
    return total([kind.size for kind, _ in listed.entries])


def total(numbers: list[Any]) -> Any:
    result = sum(number for number in numbers if not _symbolic(number))
    for number in filter(_symbolic, numbers):
        result = number if type(result) is int and result == 0 else binary(ast.Add, result, number)
    return result


def _holds(path: Path, relation: _Binary, a: Any, b: Any) -> bool:
    outcome = _apply(relation, a, b)
    return path.decide(outcome) if _symbolic(a, b) else outcome


def truth(path: Path, value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, Listed):
        value = length(value)
    if isinstance(value, NUMBER):
        return not _holds(path, operator.eq, value, 0)
    if value is None:
        return False
    raise Unmodelled(f"the truth of {describe(value)}")


def equal(path: Path, a: Any, b: Any) -> bool:
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return _holds(path, operator.eq, a, b)
    if isinstance(a, Label) and isinstance(b, Label) and (a.rank, b.rank) != (None, None):
        return a.rank == b.rank
    if isinstance(a, str) and isinstance(b, str):
        return a == b
    if (a is None or b is None) and all(isinstance(v, NUMBER | Label | None) for v in (a, b)):
        return a is b
    raise Unmodelled(f"comparing {describe(a)} with {describe(b)}")


def _identical(a: Any, b: Any) -> bool:
    # A symbolic number may stand for a bool, and two equal integers may or may not be one object.
    for one, other in ((a, b), (b, a)):
        if isinstance(other, Opaque) or (one is not None and _symbolic(other)):
            break
        if one is None or isinstance(one, bool):
            return a is b
    raise Unmodelled(f"`is` between {describe(a)} and {describe(b)}")


def compare(path: Path, op: type, a: Any, b: Any) -> bool:
    if op in (ast.Eq, ast.NotEq):
        return equal(path, a, b) == (op is ast.Eq)
    if op in (ast.Is, ast.IsNot):
        return _identical(a, b) == (op is ast.Is)
    if isinstance(a, Label) and isinstance(b, Label) and None not in (a.rank, b.rank):
        a, b = a.rank, b.rank
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return _holds(path, _ORDER[op], a, b)
    raise Unmodelled(f"ordering {describe(a)} and {describe(b)}")


def subscript(listed: Any, index: Any) -> Any:
    """`listed[index]` or `listed[index:]`, as far as the order of the list is known."""
    start = index.start if isinstance(index, slice) else index
    if not (isinstance(listed, Listed) and isinstance(start, int) and start >= 0):
        raise Unmodelled(f"this subscript of {describe(listed)}")
    needed = start if isinstance(index, slice) else start + 1
    if not all(kind.placed for kind, _ in listed.entries[:needed]):
        raise Unmodelled("a position past the first, or in a filtered list")
    if isinstance(index, slice):
        return Listed(listed.entries[start:])
    if start >= len(listed.entries):
        raise Fault("IndexError")
    return listed.entries[start][1]


def same(path: Path, a: Any, b: Any) -> bool:
    """Whether two values are surely equal: lists element by element, hypotheses by identity."""
    if a is b:
        return True
    if isinstance(a, Listed) and isinstance(b, Listed):
        left, right = a.spelled(), b.spelled()
        if left is not None and right is not None:
            return len(left) == len(right) and all(same(path, *p) for p in zip(left, right, strict=True))
        ours, theirs = dict(a.entries), dict(b.entries)
        return all(
            (kind in ours and kind in theirs and same(path, ours[kind], theirs[kind]))
            or not truth(path, kind.size)
            for kind in ours | theirs
        )
    if isinstance(a, Instance) and isinstance(b, Instance):
        alike = a.cls is b.cls and a.attributes.keys() == b.attributes.keys()
        return alike and all(same(path, value, b.attributes[name]) for name, value in a.attributes.items())
    if isinstance(a, Weight) and isinstance(b, Weight):
        return a.kind is b.kind and a.mass is b.mass and same(path, a.factor, b.factor)
    if isinstance(a, Label) and isinstance(b, Label):
        return a.rank is not None and a.rank == b.rank
    return isinstance(a, NUMBER) and isinstance(b, NUMBER) and equal(path, a, b)
