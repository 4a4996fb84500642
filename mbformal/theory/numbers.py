"""Exact arithmetic for the bounds and the learners."""

from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

from mbformal.errors import InvalidInput, short_repr


def exact(name: str, value: Any) -> Fraction:
    """A finite number as a fraction; a float means its shortest decimal."""
    if isinstance(value, Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        number = Decimal(str(value))
        if number.is_finite() and abs(number.adjusted()) <= 10_000:
            return Fraction(number)
    raise InvalidInput(f"{name}={short_repr(value)} must be a finite number")


def between_0_and_1(name: str, value: Any) -> Fraction:
    """A number strictly between 0 and 1, as a fraction."""
    number = exact(name, value)
    if not 0 < number < 1:
        raise InvalidInput(f"{name}={short_repr(value)} must lie strictly between 0 and 1")
    return number


def length(name: str, value: Any, outward: int) -> Fraction:
    """A positive number. A float of over 15 digits was rounded, and moves a little up (+1) or down (-1)."""
    number = exact(name, value)
    if number <= 0:
        raise InvalidInput(f"{name}={short_repr(value)} must be positive")
    if isinstance(value, float) and float(f"{value:.15g}") != value:
        return number * (1 + Fraction(outward, 2**50))
    return number


def ln(number: int | Fraction, precision: int) -> Decimal:
    """The natural logarithm in the current decimal context, which has `precision` digits."""
    if isinstance(number, Fraction):
        return ln(number.numerator, precision) - ln(number.denominator, precision)
    # Bits past the precision cannot matter, and converting them takes quadratic time.
    dropped = max(0, number.bit_length() - 4 * precision)
    return Decimal(number >> dropped).ln() + dropped * Decimal(2).ln()


def volume_bound(size: int, k: int) -> int:
    """max{q : 2^q ≤ size · Σ_{j≤k} C(q, j)}, for a size of at least 1."""
    # The sum over 2^q is the chance of at most k heads in q tosses, which only falls as q grows.
    # Weighted Majority's bound at β = ½ is below 3 (log₂ size + k), and this one is below that.
    holds, fails = k, 3 * (size.bit_length() + k)
    while fails - holds > 1:
        q = (holds + fails) // 2
        volume = term = 1
        for j in range(k):
            term = term * (q - j) // (j + 1)
            volume += term
        if (size * volume) >> q:
            holds = q
        else:
            fails = q
    return holds
