"""From the effect of one mistake to a closed bound, with SymPy."""

from collections.abc import Callable
from typing import Any


def after_mistakes(start: Any, step: Callable[[Any], Any], mistakes: Any) -> Any:
    """The solution of f(0) = start, f(m + 1) = step(f(m)), for a step that is linear.

    SymPy checks it against both equations, so nothing rests on how it was found.
    """
    import sympy

    offset = sympy.sympify(step(sympy.Integer(0)))
    factor = sympy.factor_terms(step(sympy.Integer(1)) - offset)
    solution = start + mistakes * offset if factor == 1 else start * factor**mistakes
    slip = solution.subs(mistakes, mistakes + 1) - step(solution)
    if solution.subs(mistakes, 0) != start or sympy.expand(slip) != 0:
        return sympy.nan
    return solution


def steps_until(start: Any, step: Callable[[Any], Any], limit: Any) -> Any:
    """After how many steps a quantity reaches a `limit` that it cannot pass."""
    import sympy

    m = sympy.Symbol("m", real=True)
    gap = after_mistakes(start, step, m) - limit
    if not gap.is_polynomial(m):
        gap = sympy.expand_log(sympy.log(gap + limit) - sympy.log(limit), force=True)
    slope = gap.diff(m)
    return sympy.nan if slope.has(m) else -gap.subs(m, 0) / slope


def unrounded(bound: Any) -> Any:
    """A published bound without the rounding down, which a whole number of mistakes allows."""
    import sympy

    whole, rest = bound.as_coeff_Add()
    return whole + rest.args[0] if isinstance(rest, sympy.floor) and whole.is_Integer else bound
