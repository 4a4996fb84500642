"""Weighted Halving over every decision tree up to a depth."""

from typing import Any

from mbformal.errors import InvalidInput, LimitExceeded, short_repr, whole_number
from mbformal.learners.journal import Journal
from mbformal.learners.trees.all_trees import AllTrees, Axis, deepest
from mbformal.learners.trees.columns import Columns, read_label
from mbformal.learners.trees.voter import TableVote

DEFAULT_BUDGET = 20_000, 2**22
"""The steps of one round, and the floats of the state, within which the default depth stays."""
LIMIT = 2_000_000, 2**26
"""The same for a depth that is asked for."""


class TreeMixture(TableVote):
    """Weighted Halving over every decision tree up to `depth`, none left out. Weights are floats.

    A node splits on all values of a category or Boolean, or halves the cuts that are left of a number;
    gaps and unseen categories have a branch of their own. Without `labels`, it takes them as they come.

    >>> learner = TreeMixture(["a", "b", "c"], [False, True])
    >>> for n in range(80):
    ...     learner.learn_one([n & 1, n >> 1 & 1, n >> 2 & 1], n & 3 in (1, 2))
    >>> learner
    <TreeMixture of depth 3 over 3 columns: 5 mistakes in 80 rounds, 13.8 bits>
    """

    def __init__(self, features: Any, labels: Any = None, *, depth: int | None = None) -> None:
        super().__init__(Columns.of(features), labels)
        self._open = labels is None
        axes = [Axis.of(at, column) for at, column in enumerate(self._columns.all)]
        count = max(len(self._labels), 2)
        if depth is None:
            depth = max(deepest(axes, count, *DEFAULT_BUDGET), 1)
        depth = min(whole_number("depth", depth), sum(len(axis.sizes) for axis in axes))
        _check_size(axes, depth, count)
        self._trees = AllTrees(axes, depth, len(self._labels))

    @property
    def depth(self) -> int:
        """The most splits on the way to a leaf."""
        return self._trees.depth

    def __repr__(self) -> str:
        return self._summary(f"depth {self.depth} over {len(self._columns):,} columns")

    @property
    def _voters(self) -> AllTrees:
        return self._trees

    def _learn(self, x: Any, y: Any, journal: Journal) -> None:
        row, label = self._columns.read(x)[0], read_label(y)
        if label not in self._labels and not self._open:
            raise InvalidInput(f"the label {short_repr(y)} is not one of {short_repr(list(self._labels))}")
        self._hear(row, label, journal)

    def _widen(self, journal: Journal) -> None:
        _check_size(list(self._trees.axes), self.depth, len(self._labels))
        journal.assign(self, _trees=self._trees.widened())


def _check_size(axes: list[Axis], depth: int, labels: int) -> None:
    if depth > (most := deepest(axes, labels, *LIMIT)):
        raise LimitExceeded(
            f"depth={depth} with {labels:,} labels needs over {LIMIT[0]:,} steps a round or "
            f"{LIMIT[1] * 8 >> 20} MiB; these features allow depth={most}, and TableLearner any depth"
        )
