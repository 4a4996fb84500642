"""The theorems of halving.py on the source of `mb.Halving` itself, without `lies`.

Its own methods are read, and whatever they call, down to the methods of `Space`. For those,
`Contract` stands in: it is all that is assumed of a space. The code that is proved cannot change a
stand-in, nor use a name of it that the class it `STANDS_FOR` lacks.
"""

import sys
from typing import Any

from mbformal.proofs import halving
from mbformal.proofs.halving import Draw, agreeing

from mbformal import Halving  # the public name, so that the proof follows it wherever it points
from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Proof, Theorem, theorem
from mbformal.space.space import Space
from mbformal.space.spec import SpaceSpec


class Contract:
    """A space behaves as a list of hypotheses. For one `x` and `tie`, `majority` is one fixed label."""

    STANDS_FOR = Space

    def __init__(self, hypotheses: Any, winner: Any, rules: "Rules") -> None:
        self._hypotheses, self._winner, self._rules = hypotheses, winner, rules

    def count(self) -> int:
        return len(self._hypotheses)

    def votes(self, x: Any) -> "Votes":
        return Votes([h(x) for h in self._hypotheses], self._rules.several)

    def majority(self, x: Any, tie: Any = None) -> Any:
        assert self._rules.same(tie, self._rules.tie), "asked with another tie rule than the learner's"
        assert agreeing(self._hypotheses, x, self._winner), "the space is empty"
        return self._winner

    def given(self, x: Any, y: Any) -> "Contract":
        return Contract(agreeing(self._hypotheses, x, y), y, self._rules)


class Votes:
    """Only a Boolean rule lists a label that has no vote."""

    STANDS_FOR = dict

    def __init__(self, labels: Any, several: bool) -> None:
        self._labels, self._several = labels, several

    def __getitem__(self, label: Any) -> int:
        assert self._labels.count(label) or not self._several, "KeyError"
        return self._labels.count(label)


class Rules:
    """What is fixed for a whole run. It also stands in for the first space, which `Halving` asks only
    to validate a label and to limit the call. Either may raise, and neither changes a valid round.
    """

    STANDS_FOR = Space

    def __init__(self, case: Case, several: bool) -> None:
        self.several, self.tie, self.same = several, case.token("tie"), case.same
        self._problem = Limits(case.token("context"))

    def _label(self, y: Any) -> Any:
        assert y == y, "of all that a round has, only a label can be compared"
        return y


class Limits:
    STANDS_FOR = SpaceSpec

    def __init__(self, context: Any) -> None:
        self._context = context

    def budget(self) -> Any:
        return self._context


class OnContract(Halving):
    """`mb.Halving` without the constructor's checks of its arguments."""

    STANDS_FOR = Halving

    def __init__(self, case: Case, space: Any, rules: Rules, eager: bool) -> None:
        self._begin(space, rules.tie, eager, 0, case.integer("mistake_bound"))

    @property
    def alive(self) -> Any:
        # `any_state` starts from such a pair, so the start and every round must end in one.
        space, mistakes = self._state
        assert space._rules.same((space, mistakes), (self.space, self.mistakes))
        return space._hypotheses


def any_state(several: bool, eager: bool | None = None) -> Draw:
    def draw(case: Case) -> Any:
        alive, x, rules = case.hypotheses(several), case.token("x"), Rules(case, several)
        winner = case.label("majority(x, tie)")
        case.assume(all(len(agreeing(alive, x, winner)) >= len(agreeing(alive, x, y)) for y in case.labels()))
        learner = OnContract(case, rules, rules, case.flag("eager") if eager is None else eager)
        learner._state = (Contract(alive, winner, rules), case.mistakes())
        case.changing_only(learner, "_state")
        return learner

    return draw


@theorem("it starts with every hypothesis and no mistake")
def start(case: Case, several: bool) -> bool:
    hypotheses, rules = case.hypotheses(several), Rules(case, several)
    learner = OnContract(case, Contract(hypotheses, None, rules), rules, case.flag("eager"))
    return case.same((learner.alive, learner.mistakes), (hypotheses, 0))


def theorems(several: bool) -> tuple[Theorem, ...]:
    conservative = halving.conservative.about(any_state(several, eager=False), given="unless eager")
    eager = halving.eager.about(any_state(several, eager=True), given="if eager")
    before = (claim.about(any_state(several)) for claim in (*halving.VOTING, halving.keeps_agreeing))
    after = (claim.about(any_state(several)) for claim in halving.COUNTING)
    return start.about(several), *before, conservative, eager, *after


TITLE = "mb.Halving without lies, on {}, assuming Space.count, votes, majority and given"
PROOFS = [
    Proof("symbolic-halving", TITLE.format("Booleans"), theorems(several=False)),
    Proof("symbolic-plurality", TITLE.format("any number of labels"), theorems(several=True)),
]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
