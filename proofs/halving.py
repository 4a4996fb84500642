"""Halving makes at most floor(log2 |H_0|) mistakes: theorems on the source of `reference.Halving`.

Each theorem draws a learner in any state, plays one round on the real methods and returns its
conclusion. With the start state, that covers any number of rounds by induction.

`draw(case)` gives the learner. `several` says whether its labels are other than Booleans.
"""

import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mbformal.proofs.recurrences import steps_until

from mbformal import reference
from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Derivation, Proof, Theorem, theorem
from mbformal.theory import bounds

Draw = Callable[[Case], Any]


def any_state(cls: type, several: bool = False) -> Draw:
    def draw(case: Case) -> Any:
        return case.learner(cls, several)

    return draw


def agreeing(hypotheses: Any, x: Any, y: Any) -> list[Any]:
    return [h for h in hypotheses if h(x) == y]


def play(case: Case, learner: Any, x: Any, y: Any) -> bool:
    """One round, labelled by a target that is still alive. True if it is a mistake."""
    case.assume(len(agreeing(learner.alive, x, y)) >= 1)
    mistake = learner.predict_one(x) != y
    learner.learn_one(x, y)
    return mistake


def half(size: Any) -> Any:
    return size * Fraction(1, 2)


@theorem("it starts with every hypothesis and no mistake")
def start(case: Case, cls: type, several: bool) -> bool:
    hypotheses = case.hypotheses(several)
    learner = case.fresh(cls, list(hypotheses))
    return case.same(learner.alive, hypotheses) and case.same(learner.mistakes, 0)


@theorem("predicting changes nothing")
def predicting_is_pure(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before = case.copy(learner)
    learner.predict_one(case.token("x"))
    return case.same(learner, before)


@theorem("the prediction is a majority: no label has more votes")
def majority(case: Case, draw: Draw) -> bool:
    learner, x, y = draw(case), case.token("x"), case.label()
    alive = learner.alive
    return len(agreeing(alive, x, learner.predict_one(x))) >= len(agreeing(alive, x, y))


@theorem("on a mistake, 2*|H'| <= |H|")
def halves(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    size = len(learner.alive)
    case.assume(play(case, learner, case.token("x"), case.label()))
    return len(learner.alive) <= half(size)


@theorem("a mistake keeps exactly the hypotheses that agree with the label")
def keeps_agreeing(case: Case, draw: Draw) -> bool:
    learner, x, y = draw(case), case.token("x"), case.label()
    expected = agreeing(learner.alive, x, y)
    case.assume(play(case, learner, x, y))
    return case.same(learner.alive, expected)


@theorem("a correct round changes nothing")
def conservative(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before = (list(learner.alive), learner.mistakes)
    case.assume(not play(case, learner, case.token("x"), case.label()))
    return case.same((learner.alive, learner.mistakes), before)


@theorem("every round keeps exactly the hypotheses that agree with the label")
def eager(case: Case, draw: Draw) -> bool:
    learner, x, y = draw(case), case.token("x"), case.label()
    expected = agreeing(learner.alive, x, y)
    play(case, learner, x, y)
    return case.same(learner.alive, expected)


@theorem("the counter goes up by one on a mistake, and only then")
def counter(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before = learner.mistakes
    mistake = play(case, learner, case.token("x"), case.label())
    return case.same(learner.mistakes, before + mistake)


@theorem("the target survives, as does every hypothesis that agrees with the label")
def target_survives(case: Case, draw: Draw) -> bool:
    learner, x, y = draw(case), case.token("x"), case.label()
    candidates = agreeing(learner.alive, x, y)
    play(case, learner, x, y)
    return case.same(agreeing(learner.alive, x, y), candidates)


@theorem("every round preserves 2^mistakes * |H_t| <= |H_0|")
def invariant(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before = learner.mistakes
    share = case.ratio("size of H_0 / 2^mistakes")
    case.assume(len(learner.alive) <= share)
    play(case, learner, case.token("x"), case.label())
    if learner.mistakes == before + 1:
        return len(learner.alive) <= half(share)
    return learner.mistakes == before and len(learner.alive) <= share


@theorem("every round preserves mistakes <= q = floor(log2 |H_0|), with |H_t| < 2^(q + 1 - mistakes)")
def bound(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before, q = learner.mistakes, case.integer("q")
    power = case.integer("2^(q + 1 - mistakes)")
    # All that is used of powers: 2^1 = 2, and one less in the exponent is half as much.
    case.assume(before <= q and len(learner.alive) < power and (before < q or power == 2))
    play(case, learner, case.token("x"), case.label())
    if learner.mistakes == before + 1:
        return learner.mistakes <= q and len(learner.alive) < half(power)
    return learner.mistakes == before and len(learner.alive) < power


def _closed_form() -> tuple[Any, Any]:
    import sympy

    size = sympy.Symbol("size", positive=True, integer=True)
    return sympy.floor(steps_until(size, half, 1)), bounds.halving(size)


CLOSED_FORM = Derivation("so mistakes <= floor(log2 |H_0|), which is bounds.halving", _closed_form)


VOTING = (predicting_is_pure, majority, halves)
COUNTING = (counter, target_survives, invariant, bound)


def theorems(cls: type, *, is_eager: bool = False, several: bool = False) -> tuple[Theorem, ...]:
    claims = (*VOTING, *((eager,) if is_eager else (keeps_agreeing, conservative)), *COUNTING)
    return start.about(cls, several), *(claim.about(any_state(cls, several)) for claim in claims)


PROOFS = [Proof("halving", "reference.Halving", (*theorems(reference.Halving), CLOSED_FORM))]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
