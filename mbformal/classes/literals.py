"""The tests that rules make of features."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from mbformal.features import Feature, within_limit


class Literal(NamedTuple):
    """The `value`-th test of the `feature`-th feature, or its negation."""

    feature: int
    value: int
    holds: bool = True

    def negated(self) -> "Literal":
        return self._replace(holds=not self.holds)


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
