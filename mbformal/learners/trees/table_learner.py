"""The default learner for a table."""

from typing import Any

import numpy as np

from mbformal.errors import InvalidInput, whole_number
from mbformal.learners.journal import Journal
from mbformal.learners.trees.all_trees import AllTrees, Axis, deepest
from mbformal.learners.trees.blend import Blend
from mbformal.learners.trees.columns import GAP, Columns, read_label
from mbformal.learners.trees.grown_trees import HEAT, GrownTrees
from mbformal.learners.trees.kept import Kept
from mbformal.learners.trees.linear import RATES, Linear
from mbformal.learners.trees.part import Part
from mbformal.learners.trees.rule import Rule, best_tree
from mbformal.learners.trees.sample import Sample
from mbformal.learners.trees.search import grow
from mbformal.learners.trees.voter import TableVote

BUDGET = 4_000, 2**21
TREES, WIDTH, CUTS = 16, 32, 24
REGROW = 1.08


class TableLearner(TableVote):
    """Learns any table: any labels, noise, gaps and unseen categories. Weights are floats.

    It is weighted Halving over all shallow trees, deep trees grown on the kept rows, and linear rules.
    Without `features` or `labels` it works them out from the rows as they come.

    >>> learner = TableLearner()
    >>> for age in [40, 5, 17, 20, 18, 19, 3, 70, None, 12] * 3:
    ...     learner.learn_one({"age": age}, "child" if age and age < 18 else "adult")
    >>> learner.predict_one({"age": 9}), learner.mistakes <= learner.bits
    ('child', True)
    >>> print(learner.rule())
    if age <= 17: child  (12 rows)
    else: adult  (18 rows)
    """

    def __init__(self, features: Any = None, labels: Any = None) -> None:
        super().__init__(Columns((), False) if features is None else Columns.of(features), labels)
        self._kept = Kept(np.empty((0, 1)))
        self._grown_at = 0.0
        experts = 1 + len(HEAT) + len(RATES)
        self._blend = Blend([], np.full(experts, 1 / experts))
        if self._labels:
            self._rebuild(Journal())

    def rule(self, max_leaves: int = 20) -> Rule:
        """One readable tree of at most `max_leaves` leaves, made from the kept rows."""
        most = min(whole_number("max_leaves", max_leaves, 1), self._kept.size)
        if not most:
            raise InvalidInput("there is no rule yet: the learner has seen no row")
        sample = self._sample(128, as_declared=True)
        return Rule(self._columns, best_tree(sample, grow(sample, 128, 128, 0), self.labels, most))

    def __repr__(self) -> str:
        return self._summary(f"{len(self.features):,} columns and {len(self._labels):,} labels")

    @property
    def _voters(self) -> Blend:
        return self._blend

    def _learn(self, x: Any, y: Any, journal: Journal) -> None:
        (row, unseen), label = self._columns.read(x), read_label(y)
        self._hear(row, label, journal)
        if unseen:
            journal.assign(self, _columns=self._columns.extended(unseen))
            row, _ = self._columns.read(x)
        self._kept.add(row, self._labels[label], self._rounds, journal)
        if self._rounds.bit_count() == 1:
            self._rebuild(journal)
        elif self._bits >= self._grown_at * REGROW + 1:
            exact, _, linear = self._blend.parts
            journal.assign(self._blend, parts=[exact, self._grown(journal), linear])

    def _widen(self, journal: Journal) -> None:
        if len(self._labels).bit_count() == 1:
            self._rebuild(journal)
        else:
            journal.assign(self, _blend=self._blend.widened())

    def _sample(self, cuts: int, as_declared: bool) -> Sample:
        columns, kept = self._columns.all, self._kept
        most = max(3, min(cuts, 128 * cuts // max(len(columns), 1)))
        return Sample(columns, self._rows(), kept.labels, len(self._labels), most, as_declared)

    def _rows(self) -> Any:
        return self._kept.rows(len(self._columns)) if self._kept.size else np.empty((0, len(self._columns)))

    def _grown(self, journal: Journal) -> GrownTrees:
        journal.assign(self, _grown_at=self._bits)
        sample = self._sample(CUTS, as_declared=False)
        return GrownTrees.of(sample, grow(sample, TREES, WIDTH, self._rounds))

    def _rebuild(self, journal: Journal) -> None:
        columns, rows, labels = self._columns.all, self._rows(), len(self._labels)
        most = max(2, BUDGET[1] // 16 // (labels * max(len(columns), 1)))
        axes = []
        for at, column in enumerate(columns):
            if not column.ordered:
                axes.append(Axis(at, min(len(column.categories), most)))
            elif column.cuts:
                axes.append(Axis.of(at, column))
            elif len(values := np.sort(rows[rows[:, at] < GAP, at])):
                cuts = np.unique(values[np.arange(1, 16) * len(values) // 16])
                if len(cuts := cuts[cuts < values[-1]]):
                    axes.append(Axis(at, len(cuts) + 1, tuple(cuts.tolist())))
        depth = deepest(axes, max(labels, 2), *BUDGET)
        numbers = np.flatnonzero([column.ordered for column in columns])
        categories = np.flatnonzero([not column.ordered for column in columns])
        sizes = np.array([min(len(columns[at].categories), most) for at in categories], np.intp)
        exact, linear = AllTrees(axes, depth, labels), Linear.of(rows, numbers, categories, sizes, labels)
        fresh: list[Part] = [exact, linear]
        if self._blend.parts:
            old: Any = self._blend.parts[0]
            if old.axes == exact.axes and old.counts.shape == exact.counts.shape:
                exact, fresh = old, [linear]
        for row, label in zip(rows, self._kept.labels.tolist(), strict=True):
            for part in fresh:
                part.vote(row).learn(label, Journal())
        journal.assign(self._blend, parts=[exact, self._grown(journal), linear])
