"""How fast a SymPy expression grows, decided from its structure.

SymPy's `limit` calls C(n, ⌊n/2⌋) polynomial, so it is not used. Each subexpression gets a lower
and an upper order for its size and for the size of its logarithm. Every rule is an inequality that
holds for all large n, and an expression that no rule covers gets no bound at all.
"""

from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import sympy

from mbformal.theory.symbolic import lies

# (0, a, b, c) is n^a (log n)^b (log log n)^c. A first entry of ±1 is n to some unknown power of
# that sign, and ±2 is beyond every such power. Tuples then compare as the functions grow.
Order = tuple[Fraction | int, ...]
ONE: Order = (0, 0, 0, 0)
LOGLOG: Order = (0, 0, 0, 1)
LOG: Order = (0, 0, 1, 0)
LINEAR: Order = (0, 1, 0, 0)
POWER: Order = (1, 0, 0, 0)
HUGE: Order = (2, 0, 0, 0)
TINY: Order = (-2, 0, 0, 0)


class Size(NamedTuple):
    """|f| is Ω(low) and O(high), and f ends up with this sign; a sign of 0 is unknown."""

    sign: int = 0
    low: Order = TINY
    high: Order = HUGE


class Growth(NamedTuple):
    """What is known of f, and of log |f|."""

    value: Size = Size()
    log: Size = Size()


BOUNDED = Size(0, TINY, ONE)


def polynomial(expr: Any, n: Any) -> bool | None:
    """Whether |expr| is at most a polynomial in n for all large whole n, if the rules can tell."""
    if expr.has(sympy.I, sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
        return None
    whole = sympy.Dummy("n", integer=True, positive=True)
    # Symbols of one name with different assumptions are unequal, yet a reader takes them for one.
    names = {
        s: whole if s.name == n.name else s if s.is_real else sympy.Dummy(real=True)
        for s in expr.free_symbols
    }
    size = _growth(expr.subs(names), whole).value
    return True if size.high <= POWER else False if size.low == HUGE else None


def _growth(e: Any, n: Any) -> Growth:
    value, log = _by_rule(e, n) if e.has(n) else _constant(e)
    value = _both(value, _exp(log))
    return Growth(value, _both(log, _log(value)))


def _by_rule(e: Any, n: Any) -> Growth:
    if e == n:
        return Growth(Size(1, LINEAR, LINEAR))
    if isinstance(e, sympy.Add):
        return _add(e, n)
    if isinstance(e, sympy.binomial):
        return _binomial(e.args[0], e.args[1], n)
    if not isinstance(e, sympy.Mul | sympy.Pow | sympy.Function | sympy.Max | sympy.Min):
        return Growth()
    if not all(isinstance(arg, sympy.Expr) for arg in e.args):
        return Growth()
    parts = [_growth(arg, n) for arg in e.args]
    first, values, logs = parts[0], [p.value for p in parts], [p.log for p in parts]
    if isinstance(e, sympy.Mul):
        return Growth(reduce(_product, values), _sum(logs))
    if isinstance(e, sympy.Pow):
        if e.exp.is_Integer or (e.exp.is_Rational and first.value.sign > 0):
            value = _power(first.value, Fraction(e.exp.p, e.exp.q))
            return Growth(value, _product(values[1], first.log))
        return Growth(Size(1), _product(values[1], first.log)) if first.value.sign > 0 else Growth()
    if isinstance(e, sympy.exp):
        return Growth(Size(1), first.value)
    if isinstance(e, sympy.log) and len(parts) == 1 and first.value.sign > 0:
        return Growth(first.log)
    if isinstance(e, sympy.floor | sympy.ceiling):
        return first if first.value.low > ONE else Growth(_sum([first.value, BOUNDED]))
    if isinstance(e, sympy.factorial | sympy.gamma) and _diverges(first.value):
        return Growth(Size(1), _product(first.value, first.log))
    if isinstance(e, sympy.Abs):
        return Growth(first.value._replace(sign=abs(first.value.sign)), first.log)
    if isinstance(e, sympy.Max | sympy.Min):
        if any(value.sign <= 0 for value in values):
            return Growth(Size(high=max(value.high for value in values)))
        pick = max if isinstance(e, sympy.Max) else min
        return Growth(Size(1, pick(v.low for v in values), pick(v.high for v in values)))
    if isinstance(e, sympy.sin | sympy.cos) and e.args[0].is_real:
        return Growth(BOUNDED)
    if isinstance(e, lies):
        # It lies between max(⌊log₂ size⌋, k) and 3 (log₂ size + k + 1).
        low = max((size.low for size in (first.log, values[1]) if _diverges(size)), default=TINY)
        return Growth(Size(int(low > ONE), low, max(first.log.high, values[1].high, ONE)))
    return Growth()


def _constant(e: Any) -> Growth:
    def size(c: Any) -> Size:
        sign = 1 if c.is_positive else -1 if c.is_negative else 0
        return Size(sign, ONE if sign else TINY, ONE)

    value = size(e)
    return Growth(value, size(abs(e) - 1) if value.sign else Size())


def _add(e: Any, n: Any) -> Growth:
    parts = [_growth(term, n) for term in e.args]
    value = _sum([part.value for part in parts])
    for top in parts:
        if all(part is top or _negligible(part, top) for part in parts):
            return Growth(top.value, top.log if top.value.low > ONE else Size())
    if value.sign and all(part.value.sign == value.sign for part in parts) and value.low > ONE:
        # The sum is within a constant factor of its largest term, and that term is not bounded.
        logs = [part.log for part in parts if part.value.high > ONE]
        low = max((log.low for log in logs if log.sign > 0), default=TINY)
        return Growth(value, Size(1, low, max(log.high for log in logs)))
    # Rounding moves a term by less than 1, and may hide a cancellation, as in n − ⌊n/2⌋.
    smooth = sympy.Add(*(_unrounded(term) for term in e.args))
    if smooth != e:
        value = _both(value, _sum([_growth(smooth, n).value, BOUNDED]))
    return Growth(value)


def _unrounded(term: Any) -> Any:
    factor, rest = term.as_coeff_Mul()
    return factor * rest.args[0] if isinstance(rest, sympy.floor | sympy.ceiling) else term


def _negligible(small: Growth, large: Growth) -> bool:
    return small.value.high < large.value.low or (_diverges(large.log) and small.log.high < large.log.low)


def _binomial(total: Any, chosen: Any, n: Any) -> Growth:
    top = _growth(total, n)
    if not _diverges(top.value):
        return Growth()
    for k in (chosen, total - chosen):
        if not k.has(n):  # a fixed k gives about total^k / k!
            if k.is_nonnegative:
                return _growth(total**k, n)
            return Growth(Size(high=_growth(total**k, n).value.high))
    sides = [_growth(k, n).value for k in (chosen, total - chosen)]
    if not all(map(_diverges, sides)):
        return Growth()
    # With m the smaller side, 2^m ≤ C ≤ min(total^m, 2^total).
    m = Size(1, min(side.low for side in sides), min(side.high for side in sides))
    return Growth(Size(1), Size(1, m.low, min(_product(m, top.log).high, top.value.high)))


def _diverges(size: Size) -> bool:
    return size.sign > 0 and size.low > ONE


def _both(a: Size, b: Size) -> Size:
    return Size(a.sign or b.sign, max(a.low, b.low), min(a.high, b.high))


def _sum(sizes: list[Size]) -> Size:
    high = max(size.high for size in sizes)
    for sign in (1, -1):
        low = max((size.low for size in sizes if size.sign == sign), default=TINY)
        if all(size.sign == sign or size.high < low for size in sizes):
            return Size(sign, low, high)
    return Size(high=high)


def _product(a: Size, b: Size) -> Size:
    low = _scaled(_times(_scaled(a.low, -1), _scaled(b.low, -1)), -1)
    return Size(a.sign * b.sign, low, _times(a.high, b.high))


def _times(a: Order, b: Order) -> Order:
    """An upper order of a product, from those of its factors."""
    for order in (HUGE, TINY, POWER):
        if order in (a, b):
            return order
    return tuple(x + y for x, y in zip(a, b, strict=True))


def _scaled(order: Order, k: Fraction | int) -> Order:
    return (order[0] if k > 0 else -order[0], *(x * k for x in order[1:]))


def _power(size: Size, k: Fraction) -> Size:
    low, high = (size.low, size.high) if k > 0 else (size.high, size.low)
    return Size(size.sign if k.numerator % 2 else abs(size.sign), _scaled(low, k), _scaled(high, k))


def _exp(log: Size) -> Size:
    """What the size of log |f| says of f."""
    high = ONE if log.high <= ONE else POWER if log.high <= LOG else HUGE
    far = HUGE if log.low > LOG else ONE
    if log.sign > 0:
        return Size(0, far, high)
    return Size(0, _scaled(high, -1), _scaled(far, -1) if log.sign else high)


def _log(value: Size) -> Size:
    """What the size of f says of log |f|."""

    def order(of: Order) -> Order:
        return LOG if of[0] or of[1] else LOGLOG if of[2] else ONE

    high = HUGE
    if value.low > TINY and value.high < HUGE:
        high = max(order(value.low), order(value.high), ONE if value.low == value.high == ONE else LOGLOG)
    if value.low > ONE:
        return Size(1, order(value.low), high)
    if value.high < ONE:
        return Size(-1, order(value.high), high)
    return Size(high=high)
