"""The library's errors. A call that raises one leaves its object as it was."""

import math
from collections.abc import Iterable
from typing import Any


class Error(Exception):
    """The base of every error that mbformal raises."""


class InvalidInput(Error, ValueError):
    """A bad argument, instance, label or file, or a term that cannot be counted."""


class Unrealizable(Error):
    """No hypothesis would be left. `conflict` is a minimal list of `(x, y)` that none fits."""

    def __init__(self, message: str, conflict: Iterable[tuple[Any, Any]] = ()) -> None:
        super().__init__(message)
        self.conflict = list(conflict)


class LimitExceeded(Error):
    """Time, memory or a stated size ran out, or the solver could not decide.

    A search that was cut short gives the best bounds it had found as `lower` and `upper`.
    """

    def __init__(self, message: str, *, lower: int | None = None, upper: int | None = None) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper


def decimal_string(number: int) -> str:
    """All decimal digits of an integer, also past the 4,300 at which `str` refuses."""
    from decimal import Decimal

    return str(Decimal(number))


def short_repr(value: object) -> str:
    """A user's value as a message quotes it: short, whatever its size."""
    try:
        text = repr(value)
    except ValueError:
        return "a very large number"
    return text if len(text) <= 80 else text[:77] + "..."


def counted(number: int, one: str, many: str = "") -> str:
    """A number with its noun. A long one is given as a power of two."""
    if number.bit_length() > 50:
        return f"{'about ' * (number.bit_count() > 1)}2^{round(math.log2(number), 1):g} {many or one + 's'}"
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def whole_number(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """An argument as an `int` of at least `least`, or `InvalidInput` that names it."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise InvalidInput(f"{name}={short_repr(value)} must be a whole number of at least {least}")
    if most is not None and value > most:
        raise InvalidInput(f"{name} must be from {least} to {most}, not {short_repr(value)}")
    return int(value)
