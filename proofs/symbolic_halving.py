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
from mbformal.circuit.sorts import Variable
from mbformal.engines.facts import Example
from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Proof, Theorem, theorem
from mbformal.space.codec import Codec
from mbformal.space.core import Core


class Contract:
    """A space behaves as a list of hypotheses. For one `x` and `tie`, `majority` is one fixed label."""

    STANDS_FOR = Core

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

    def given(self, example: Any) -> "Contract":
        x, y = example.instance, example.label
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

    STANDS_FOR = Core

    def __init__(self, case: Case, several: bool) -> None:
        self.several, self.tie, self.same = several, case.token("tie"), case.same
        self.spec, self.codec, self.label = Limits(), Codes(), Labels()


class Limits:
    def run(self, work: Any, first: Any, second: Any = None) -> Any:
        return work(first) if first.alone else work(first.instance, second)


class Codes:
    STANDS_FOR = Codec

    def instance(self, x: Any) -> Any:
        return Pair(x, None, False)

    def example(self, x: Any, y: Any) -> Any:
        return Pair(x, y, True)


class Pair:
    STANDS_FOR = Example

    def __init__(self, x: Any, y: Any, alone: bool) -> None:
        self.instance, self.label, self.alone = x, y, alone


class Labels:
    STANDS_FOR = Variable

    def decode(self, code: Any) -> Any:
        return code


class OnContract(Halving):
    """`mb.Halving` without the constructor's checks of its arguments."""

    STANDS_FOR = Halving

    def __init__(self, case: Case, space: Any, rules: Rules, eager: bool) -> None:
        self._start, self._tie, self._eager, self._state = rules, rules.tie, eager, (space, 0)  # type: ignore[assignment]

    @property
    def alive(self) -> Any:
        # `any_state` starts from such a pair, so the start and every round must end in one.
        space: Any
        space, mistakes = self._state
        assert space._rules.same(mistakes, self.mistakes)
        return space._hypotheses


def any_state(several: bool, eager: bool | None = None) -> Draw:
    def draw(case: Case) -> Any:
        alive, x, rules = case.hypotheses(several), case.token("x"), Rules(case, several)
        winner = case.label("majority(x, tie)")
        case.assume(all(len(agreeing(alive, x, winner)) >= len(agreeing(alive, x, y)) for y in case.labels()))
        learner = OnContract(case, rules, rules, case.flag("eager") if eager is None else eager)
        learner._state = (Contract(alive, winner, rules), case.mistakes())  # type: ignore[assignment]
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
