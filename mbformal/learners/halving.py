"""Halving: follow the majority of the hypotheses still alive."""

from typing import Any

from mbformal.errors import LimitExceeded, short_repr, whole_number
from mbformal.learners import halving_step
from mbformal.learners import lies as lies_step
from mbformal.learners.protocol import flag
from mbformal.limits import MAX_LIES
from mbformal.space.conflict import unrealizable
from mbformal.space.layers import Layers
from mbformal.space.require import require_hypotheses
from mbformal.space.space import Space
from mbformal.theory import bounds


class Halving:
    """Predicts `space.majority(x, tie)`, and errs at most log2 of the space's count times.

    It shrinks the space on mistakes only; `eager` shrinks it every round. With `lies=k` it keeps a
    bound when up to k labels are wrong. A label that would leave no hypothesis is `Unrealizable`.

    >>> import mbformal as mb
    >>> learner = mb.Halving(mb.classes.thresholds(1000))
    >>> learner.mistake_bound, learner.predict_one(700)
    (9, True)
    >>> learner.learn_one(700, False)
    >>> learner.mistakes, learner.space.count()
    (1, 300)
    """

    def __init__(self, space: Space, *, tie: Any = None, eager: bool = False, lies: int = 0) -> None:
        count = require_hypotheses(space)
        tie = None if tie is None else space._label(tie)
        eager, lies = flag("eager", eager), whole_number("lies", lies)
        if lies > MAX_LIES:
            raise LimitExceeded(
                f"lies={short_repr(lies)} is over the limit of {MAX_LIES:,}; try WeightedMajority"
            )
        self._begin(space, tie, eager, lies, bounds.lies(count, lies))

    # `mbformal prove` reads this, `space`, `mistakes` and both methods of the protocol.
    def _begin(self, space: Space, tie: Any, eager: bool, lies: int, bound: int) -> None:
        self._start = space
        self._tie = tie
        self._eager = eager
        self._lies = lies
        self._bound = bound
        # Replaced in one assignment, so that an interrupted round leaves no trace.
        self._state: tuple[Any, int] = (Layers(space, self._lies) if self._lies else space, 0)

    @property
    def space(self) -> Space:
        """The survivors: with `lies=k`, the hypotheses with at most k errors."""
        return self._state[0].within if self._lies else self._state[0]

    @property
    def layers(self) -> tuple[Space, ...]:
        """At position j, the survivors with exactly j errors."""
        return self._state[0].spaces if self._lies else (self._state[0],)

    @property
    def mistakes(self) -> int:
        """How many of its predictions were wrong."""
        return self._state[1]

    @property
    def mistake_bound(self) -> int:
        """The most mistakes of the whole run."""
        return self._bound

    @property
    def _conservative(self) -> bool:
        return not self._eager

    def predict_one(self, x: Any) -> Any:
        """The prediction for `x`. It changes nothing."""
        alive, mistakes = self._state
        if self._lies:
            return lies_step.predict(alive, self._bound - mistakes, x, self._tie)
        return halving_step.predict(alive, x, self._tie)

    def learn_one(self, x: Any, y: Any) -> None:
        """Hear that the label of `x` is `y`."""
        alive, mistakes = self._state
        y = self._start._label(y)
        state: tuple[Any, int]
        with self._start._problem.budget():
            if self._lies:
                state = lies_step.learn(alive, mistakes, self._bound, x, y, self._tie, self._eager)
                left = state[0].within
            else:
                state = halving_step.learn(alive, mistakes, x, y, self._tie, self._eager)
                left = state[0]
            empty = (self._eager or state[1] != mistakes) and left.count() == 0
        if empty:
            raise self._unrealizable(x, y)
        self._state = state

    def _votes(self, x: Any) -> dict[Any, int]:
        """The votes that `predict_one` goes by."""
        alive, mistakes = self._state
        return lies_step.votes(alive, self._bound - mistakes, x) if self._lies else alive.votes(x)

    def _unrealizable(self, x: Any, y: Any) -> Exception:
        start, alive = self._start, self._state[0]
        heard = alive.examples if self._lies else alive._examples(skip=len(start._facts()))
        return unrealizable(start, [*heard, (start._named(start._instance(x)), y)], self._lies)
