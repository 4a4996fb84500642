"""CON: predict with any hypothesis still alive."""

from typing import Any, NamedTuple

import z3

from mbformal.engines.facts import Example
from mbformal.learners.protocol import flag
from mbformal.space.conflict import unrealizable
from mbformal.space.hypothesis import Hypothesis
from mbformal.space.require import require_hypotheses
from mbformal.space.space import Space, generator
from mbformal.theory import bounds


class State(NamedTuple):
    space: Space
    mistakes: int
    labels: int  # how many it has heard
    hypothesis: Hypothesis  # drawn from `space`, by the seed and `labels`
    errors: tuple[Example, ...]  # unless eager: the examples that each removed one hypothesis


class Con:
    """Predicts with a survivor, drawn uniformly anew after each label, and drops it when it errs.

    `eager` drops all that a label contradicts. It errs less often than the space has hypotheses.

    >>> import mbformal as mb
    >>> learner = mb.Con(mb.classes.thresholds(10), seed=0)
    >>> learner.learn_one(4, not learner.predict_one(4))
    >>> learner.mistakes, learner.space.count(), learner.mistake_bound
    (1, 10, 10)
    """

    _conservative = False  # it draws anew after a correct round, too

    def __init__(self, space: Space, *, seed: Any = None, eager: bool = False) -> None:
        self._bound: int = bounds.con(require_hypotheses(space))
        self._start = space
        self._eager = flag("eager", eager)
        self._seed = generator(seed).getrandbits(64)
        self._state = State(space, 0, 0, self._drawn(space, 0), ())

    @property
    def space(self) -> Space:
        """The survivors."""
        return self._state.space

    @property
    def mistakes(self) -> int:
        """How many of its predictions were wrong."""
        return self._state.mistakes

    @property
    def mistake_bound(self) -> int:
        """The most mistakes of the whole run."""
        return self._bound

    def predict_one(self, x: Any) -> Any:
        """The prediction for `x`. It changes nothing."""
        return self._state.hypothesis(x)

    def learn_one(self, x: Any, y: Any) -> None:
        """Hear that the label of `x` is `y`."""
        with self._start._problem.budget():
            self._state = self._after(x, y)

    def _after(self, x: Any, y: Any) -> State:
        space, mistakes, labels, hypothesis, errors = self._state
        wrong = space._label(y) != hypothesis(x)
        if self._eager:
            space = space.given(x, y)
        elif wrong:
            space, errors = space.restrict(_other_than(hypothesis)), (*errors, space._example(x, y))
        if not space.count():
            start = self._start
            heard = space._examples(skip=len(start._facts()))
            heard += map(start._decoded, errors)
            raise unrealizable(start, heard)
        return State(space, mistakes + wrong, labels + 1, self._drawn(space, labels + 1), errors)

    def _drawn(self, space: Space, labels: int) -> Hypothesis:
        return space.sample(labels << 64 | self._seed)


def _other_than(hypothesis: Hypothesis) -> z3.BoolRef:
    return z3.Not(hypothesis._formula())
