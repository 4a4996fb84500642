"""Halving with k wrong labels makes at most q = max{q : 2^q <= N * C(q, <=k)} mistakes. A model.

Let r = q - mistakes. A hypothesis that can afford s more errors has the weight C(r, s), and the
volume C(r + 1, <=s). Write `lower` for C(r, <=s-1). The total volume starts below 2^(q + 1), a
mistake halves it, and the target's volume is at least 1. Labels are Booleans, and a correct round
changes nothing (an eager learner's can only lower the volume).

`volume` and `volume_after` are linear, so they also hold of sums over hypotheses.
"""

import sys
from typing import Any

from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Proof, theorem


def predict(weight_for_true: Any, weight_for_false: Any) -> bool:
    return weight_for_true >= weight_for_false


def volume(lower: Any, weight: Any) -> Any:
    """C(r + 1, <=s)."""
    return 2 * lower + weight


def volume_after(lower: Any, weight: Any, right: bool) -> Any:
    """After a mistake of the learner: C(r, <=s) for one who was right, and else C(r, <=s-1)."""
    return lower + weight if right else lower


@theorem("C(r + 1, <=s) = 2 * C(r, <=s-1) + C(r, s): from s to s + 1 by Pascal's rule, from 1 at s = 0")
def pascal(case: Case) -> bool:
    lower, weight, following = case.integer("C(r, <=s-1)"), case.integer("C(r, s)"), case.integer("C(r, s+1)")
    return volume(0, 1) == 1 and volume(lower, weight) + (weight + following) == volume(
        lower + weight, following
    )


def mistake(case: Case) -> tuple[Any, Any]:
    """The total volume before and after any mistake."""
    yes, no = case.integer("weight for True", 0), case.integer("weight for False", 0)
    lower_yes, lower_no, y = (
        case.integer("lower for True", 0),
        case.integer("lower for False", 0),
        case.label(),
    )
    case.assume(predict(yes, no) != y)
    before = volume(lower_yes, yes) + volume(lower_no, no)
    return before, volume_after(lower_yes, yes, y) + volume_after(lower_no, no, not y)


@theorem("on a mistake, 2 * volume' <= volume")
def halves(case: Case) -> bool:
    before, after = mistake(case)
    return 2 * after <= before


@theorem("a mistake preserves mistakes <= q, with volume < 2^(q + 1 - mistakes)")
def bound(case: Case) -> bool:
    before, after = mistake(case)
    left, power = case.integer("q - mistakes", 0), case.integer("2^(q + 1 - mistakes)")
    case.assume(before < power and (left > 0 or power == 2) and after >= 1)
    return left >= 1 and 2 * after < power


PROOFS = [Proof("lies", "Halving with wrong labels", (pascal, halves, bound), model=True)]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
