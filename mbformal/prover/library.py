"""The builtins that the checker models. Each takes the interpreter, then Python's arguments."""

import ast
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Protocol

from mbformal.prover import operators
from mbformal.prover.operators import binary, compare, equal, truth
from mbformal.prover.paths import Path, Unmet
from mbformal.prover.values import (
    NUMBER,
    Fault,
    Label,
    Listed,
    Once,
    Unmodelled,
    Weight,
    describe,
    is_integer,
)

SKIP = object()


class Host(Protocol):
    path: Path
    inside: int
    spare_labels: int

    def call(self, function: Any, /, *args: Any) -> Any: ...
    def each(self, listed: Listed, function: Callable[[Any], Any]) -> Listed: ...


def elements(value: Any) -> Listed:
    if isinstance(value, Once) and value.counted:
        return value.listed
    if isinstance(value, Listed):
        return value
    raise Unmodelled(f"iterating over {'a set' if isinstance(value, Once) else describe(value)}")


def _len(host: Host, xs: Any, /) -> Any:
    if not isinstance(xs, Listed):
        raise Unmodelled(f"the length of {describe(xs)}")
    return operators.length(xs)


def _sum(host: Host, xs: Any, /, start: Any = 0) -> Any:
    if isinstance(start, bool):  # it stays a bool just if the list is empty
        raise Unmodelled("a sum that starts from a Boolean")
    parts = [binary(ast.Add, start, 0)]
    for kind, value in elements(xs).entries:
        if isinstance(value, Weight):
            # Inside a comprehension, the weight could be that of one member, repeated.
            if host.inside or value.kind is not kind:
                raise Unmodelled("this sum of weights")
            parts.append(binary(ast.Mult, value.factor, value.mass))
        elif isinstance(value, int) and value in (0, 1):
            parts.append(kind.size if value else 0)
        elif isinstance(value, NUMBER):
            parts.append(binary(ast.Mult, value, kind.size))
        else:
            raise Unmodelled(f"a sum over {describe(value)}")
    return operators.total(parts)


def count(host: Host, xs: Listed, wanted: Any, /) -> Any:
    return operators.length(host.each(xs, lambda v: v if equal(host.path, v, wanted) else SKIP))


def _any(host: Host, xs: Any, /) -> bool:
    return truth(host.path, _filter(host, None, xs).listed)


def _all(host: Host, xs: Any, /) -> bool:
    return not _any(host, host.each(elements(xs), lambda v: not truth(host.path, v)))


def _filter(host: Host, function: Any, xs: Any, /) -> Once:
    def keep(value: Any) -> Any:
        return value if truth(host.path, value if function is None else host.call(function, value)) else SKIP

    return Once(host.each(elements(xs), keep))


def _map(host: Host, function: Any, xs: Any, /) -> Once:
    return Once(host.each(elements(xs), lambda value: host.call(function, value)))


def _zip(host: Host, xs: Any, ys: Any, /, *, strict: Any = False) -> Once:
    left, right = elements(xs).entries, elements(ys).entries
    if [kind for kind, _ in left] != [kind for kind, _ in right] or not isinstance(strict, bool):
        raise Unmodelled("zip of lists that were filtered differently")
    pairs = zip(left, right, strict=True)
    return Once(Listed(tuple((k, Listed.of([a, b], surely_tuple=True)) for (k, a), (_, b) in pairs)))


def _set(host: Host, xs: Any, /) -> Once:
    return Once(elements(xs), counted=False)


def _int(host: Host, value: Any, /) -> Any:
    if not is_integer(value):
        raise Unmodelled(f"int of {describe(value)}")
    return binary(ast.Add, value, 0)


def _abs(host: Host, value: Any, /) -> Any:
    return binary(ast.Sub if compare(host.path, ast.Lt, value, 0) else ast.Add, 0, value)


def _order(path: Path, a: Any, b: Any) -> int:
    """-1, 0 or 1, for numbers, labels and tuples of them."""
    if all(isinstance(value, Listed) and value.surely_tuple for value in (a, b)):
        left, right = a.spelled(), b.spelled()
        if left is not None and right is not None and len(left) == len(right):
            return next(filter(None, (_order(path, *pair) for pair in zip(left, right, strict=True))), 0)
    return -1 if compare(path, ast.Lt, a, b) else int(compare(path, ast.Gt, a, b))


def _extreme(sign: int) -> Callable[..., Any]:
    def choose(host: Host, first: Any, /, *others: Any, key: Any = None) -> Any:
        if others and any(isinstance(value, Once) for value in (first, *others)):
            raise Unmodelled("ordering an iterator")
        listed = first.listed if isinstance(first, Once) else first
        listed = Listed.of([first, *others]) if others else elements(listed)
        ordered = listed.spelled() is not None and not (isinstance(first, Once) and not first.counted)
        if not ordered:
            listed = _representatives(host, listed)
        keys = listed if key is None else host.each(listed, lambda value: host.call(key, value))
        ranked = [(k, value) for (_, k), (_, value) in zip(keys.entries, listed.entries, strict=True)]
        if not ranked:
            raise Fault("ValueError")
        best, tied = ranked[0], False
        for candidate in ranked[1:]:
            order = _order(host.path, candidate[0], best[0]) * sign
            best, tied = (candidate, False) if order > 0 else (best, tied or order == 0)
        if tied and not ordered:
            raise Unmodelled("a min or max whose tie depends on the order of the hypotheses")
        return best[1]

    return choose


def _representatives(host: Host, listed: Listed) -> Listed:
    """The different values in a list of unknown order."""
    found: dict[tuple[type, Any], Any] = {}
    unnamed = []
    for kind, value in listed.entries:
        if not isinstance(value, int | Label):
            raise Unmodelled(f"min or max over {describe(value)} for each hypothesis")
        if value == Label(None):
            unnamed.append(kind.size)
        elif (type(value), value) not in found and truth(host.path, kind.size):
            found[type(value), value] = value
    if len(set(found.values())) < len(found):  # a set keeps only the first of True and 1
        raise Unmodelled("min or max over both Booleans and the integers that equal them")
    if unnamed:
        # Any run can be told with a name for each label that a min or max picks (or raises on).
        # So the unnamed labels need not be candidates, as long as there are names to spare.
        host.spare_labels -= 1
        if host.inside or host.spare_labels < 0:
            raise Unmodelled("so many choices among labels")
        if not found and truth(host.path, operators.total(unnamed)):
            raise Unmet
    return Listed.of(list(found.values()))


MODELS: dict[Any, Callable[..., Any]] = {
    len: _len,
    sum: _sum,
    any: _any,
    all: _all,
    filter: _filter,
    map: _map,
    zip: _zip,
    set: _set,
    int: _int,
    abs: _abs,
    min: _extreme(-1),
    max: _extreme(+1),
    list: lambda host, xs, /: Listed(elements(xs).entries),
    tuple: lambda host, xs, /: elements(xs),
    bool: lambda host, value, /: truth(host.path, value),
    Fraction: lambda host, a, b=1, /: operators.fraction(a, b),
}
