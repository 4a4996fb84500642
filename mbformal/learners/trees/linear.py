"""Softmax regression by AdaGrad, at three rates. It follows rules that add up many small effects."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from mbformal.learners.journal import Journal
from mbformal.learners.trees.columns import GAP, Floats, Ints
from mbformal.learners.trees.part import Vote

RATES = np.array([0.1, 0.4, 1.6])[:, None]
_START = 0.3


@dataclass
class Linear:
    """A number has one input, scaled and clipped. A category has `sizes` inputs, and one for all else."""

    numbers: Ints
    means: Floats
    scales: Floats
    categories: Ints
    sizes: Ints
    weights: Floats
    squares: Floats

    @classmethod
    def of(cls, rows: Floats, numbers: Ints, categories: Ints, sizes: Ints, labels: int) -> Self:
        """One that has learned nothing, with its numbers scaled as they are in these rows."""
        values = rows[:, numbers]
        known = values < GAP
        count = np.maximum(known.sum(axis=0), 1)
        means = values.sum(axis=0, where=known) / count
        spread = np.sqrt(np.square(values - means).sum(axis=0, where=known) / count)
        scales = np.divide(0.7, spread, out=np.zeros(len(numbers)), where=spread > 1e-150)
        shape = 1 + len(numbers) + int((sizes + 1).sum()), len(RATES), labels
        return cls(numbers, means, scales, categories, sizes, np.zeros(shape), np.full(shape, _START))

    def __post_init__(self) -> None:
        self._dense = np.arange(1 + len(self.numbers))
        self._firsts = len(self._dense) + np.cumsum(self.sizes + 1) - self.sizes - 1

    def widened(self) -> Self:
        wider = copy.copy(self)
        wider.weights = np.pad(self.weights, ((0, 0), (0, 0), (0, 1)))
        wider.squares = np.pad(self.squares, ((0, 0), (0, 0), (0, 1)), constant_values=_START)
        return wider

    def vote(self, row: Floats) -> Vote:
        hot = self._firsts + np.minimum(row[self.categories], self.sizes).astype(np.intp)
        inputs = np.concatenate((self._dense, hot))
        values = np.ones(len(inputs))
        if len(self.numbers):
            numbers = row[self.numbers]
            scaled = (np.where(numbers < GAP, numbers, self.means) - self.means) * self.scales
            values[1 : len(self._dense)] = np.minimum(np.maximum(scaled, -3), 3)
        weights = self.weights.take(inputs, axis=0)
        scores = (values @ weights.reshape(len(inputs), -1)).reshape(len(RATES), -1)
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)

        def learn(label: int, journal: Journal) -> None:
            errors = shares.copy()
            errors[:, label] -= 1
            slopes = values[:, None, None] * errors
            squares = self.squares.take(inputs, axis=0) + slopes * slopes
            journal.put(self.squares, inputs, squares)
            journal.put(self.weights, inputs, weights - RATES * slopes / np.sqrt(squares))

        return Vote(shares, learn)
