"""The elimination algorithm for conjunctions."""

from itertools import accumulate, islice
from typing import Any

from mbformal.errors import Unrealizable
from mbformal.learners.sparse import Switches, boolean


class Elimination:
    """Predicts with the AND of every literal that no missed positive has contradicted.

    On a conjunction of n features it makes at most n + 1 mistakes. `features` is as for the named
    classes, without `Cuts`. A negative that it calls positive fits no conjunction: `Unrealizable`.

    >>> learner = Elimination(["red", "round", "big"])
    >>> learner.learn_one({"red": 1, "round": 1}, True)
    >>> learner.learn_one((1, 0, 0), True)
    >>> learner.predict_one({"red": 1, "big": 1}), learner.mistakes, learner.mistake_bound
    (False, 2, 4)
    """

    _conservative = True

    def __init__(self, features: Any) -> None:
        self._switches = Switches(features)
        self._positives: list[frozenset[int]] = []  # the instance of each mistake
        self._required: frozenset[int] = frozenset()  # on in all of them: the positive literals
        self._seen: set[int] = set()  # on in any: every other Boolean is a negative literal

    @property
    def mistakes(self) -> int:
        return len(self._positives)

    @property
    def mistake_bound(self) -> int:
        return self._switches.features + 1

    def predict_one(self, x: Any) -> bool:
        return self._predict(self._switches.on(x))

    def learn_one(self, x: Any, y: Any) -> None:
        on, label = self._switches.on(x), boolean("the label", y)
        if label != self._predict(on):
            if not label:
                raise self._unrealizable(on)
            self._eliminate(on)

    def _predict(self, on: frozenset[int]) -> bool:
        if not (self._positives and self._required <= on):
            return False
        return not any(map(self._switches.is_boolean, on - self._seen))

    def _eliminate(self, on: frozenset[int]) -> None:
        self._required = self._required & on if self._positives else on
        self._seen |= on
        self._positives.append(on)

    def _unrealizable(self, negative: frozenset[int]) -> Unrealizable:
        # Positives force the label unless some literal holds in all of them and fails in the negative.
        # Each pass keeps the one that rules out the last such literal, so none of those kept is redundant.
        is_boolean = self._switches.is_boolean
        apart = [(on - negative).union(filter(is_boolean, negative - on)) for on in self._positives]
        kept: list[int] = []
        common = frozenset().union(*apart)
        while common or not kept:
            lefts = accumulate(apart, frozenset.intersection, initial=common)
            kept.append(next(i for i, left in enumerate(islice(lefts, 1, None)) if not left))
            common &= apart[kept[-1]]
        conflict = [(self._switches.instance(self._positives[i]), True) for i in sorted(kept)]
        return Unrealizable(
            f"no conjunction fits this negative example and {len(kept)} earlier positive ones; "
            "where labels can be wrong, use Halving with lies",
            [*conflict, (self._switches.instance(negative), False)],
        )
