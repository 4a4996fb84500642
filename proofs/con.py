"""CON makes at most |H_0| - 1 mistakes: theorems on the source of `reference.Con`."""

import sys
from typing import Any

from mbformal.proofs import halving
from mbformal.proofs.halving import Draw, agreeing, any_state, play
from mbformal.proofs.recurrences import steps_until

from mbformal import reference
from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Derivation, Proof, Theorem, theorem
from mbformal.theory import bounds


def one_less(size: Any) -> Any:
    return size - 1


@theorem("the prediction is that of a survivor")
def consistent(case: Case, draw: Draw) -> bool:
    learner, x = draw(case), case.token("x")
    return len(agreeing(learner.alive, x, learner.predict_one(x))) >= 1


@theorem("a mistake removes the first survivor, and only that")
def removes_one(case: Case, draw: Draw) -> bool:
    learner = draw(case)
    before = list(learner.alive)
    case.assume(play(case, learner, case.token("x"), case.label()))
    return case.same(learner.alive, before[1:]) and len(learner.alive) == one_less(len(before))


@theorem("every round preserves mistakes + |H_t| <= |H_0|, so mistakes <= |H_0| - 1")
def bound(case: Case, draw: Draw) -> bool:
    learner, initial = draw(case), case.integer("size of H_0")
    case.assume(learner.mistakes + len(learner.alive) <= initial)
    play(case, learner, case.token("x"), case.label())
    return learner.mistakes + len(learner.alive) <= initial and learner.mistakes <= initial - 1


def _closed_form() -> tuple[Any, Any]:
    import sympy

    size = sympy.Symbol("size", positive=True, integer=True)
    return steps_until(size, one_less, 1), bounds.con(size)


def theorems(cls: type) -> tuple[Theorem, ...]:
    step = (halving.predicting_is_pure, consistent, removes_one, halving.conservative, halving.counter)
    claims = (*step, halving.target_survives, bound)
    return halving.start.about(cls, False), *(claim.about(any_state(cls)) for claim in claims)


CLOSED_FORM = Derivation("so mistakes <= |H_0| - 1, which is bounds.con", _closed_form)
PROOFS = [Proof("con", "reference.Con", (*theorems(reference.Con), CLOSED_FORM))]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
