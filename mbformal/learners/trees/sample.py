"""Kept rows as bit sets, so that one array operation scores every test in many cells."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mbformal.learners.trees.columns import GAP, Column, Floats, Ints

Bits = NDArray[np.uint64]

PRIOR = 0.1
"""The count that a leaf starts with for every label, when a split is scored."""


class Sample:
    """Rows, and the tests `low <= row[column] <= high` that divide them.

    A set of rows is a column of 64-bit words, in which each label has words of its own. A column of the
    table has at most `most` tests. With `as_declared`, a number is cut at its declared cuts or at a value
    that it has; without, halfway between two values.
    """

    def __init__(
        self, columns: Sequence[Column], rows: Floats, labels: Ints, kinds: int, most: int, as_declared: bool
    ) -> None:
        sizes = np.bincount(labels, minlength=kinds)
        self._ends = np.cumsum(np.maximum(-(-sizes // 64), 1))
        self._starts = np.append(0, self._ends[:-1])
        order = np.argsort(labels, kind="stable")
        places = np.arange(len(labels)) + (64 * self._starts - np.cumsum(sizes) + sizes)[labels[order]]
        table = np.full((len(columns), 64 * self._ends[-1]), np.nan)
        table[:, places] = rows[order, : len(columns)].T
        present = np.zeros(table.shape[1], bool)
        present[places] = True
        self.everyone = _packed(present[None]).T

        # Rare labels get as many cuts as common ones.
        weights = 1 / sizes[labels[order]]
        lows, highs, sets = [np.empty(0)], [np.empty(0)], [np.empty((0, len(self.everyone)), np.uint64)]
        for column, values in zip(columns, table, strict=True):
            if column.ordered:
                low, high = _cuts(values[places], weights, most, column.cuts, as_declared)
                passes = values <= high[:, None]
                if len(low) and low[-1] == GAP:
                    passes[-1] = values == GAP
            else:
                low = high = _categories(values[places], len(column.categories), most)
                passes = values == low[:, None]
            lows.append(low)
            highs.append(high)
            sets.append(_packed(passes))
        self.low, self.high = np.concatenate(lows), np.concatenate(highs)
        self.passes = np.ascontiguousarray(np.concatenate(sets).T)
        tests = np.array([len(low) for low in lows[1:]], np.intp)
        self.column = np.repeat(np.arange(len(columns)), tests)
        self.tests_of_column = tests[tests > 0]
        self.log_prior = -np.log(tests[self.column] * len(self.tests_of_column))

        steps = np.arange(len(labels))
        self._by_label = np.append(0, np.cumsum(np.log(steps + PRIOR)))
        self._by_size = np.append(0, np.cumsum(np.log(steps + PRIOR * kinds)))

    def counts(self, cells: Bits) -> Ints:
        """How many rows of each label each cell has."""
        return np.add.reduceat(np.bitwise_count(cells), self._starts, dtype=np.intp).T

    def evidence(self, counts: Ints) -> Floats:
        """The log probability that a leaf gives to labels with these counts."""
        return self._by_label[counts].sum(axis=-1) - self._by_size[counts.sum(axis=-1)]

    def gains(self, cells: Bits, counts: Ints) -> Floats:
        """The evidence that each test adds in each cell, or minus infinity if it divides nothing."""
        gains = np.zeros((len(counts), len(self.low)))
        passed = np.zeros(gains.shape, np.intp)
        for label in np.flatnonzero(counts.any(axis=0)):
            words = slice(self._starts[label], self._ends[label])
            holders = np.flatnonzero(counts[:, label])
            step = max(1, 2**16 // self.passes[words].size)  # so that the words stay in the CPU's cache
            yes = np.concatenate(
                [
                    np.bitwise_count(cells[words, some, None] & self.passes[words, None]).sum(0, np.uint16)
                    for some in (holders[at : at + step] for at in range(0, len(holders), step))
                ],
                dtype=np.intp,
            )
            gains[holders] += self._by_label[yes] + self._by_label[counts[holders, label, None] - yes]
            passed[holders] += yes
        failed = counts.sum(axis=1)[:, None] - passed
        gains -= self._by_size[passed] + self._by_size[failed] + self.evidence(counts)[:, None]
        gains[(passed == 0) | (failed == 0)] = -math.inf
        return gains


def _packed(sets: NDArray[np.bool_]) -> Bits:
    return np.packbits(sets, axis=1).view(np.uint64)


def _categories(values: Floats, known: int, most: int) -> Floats:
    """The commonest values, a gap among them. Of just two, one test says all."""
    counts = np.bincount(np.where(values == GAP, known + 1, values).astype(np.intp), minlength=known + 2)
    kinds = np.count_nonzero(counts)
    counts[known] = 0  # the categories past the limit have no name
    found = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])
    if kinds <= 2:
        found = found[found < known][-1:] if kinds == 2 else found[:0]
    return np.where(found > known, GAP, found)


def _cuts(
    values: Floats, weights: Floats, most: int, declared: tuple[float, ...] | None, as_declared: bool
) -> tuple[Floats, Floats]:
    """The ends of the tests of a number: cuts at quantiles, and a test for a gap if there is one."""
    order = np.argsort(values)
    ranked = values[order]
    known = int(np.searchsorted(ranked, GAP))
    steps = np.flatnonzero(ranked[1:known] != ranked[: max(known - 1, 0)])
    if len(steps) > most:
        below = np.cumsum(weights[order])[steps]
        steps = steps[np.unique(np.searchsorted(below, np.linspace(below[0], below[-1], most + 2)[1:-1]))]
    if not as_declared:
        high = (ranked[steps] + ranked[steps + 1]) / 2
    elif declared is None:
        high = ranked[steps]
    else:
        high = np.array(declared)
        high = high[np.unique(np.searchsorted(high, ranked[steps]).clip(max=len(high) - 1))]
    low = np.full(len(high), -math.inf)
    return (np.append(low, GAP), np.append(high, GAP)) if 0 < known < len(values) else (low, high)
