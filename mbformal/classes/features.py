"""Features as users declare them, and the tests that rules make of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any, NamedTuple

import z3

from mbformal.circuit.sorts import Variable
from mbformal.errors import InvalidInput, LimitExceeded, shown, whole_number
from mbformal.limits import MAX_BITS


@dataclass(frozen=True, init=False)
class Cuts:
    """A numeric feature, which rules test by `<= t` for these thresholds, taken in rising order.

    >>> Cuts([65, 18.5])
    Cuts([18.5, 65])
    """

    _thresholds: tuple[Fraction, ...]

    def __init__(self, thresholds: Iterable[Any]) -> None:
        number = Variable(z3.Real("t"), "a threshold of Cuts", "a threshold of Cuts")
        numbers = {Fraction(number.encode(value)) for value in listed("Cuts", thresholds)}
        object.__setattr__(self, "_thresholds", tuple(sorted(numbers)))

    def __repr__(self) -> str:
        return f"Cuts({[plain_number(t) for t in self._thresholds]})"


class Feature(NamedTuple):
    """A feature and its tests: one for each of `values`, which is `(True,)` for a Boolean."""

    name: str
    kind: str  # "bool", "category" or "cuts"
    values: tuple[Any, ...]


class Literal(NamedTuple):
    """The `value`-th test of the `feature`-th feature, or its negation."""

    feature: int
    value: int
    holds: bool = True

    def negated(self) -> "Literal":
        return self._replace(holds=not self.holds)


def read_features(features: Any) -> tuple[Feature, ...]:
    """The `features` argument of a named class, validated."""
    if isinstance(features, Mapping):
        pairs = list(features.items())
    elif isinstance(features, Iterable):
        pairs = [(name, bool) for name in listed("features", features)]
    else:
        count = whole_number("features", features, 1)
        within_limit(count, "features")
        pairs = [(f"x{i}", bool) for i in range(count)]
    if not pairs:
        raise InvalidInput("features is empty: name at least one")
    for name, _ in pairs:
        if not isinstance(name, str):
            raise InvalidInput(f"the feature name {shown(name)} must be a string")
    distinct_names("features", [name for name, _ in pairs])
    return tuple(_feature(str(name), kind) for name, kind in pairs)


def listed(name: str, values: Any) -> list[Any]:
    """A non-empty collection as a list. A set is sorted, so that every run builds the same class."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InvalidInput(f"{name}={shown(values)} must be a list")
    found = sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)
    if not found:
        raise InvalidInput(f"{name} is empty: give at least one value")
    return found


def distinct_names(what: str, names: Iterable[str]) -> None:
    """Refuse names that Z3 would confuse: it ends a name at a NUL, and takes only UTF-8."""
    seen = set()
    for name in names:
        if name in seen:
            raise InvalidInput(f"{what} has {shown(name)} twice")
        if "\0" in name or name.encode(errors="replace").decode() != name:
            raise InvalidInput(f"{what} has {shown(name)}, which holds a NUL or is not valid text")
        seen.add(name)


def within_limit(count: int, what: str) -> None:
    """Refuse, before building it, a class that needs a parameter bit for each of `count` things."""
    if count > MAX_BITS:
        raise LimitExceeded(
            f"the class has over {MAX_BITS:,} {what}, the limit on parameter bits; choose a smaller one"
        )


def tests_of(features: Sequence[Feature], skip_first_category: bool = False) -> list[Literal]:
    """Every test, feature after feature."""
    return [
        Literal(i, j)
        for i, feature in enumerate(features)
        for j in range(skip_first_category and feature.kind == "category", len(feature.values))
    ]


def clauses_of(features: Sequence[Feature], k: int) -> list[tuple[Literal, ...]]:
    """The clauses of 1 to k literals that use a feature once, or a number as `<= a or > b`."""
    parts = [list(_parts(i, feature, k)) for i, feature in enumerate(features)]
    useful = [part for part in parts if part]
    found: list[tuple[Literal, ...]] = []
    for size in range(1, min(k, len(useful)) + 1):
        for chosen in combinations(useful, size):
            for clause in (sum(pieces, ()) for pieces in product(*chosen)):
                if len(clause) <= k:
                    found.append(clause)
                    within_limit(len(found), "clauses")
    return found


def _parts(i: int, feature: Feature, k: int) -> Iterator[tuple[Literal, ...]]:
    count = len(feature.values)
    if feature.kind == "category" and count <= 2:  # a negation would repeat the other test
        yield from ((Literal(i, j),) for j in range(count) if count == 2)
        return
    yield from ((Literal(i, j, holds),) for j in range(count) for holds in (True, False))
    if feature.kind == "cuts" and k > 1:
        within_limit(count * (count - 1) // 2, "clauses")
        yield from ((Literal(i, a), Literal(i, b, False)) for a, b in combinations(range(count), 2))


def plain_number(number: Fraction) -> int | float | Fraction:
    """A threshold as a user would write it, without changing its value."""
    if number.denominator == 1:
        return number.numerator
    if abs(number) < 2**53 and Fraction(str(float(number))) == number:
        return float(number)
    return number


def _feature(name: str, kind: Any) -> Feature:
    if kind is bool:
        return Feature(name, "bool", (True,))
    if isinstance(kind, Cuts):
        return Feature(name, "cuts", kind._thresholds)
    if isinstance(kind, str | bytes | type) or not isinstance(kind, Iterable):
        raise InvalidInput(
            f"feature {shown(name)} is declared as {shown(kind)}; "
            "it must be bool, a list of categories, or Cuts([...])"
        )
    what = f"feature {shown(name)}"
    values = [plain_value(what, value) for value in listed(what, kind)]
    distinct_names(what, map(str, values))
    return Feature(name, "category", tuple(values))


def plain_value(what: str, value: Any) -> str | int:
    """A category or label as a `str`, `int` or `bool`, also where NumPy holds it."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    if type(plain) not in (str, int, bool):
        raise InvalidInput(f"{what} has {shown(value)}; a value must be a str, an int or a bool")
    return plain
