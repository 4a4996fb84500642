"""The bound that has no closed form, as a SymPy function."""

from typing import Any

import sympy

from mbformal.errors import whole_number
from mbformal.theory.numbers import volume_bound


class lies(sympy.Function):  # type: ignore[misc]
    """`bounds.lies(size, k)`, left unevaluated until both are numbers."""

    is_integer = True
    is_nonnegative = True

    @classmethod
    def eval(cls, size: Any, k: Any) -> Any:
        if size.is_Number and k.is_Number:
            return sympy.Integer(volume_bound(whole_number("size", size, 1), whole_number("k", k)))
        return None
