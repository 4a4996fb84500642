"""Weighted Halving over the experts of several parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mbformal.learners.journal import Journal
from mbformal.learners.trees.columns import Floats
from mbformal.learners.trees.part import Part, Vote

LOG = None


@dataclass
class Blend:
    """In round t, a share 1 / (t + 1) of the weight is spread evenly, so no expert is ever left behind."""

    parts: Sequence[Part]
    weights: Floats
    rounds: int = 0

    def widened(self) -> Self:
        return replace(self, parts=[part.widened() for part in self.parts])

    def vote(self, row: Floats) -> Vote:
        votes = [part.vote(row) for part in self.parts]
        shares = np.concatenate([vote.shares for vote in votes])

        def learn(label: int, journal: Journal) -> None:
            if LOG is not None:
                LOG.append((shares, label))
            for vote in votes:
                vote.learn(label, journal)
            weights, spread = self.weights * shares[:, label], 1 / (self.rounds + 2)
            weights = weights * ((1 - spread) / weights.sum()) + spread / len(weights)
            journal.assign(self, weights=weights, rounds=self.rounds + 1)

        return Vote((self.weights @ shares)[None], learn)
