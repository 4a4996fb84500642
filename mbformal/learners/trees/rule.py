"""One decision tree that a person can read, and the search for a good one."""

import datetime
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mbformal.learners.trees.columns import EPOCH, GAP, Column, Columns, Floats, Ints, Label
from mbformal.learners.trees.sample import Sample
from mbformal.learners.trees.search import Layer

Formats = Mapping[str, Callable[[float], str]]


@dataclass(frozen=True)
class Leaf:
    label: Label
    rows: int
    errors: int


@dataclass(frozen=True)
class Split:
    """The test `low <= row[column] <= high`, and the subtrees for the rows that pass and that fail it."""

    column: int
    low: float
    high: float
    yes: "Leaf | Split"
    no: "Leaf | Split"


class Rule:
    """A decision tree. Call it on an instance for a label; a gap fails every test but "is missing".

    It has `leaves` leaves, and is wrong on `errors` of the `rows` rows that it was made from.
    """

    def __init__(self, columns: Columns, root: Leaf | Split) -> None:
        self._columns, self._root = columns, root
        leaves = list(_leaves(root))
        self.leaves = len(leaves)
        self.rows = sum(leaf.rows for leaf in leaves)
        self.errors = sum(leaf.errors for leaf in leaves)

    def __call__(self, x: Any) -> Any:
        row, node = self._columns.read(x)[0], self._root
        while isinstance(node, Split):
            node = node.yes if node.low <= row[node.column] <= node.high else node.no
        return node.label

    def text(self, formats: Formats | None = None) -> str:
        """The tree as lines of text. `formats` maps a column's name to a function that shows its cuts."""
        return "\n".join(self._lines(self._root, formats or {}))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Rule of {self.leaves:,} leaves, wrong on {self.errors:,} of {self.rows:,} rows>"

    def _lines(self, node: Leaf | Split, formats: Formats) -> list[str]:
        if isinstance(node, Leaf):
            return [f"always {_verdict(node)}"]
        lines: list[str] = []
        while isinstance(node, Split):
            test = _test(self._columns.all[node.column], node, formats)
            lines += self._branch(f"{'elif' if lines else 'if'} {test}:", node.yes, formats)
            node = node.no
        return lines + self._branch("else:", node, formats)

    def _branch(self, head: str, node: Leaf | Split, formats: Formats) -> list[str]:
        if isinstance(node, Leaf):
            return [f"{head} {_verdict(node)}"]
        return [head, *(f"    {line}" for line in self._lines(node, formats))]


def best_tree(sample: Sample, layers: list[Layer], labels: Sequence[Label], most: int) -> Leaf | Split:
    """For each size up to `most` leaves, take the tree with the fewest errors. Of those, the likeliest.

    So a leaf must pay for its description, and noise gives a constant.
    """
    # An error outweighs any evidence, which settles ties.
    error = 2 * (sample.evidence(layers[0].counts)[0] * -1 + 1) + 64 * most
    costs: list[Floats] = []  # [depth][cell, leaves - 1]
    for layer, under in zip(layers[::-1], [None, *layers[:0:-1]], strict=True):
        cost = np.full((len(layer.counts), most), math.inf)
        cost[:, 0] = _errors(layer.counts) * error - sample.evidence(layer.counts)
        if under is not None:
            no, yes = costs[0][under.children]
            joined = np.full(no.shape, math.inf)
            for size in np.flatnonzero(np.isfinite(no[:, :-1]).any(axis=0)):
                joined[:, size + 1 :] = np.minimum(
                    joined[:, size + 1 :], no[:, size, None] + yes[:, : -size - 1]
                )
            np.minimum.at(cost, under.parents, joined - sample.log_prior[under.tests, None])
        costs.insert(0, cost)

    def tree(depth: int, cell: int, leaves: int) -> Leaf | Split:
        if leaves == 1:
            counts = layers[depth].counts[cell]
            return Leaf(labels[counts.argmax()], int(counts.sum()), int(_errors(counts)))
        under = layers[depth + 1]
        splits = np.flatnonzero(under.parents == cell)
        no, yes = costs[depth + 1][under.children[:, splits], : leaves - 1]
        joined = no + yes[:, ::-1] - sample.log_prior[under.tests[splits], None]
        split, size = map(int, np.unravel_index(joined.argmin(), joined.shape))
        test, (failed, passed) = under.tests[splits[split]], under.children[:, splits[split]]
        ends = float(sample.low[test]), float(sample.high[test])
        subtrees = tree(depth + 1, passed, leaves - size - 1), tree(depth + 1, failed, size + 1)
        return _joined(Split(int(sample.column[test]), *ends, *subtrees))

    by_size = costs[0][0][np.isfinite(costs[0][0])]
    return tree(0, 0, int((by_size % error + math.log(4) * np.arange(len(by_size))).argmin()) + 1)


def _errors(counts: Ints) -> Ints:
    return counts.sum(axis=-1) - counts.max(axis=-1)


def _joined(split: Split) -> Leaf | Split:
    """One leaf for two that give the same label."""
    yes, no = split.yes, split.no
    if isinstance(yes, Leaf) and isinstance(no, Leaf) and yes.label == no.label:
        return Leaf(yes.label, yes.rows + no.rows, yes.errors + no.errors)
    return split


def _leaves(node: Leaf | Split) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        yield from _leaves(node.yes)
        yield from _leaves(node.no)


def _quoted(text: str) -> str:
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def _verdict(leaf: Leaf) -> str:
    wrong = f", {leaf.errors:,} wrong" if leaf.errors else ""
    return f"{_quoted(str(leaf.label))}  ({leaf.rows:,} row{'s' * (leaf.rows != 1)}{wrong})"


def _test(column: Column, split: Split, formats: Formats) -> str:
    name = _quoted(column.name)
    if split.low == GAP:
        return f"{name} is missing"
    if column.ordered:
        show = formats.get(column.name, _date if column.kind == "date" else _number)
        return f"{name} <= {show(split.high)}"
    if column.kind == "bool" and split.low:
        return name
    return f"{name} = {_quoted(list(column.categories)[int(split.low)])}"


def _number(cut: float) -> str:
    return repr(cut).removesuffix(".0")


def _date(days: float) -> str:
    try:
        return str(EPOCH + datetime.timedelta(days=days)).removesuffix(" 00:00:00")
    except OverflowError:
        return _number(days)
