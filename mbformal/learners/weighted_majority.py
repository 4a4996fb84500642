"""Weighted Majority, on a space too large to list."""

from fractions import Fraction
from typing import Any

from mbformal.errors import whole_number
from mbformal.space.layers import Layers
from mbformal.space.require import require_hypotheses
from mbformal.space.space import Space
from mbformal.theory import bounds
from mbformal.theory.numbers import between_0_and_1


class WeightedMajority:
    """Predicts the heaviest label. Each of its mistakes multiplies the wrong hypotheses' weights by `beta`.

    Ties go to `True`, or to the first label in the sort's order. No hypothesis is dropped, so no
    label is unrealizable. `mistake_bound` holds if some hypothesis errs at most `errors` times.

    >>> import mbformal as mb
    >>> learner = mb.WeightedMajority(mb.classes.thresholds(2**64 - 1), errors=3)
    >>> learner.learn_one(999, True)
    >>> learner.layers[0].count(), learner.mistakes, learner.mistake_bound
    (1000, 1, 161)
    """

    _conservative = True

    def __init__(self, space: Space, *, beta: Any = Fraction(1, 2), errors: int | None = None) -> None:
        require_hypotheses(space)
        self._start = space
        self._beta = between_0_and_1("beta", beta)
        self._errors = None if errors is None else whole_number("errors", errors)
        self._state = Layers(space, None), 0

    @property
    def space(self) -> Space:
        """Every hypothesis that it started with."""
        return self._start

    @property
    def layers(self) -> tuple[Space, ...]:
        """At position j, the hypotheses of weight beta^j."""
        return self._state[0].spaces

    @property
    def mistakes(self) -> int:
        """How many of its predictions were wrong."""
        return self._state[1]

    @property
    def mistake_bound(self) -> int | None:
        """The most mistakes of the whole run, if `errors` was given."""
        if self._errors is None:
            return None
        return bounds.weighted_majority(self._start.count(), self._errors, self._beta)

    def predict_one(self, x: Any) -> Any:
        """The prediction for `x`. It changes nothing."""
        layers = self._state[0]
        return heaviest(self._start, layers.votes(x, powers(self._beta, len(layers.spaces))))

    def learn_one(self, x: Any, y: Any) -> None:
        """Hear that the label of `x` is `y`."""
        layers, mistakes = self._state
        with self._start._problem.budget():
            if self._start._label(y) != self.predict_one(x):
                self._state = layers.after(x, y), mistakes + 1


def powers(beta: Fraction, count: int) -> list[int]:
    """Integers in the ratio 1 : beta : beta² and so on."""
    return [beta.numerator**j * beta.denominator ** (count - 1 - j) for j in range(count)]


def heaviest(space: Space, votes: dict[Any, int], tie: Any = None) -> Any:
    """The label with the most votes; a tie is broken as in `Space.majority`."""
    most = max(votes.values())
    return space._chosen([space._labels.encode(y) for y, weight in votes.items() if weight == most], tie)
