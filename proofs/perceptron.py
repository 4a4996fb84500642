"""The Perceptron makes at most (R / margin)^2 mistakes, in any dimension. A model.

Let the unit vector u separate the labels by the margin, and let t = R^2 / margin. The potential
|w - t*u|^2 starts at t^2, is never negative, and falls by R^2 on each mistake. `change` is linear
in its three products, so what holds of each coordinate holds of the inner products.
"""

import sys
from typing import Any

from mbformal.proofs.recurrences import steps_until, unrounded

from mbformal.prover.cases import Case
from mbformal.prover.report import report
from mbformal.prover.theorem import Derivation, Proof, theorem
from mbformal.theory import bounds


def predict(wx: Any) -> bool:
    return wx >= 0


def update(w: Any, x: Any, y: bool) -> Any:
    """One coordinate of the weights after a mistake."""
    return w + x if y else w - x


def change(xx: Any, wx: Any, ux: Any, t: Any, y: bool) -> Any:
    return xx + 2 * (1 if y else -1) * (wx - t * ux)


def fallen(potential: Any, radius: Any) -> Any:
    return potential - radius * radius


@theorem("in each coordinate, a mistake changes (w - t*u)^2 by x*x +- 2 * (w*x - t * u*x)")
def coordinate(case: Case) -> bool:
    w, x, u, t, y = case.ratio("w"), case.ratio("x"), case.ratio("u"), case.ratio("t"), case.label()
    before, after = w - t * u, update(w, x, y) - t * u
    return after * after == before * before + change(x * x, w * x, u * x, t, y)


@theorem("on a mistake, |w - t*u|^2 falls by at least R^2")
def falls(case: Case) -> bool:
    xx, wx, ux, y = case.ratio("x.x"), case.ratio("w.x"), case.ratio("u.x"), case.label()
    radius, margin, t, potential = (
        case.ratio("R"),
        case.ratio("margin"),
        case.ratio("t"),
        case.ratio("potential"),
    )
    case.assume(margin > 0 and t > 0 and t * margin == radius * radius and 0 < xx <= radius * radius)
    case.assume((ux if y else -ux) >= margin and predict(wx) != y)
    return potential + change(xx, wx, ux, t, y) <= fallen(potential, radius)


def _closed_form() -> tuple[Any, Any]:
    import sympy

    radius, margin = sympy.symbols("radius margin", positive=True)
    derived = steps_until((radius**2 / margin) ** 2, lambda potential: fallen(potential, radius), 0)
    return derived, unrounded(bounds.perceptron(radius, margin))


CLOSED_FORM = Derivation("so mistakes <= (R / margin)^2, which is bounds.perceptron", _closed_form)
PROOFS = [Proof("perceptron", "Perceptron", (coordinate, falls, CLOSED_FORM), model=True)]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
