"""Weighted Majority's bound: theorems on the source of `reference.WeightedMajority`.

They hold for every 0 < beta < 1 and all positive weights, and assume no target. After m mistakes
the total weight is at most N * ((1 + beta) / 2)^m, and one who erred e times weighs at least beta^e.
"""

import sys
from fractions import Fraction
from typing import Any

from mbformal.proofs.recurrences import steps_until, unrounded

from mbformal import reference
from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Derivation, Proof, Theorem, theorem
from mbformal.theory import bounds


def any_beta(case: Case) -> Any:
    beta = case.ratio("beta")
    case.assume(0 < beta < 1)
    return beta


def any_learner(case: Case, cls: type, beta: Any) -> Any:
    learner = case.learner(cls, False, beta)
    learner.weights = case.weights()
    return learner


def is_mistake(learner: Any, x: Any, y: Any) -> bool:
    guess = learner.predict_one(x)
    learner.learn_one(x, y)
    return guess != y


def support(learner: Any, x: Any, label: Any) -> Any:
    return sum(w for h, w in zip(learner.alive, learner.weights, strict=True) if h(x) == label)


def shrunk(total: Any, beta: Any) -> Any:
    return total * (1 + beta) * Fraction(1, 2)


@theorem("it starts with every hypothesis at weight 1, and no mistake")
def start(case: Case, cls: type) -> bool:
    hypotheses = case.hypotheses()
    learner = case.fresh(cls, list(hypotheses), any_beta(case))
    return case.same(
        (learner.alive, learner.weights, learner.mistakes), (hypotheses, [1 for _ in hypotheses], 0)
    )


@theorem("predicting changes nothing, and gives a label with at least half the weight")
def heavier(case: Case, cls: type) -> bool:
    learner, x = any_learner(case, cls, any_beta(case)), case.token("x")
    before = case.copy(learner)
    guess = learner.predict_one(x)
    return case.same(learner, before) and 2 * support(learner, x, guess) >= sum(learner.weights)


@theorem("a mistake counts once, and multiplies exactly the wrong weights by beta")
def punishes(case: Case, cls: type) -> bool:
    beta = any_beta(case)
    learner, x, y = any_learner(case, cls, beta), case.token("x"), case.label()
    weights = [w * (1 if h(x) == y else beta) for h, w in zip(learner.alive, learner.weights, strict=True)]
    expected = (list(learner.alive), weights, learner.mistakes + 1)
    case.assume(is_mistake(learner, x, y))
    return case.same((learner.alive, learner.weights, learner.mistakes), expected)


@theorem("a correct round changes nothing")
def conservative(case: Case, cls: type) -> bool:
    learner = any_learner(case, cls, any_beta(case))
    before = case.copy(learner)
    case.assume(not is_mistake(learner, case.token("x"), case.label()))
    return case.same(learner, before)


@theorem("on a mistake, the total weight W' <= W * (1 + beta) / 2")
def shrinks(case: Case, cls: type) -> bool:
    beta = any_beta(case)
    learner = any_learner(case, cls, beta)
    total = sum(learner.weights)
    case.assume(is_mistake(learner, case.token("x"), case.label()))
    return sum(learner.weights) <= shrunk(total, beta)


def _closed_form() -> tuple[Any, Any]:
    import sympy

    size, errors = sympy.symbols("size errors", positive=True, integer=True)
    beta = sympy.Symbol("beta", positive=True)
    derived = steps_until(size, lambda total: shrunk(total, beta), beta**errors)
    return derived, unrounded(bounds.weighted_majority(size, errors, beta))


def theorems(cls: type) -> tuple[Theorem, ...]:
    return tuple(claim.about(cls) for claim in (start, heavier, punishes, conservative, shrinks))


CLOSED_FORM = Derivation(
    "so mistakes <= (ln N + errors * ln(1/beta)) / ln(2/(1 + beta)), which is bounds.weighted_majority",
    _closed_form,
)
PROOFS = [
    Proof(
        "weighted-majority",
        "reference.WeightedMajority",
        (*theorems(reference.WeightedMajority), CLOSED_FORM),
    )
]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
