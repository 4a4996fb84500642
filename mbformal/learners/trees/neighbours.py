"""The vote of the nearest recent rows. It follows rules that are smooth, or that change with time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mbformal.learners.journal import Journal
from mbformal.learners.trees.columns import Floats, Ints
from mbformal.learners.trees.part import Vote

WEIGHTS = np.array([0.55, 0.9])[:, None] ** np.arange(24)
"""For each expert, what the nearest row weighs, the second nearest, and so on."""


@dataclass
class Neighbours:
    """A ring of vectors. In each, half its squared length stands in the place of the constant."""

    vectors: Floats
    labels: Ints
    kinds: int
    seen: int = 0

    @classmethod
    def blank(cls, inputs: int, labels: int) -> Self:
        rows = min(2048, 2**16 // inputs)
        return cls(np.zeros((rows, inputs)), np.zeros(rows, np.intp), labels)

    def widened(self) -> Self:
        return replace(self, kinds=self.kinds + 1)

    def vote(self, vector: Floats) -> Vote:
        probe = -vector
        probe[0] = 1
        distances = self.vectors[: self.seen].dot(probe)  # half the squared distance, but for a constant
        count = min(self.seen, WEIGHTS.shape[1])
        near = distances.argpartition(count - 1)[:count] if count else self.labels[:0]
        labels = self.labels[near[distances[near].argsort()]]
        votes = WEIGHTS[:, :count].dot(labels[:, None] == np.arange(self.kinds)) + 0.05 / self.kinds

        def learn(label: int, journal: Journal) -> None:
            at, stored = self.seen % len(self.labels), vector.copy()
            stored[0] = vector[1:].dot(vector[1:]) / 2
            journal.put(self.vectors, at, self.vectors[at].copy(), stored)
            journal.put(self.labels, at, self.labels[at], label)
            journal.assign(self, seen=self.seen + 1)

        return Vote(votes / votes.sum(axis=1, keepdims=True), learn)
