"""The library's learners as machines with small states, for the adversary's search."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import accumulate
from typing import Any

from mbformal.learners import lies
from mbformal.learners.elimination import Elimination
from mbformal.learners.halving import Halving
from mbformal.learners.perceptron import Perceptron, read_vector
from mbformal.learners.standard_optimal import Solved
from mbformal.learners.weighted_majority import WeightedMajority, heaviest, powers
from mbformal.learners.winnow import Winnow
from mbformal.space.listing import Listing

Column = dict[Any, int]


class Shrinking:
    """A learner whose state is its set of survivors."""

    memory = 0

    def __init__(
        self,
        start: int,
        columns: list[Column],
        errs: Callable[[int, Column, Any], bool],
        bound: Callable[[int], int] | None,
        eager: bool,
    ) -> None:
        self.start, self.columns, self._errs, self._bound, self._eager = start, columns, errs, bound, eager

    def answer(self, state: int, instance: int, label: Any) -> tuple[bool, int | None]:
        column = self.columns[instance]
        left = state & column.get(label, 0)
        wrong = left != state and self._errs(state, column, label)
        return wrong, (left or None) if wrong or self._eager else state

    def most(self, state: int) -> int | None:
        return None if self._bound is None else self._bound(state)


def halving(learner: Halving, listing: Listing, safe: bool) -> Shrinking:
    weight = int.bit_count if max(listing.weights) == 1 else listing.weight

    def errs(state: int, column: Column, label: Any) -> bool:
        votes = {y: weight(state & voters) for y, voters in column.items()}
        mine, most = votes.pop(label, 0), max(votes.values(), default=0)
        return mine < most or (
            mine == most and label != heaviest(learner.space, votes | {label: mine}, learner._tie)
        )

    def bound(state: int) -> int:
        return min(weight(state).bit_length(), state.bit_count()) - 1

    return Shrinking(listing.everything, listing.columns, errs, bound if safe else None, learner._eager)


def eager_con(listing: Listing) -> Shrinking:
    """A round is a mistake if any draw makes it one."""
    columns = {tuple(column.values()) for column in listing.columns}

    def bound(state: int) -> int:
        # Each mistake removes a function, and settles an instance for good.
        open_ = sum(all(state & voters != state for voters in column) for column in columns)
        return min(open_, state.bit_count() - 1)

    return Shrinking(listing.everything, listing.columns, lambda *_: True, bound, True)


def optimal(solved: Solved, alive: int, columns: list[Column], safe: bool) -> Shrinking:
    def errs(state: int, column: Column, label: Any) -> bool:
        return solved.best(state, column) != label

    return Shrinking(alive, columns, errs, solved.trees.depth if safe else None, True)


class Layered:
    """Halving with lies, or Weighted Majority. The state is the layers and, for Halving, its mistakes."""

    memory = 0

    def __init__(self, learner: Halving | WeightedMajority, listings: Sequence[Listing]) -> None:
        self._learner = learner
        self.safe = False  # whether every stream keeps to the premise of Halving's bound
        # The layers' functions are put side by side in one bit set.
        offsets = list(accumulate((len(listing.weights) for listing in listings), initial=0))
        self._blocks = [
            (listing, offset) for listing, offset in zip(listings, offsets, strict=False) if listing.weights
        ]
        self.columns: list[Column] = [{} for _ in listings[0].columns]
        for listing, offset in self._blocks:
            for merged, column in zip(self.columns, listing.columns, strict=True):
                for label, voters in column.items():
                    merged[label] = merged.get(label, 0) | voters << offset
        layers = tuple(
            listing.everything << offset for listing, offset in zip(listings, offsets, strict=False)
        )
        self.start = layers, learner.mistakes if isinstance(learner, Halving) else 0
        self._last: tuple[Any, Any] = None, None

    def answer(self, state: tuple[tuple[int, ...], int], instance: int, label: Any) -> tuple[bool, Any]:
        learner, (layers, mistakes), column = self._learner, state, self.columns[instance]
        if self._last[0] != (state, instance):
            self._last = (state, instance), self._predict(layers, mistakes, column)
        wrong = self._last[1] != label
        if learner._conservative and not wrong:
            return False, state
        right = column.get(label, 0)
        moved = [
            kept & right | demoted & ~right for kept, demoted in zip((*layers, 0), (0, *layers), strict=True)
        ]
        if isinstance(learner, Halving):
            return wrong, (tuple(moved[:-1]), mistakes + wrong) if any(moved[:-1]) else None
        used = [j for j, layer in enumerate(moved) if layer]  # only the ratios of the weights matter
        return wrong, (tuple(moved[used[0] : used[-1] + 1]), 0)

    def most(self, state: tuple[tuple[int, ...], int]) -> int | None:
        learner = self._learner
        return learner.mistake_bound - state[1] if self.safe and isinstance(learner, Halving) else None

    def _predict(self, layers: tuple[int, ...], mistakes: int, column: Column) -> Any:
        learner = self._learner
        if isinstance(learner, Halving):
            weights, tie = lies.weights(learner.mistake_bound - mistakes, learner._lies), learner._tie
        else:
            weights, tie = powers(learner._beta, len(layers)), None
        votes = {False: 0, True: 0} if learner._start._labels.kind == "bool" else {}
        for label, voters in column.items():
            for layer, weight in zip(layers, weights, strict=True):
                if side := layer & voters:
                    count = sum(listing.weight(side >> offset) for listing, offset in self._blocks)
                    votes[label] = votes.get(label, 0) + weight * count
        return heaviest(learner._start, votes, tie)


class Linear:
    """Winnow or the Perceptron. The state is the offset and the weights that have moved."""

    memory = 0

    def __init__(self, learner: Winnow | Perceptron, instances: Sequence[dict[str, Any]]) -> None:
        self._learner: Any = copy(learner)
        read = learner._switches.on if isinstance(learner, Winnow) else read_vector
        self._field = "_exponents" if isinstance(learner, Winnow) else "_weights"
        self._instances = [read(x) for x in instances]
        self.start = self._state()

    def answer(self, state: tuple[int, frozenset[Any]], instance: int, label: Any) -> tuple[bool, Any]:
        learner, x = self._learner, self._instances[instance]
        learner._offset = state[0]
        setattr(learner, self._field, dict(state[1]))
        if learner._predict(x) == label:
            return False, state
        learner._update(x, label)
        return True, self._state()

    def most(self, state: Any) -> None:
        return None

    def _state(self) -> tuple[int, frozenset[Any]]:
        weights = getattr(self._learner, self._field).items()
        return getattr(self._learner, "_offset", 0), frozenset(pair for pair in weights if pair[1])


class Eliminating:
    """Elimination. The state is its literals, whatever the order in which it lost the others."""

    memory = 0

    def __init__(self, learner: Elimination, instances: Sequence[dict[str, Any]]) -> None:
        self._learner = copy(learner)
        self._instances = [learner._switches.on(x) for x in instances]
        self.start = learner._required if learner.mistakes else None, frozenset(learner._seen)

    def answer(self, state: tuple[Any, frozenset[int]], instance: int, label: Any) -> tuple[bool, Any]:
        learner, on, (required, seen) = self._learner, self._instances[instance], state
        learner._positives = [] if required is None else [required]
        learner._required, learner._seen = required, set(seen)
        if learner._predict(on) == label:
            return False, state
        learner._eliminate(on)
        return True, (learner._required, frozenset(learner._seen)) if label else None

    def most(self, state: Any) -> None:
        return None
