"""Littlestone's Standard Optimal Algorithm."""

from typing import Any

from mbformal.engines.facts import Example
from mbformal.learners.weighted_majority import heaviest
from mbformal.space.conflict import unrealizable
from mbformal.space.listing import Listing, SearchBudget
from mbformal.space.require import require_hypotheses
from mbformal.space.space import Space
from mbformal.theory.dimensions import MistakeTrees


class StandardOptimal:
    """Predicts the label whose hypotheses have the largest Littlestone dimension; it is eager.

    Its bound is the dimension of the space, which no deterministic learner beats. Ties go to `True`,
    or to the first label in the sort's order. The limits are those of `littlestone_dimension`.

    >>> import mbformal as mb
    >>> singletons = mb.classes.from_table(["1000", "0100", "0010", "0001"])
    >>> mb.StandardOptimal(singletons).mistake_bound, mb.Halving(singletons).mistake_bound
    (1, 2)
    """

    _conservative = False

    def __init__(self, space: Space) -> None:
        require_hypotheses(space)
        self._start = space
        self._solved = Solved(space)
        self._state = space, 0

    @property
    def space(self) -> Space:
        """The hypotheses that fit every label so far."""
        return self._state[0]

    @property
    def mistakes(self) -> int:
        """How many of its predictions were wrong."""
        return self._state[1]

    @property
    def mistake_bound(self) -> int:
        """The Littlestone dimension of the space that it started with."""
        return self._solved.dimension

    def predict_one(self, x: Any) -> Any:
        """The prediction for `x`. It changes nothing."""
        with SearchBudget("the Littlestone dimension", self._start, None, self.mistake_bound):
            return self._solved.best(self._solved.within(self.space), self._solved.column(x))

    def learn_one(self, x: Any, y: Any) -> None:
        """Hear that the label of `x` is `y`."""
        start, (space, mistakes) = self._start, self._state
        wrong = start._label(y) != self.predict_one(x)
        left = space.given(x, y)
        if not left.count():
            raise unrealizable(start, left._examples(skip=len(start._facts())))
        self._state = left, mistakes + wrong


class Solved:
    """The dimensions of a space's subsets, found as they are needed. Copies of a learner share it."""

    def __init__(self, space: Space) -> None:
        self._space = space
        with SearchBudget("the Littlestone dimension", space, None, space.count().bit_length() - 1) as search:
            listing = Listing(space)
            self._everything = listing.everything
            self._columns = dict(zip(listing.instances, listing.columns, strict=True))
            self.trees = MistakeTrees(listing, search.max_memory)
            self.dimension = self.trees.dimension(search)

    def column(self, x: Any) -> dict[Any, int]:
        return self._columns[self._space._instance(x)]

    def within(self, later: Space) -> int:
        """The functions of a space that came from this one by examples."""
        functions = self._everything
        for fact in later._facts():
            if isinstance(fact, Example) and fact.instance in self._columns:
                functions &= self._columns[fact.instance].get(later._labels.decode(fact.label), 0)
        return functions

    def best(self, functions: int, column: dict[Any, int]) -> Any:
        """The label that leaves the largest dimension."""
        sides = {label: side for label, voters in column.items() if (side := voters & functions)}
        return heaviest(self._space, {label: self.trees.depth(side) for label, side in sides.items()})

    def __deepcopy__(self, memo: dict[int, Any]) -> "Solved":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Solved, (self._space,)
