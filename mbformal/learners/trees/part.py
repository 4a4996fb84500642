"""What the voters inside a table learner have in common."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

from mbformal.learners.journal import Journal
from mbformal.learners.trees.columns import Floats


class Vote(NamedTuple):
    """`shares[e, label]` is the vote of a part's expert e. `learn` takes the position of the true label."""

    shares: Floats
    learn: Callable[[int, Journal], None]


class Part(Protocol):
    def vote(self, row: Floats) -> Vote:
        """It changes nothing. The row may have columns that came after the part was built."""

    def widened(self) -> Self:
        """A copy that has one more label."""
