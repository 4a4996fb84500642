"""Thresholds, intervals and boxes on whole numbers."""

from collections.abc import Sequence
from typing import Unpack

import z3

from mbformal.classes.builder import Options, finish, how_many, integer, named_class
from mbformal.classes.description import Description
from mbformal.errors import whole_number
from mbformal.features import listed
from mbformal.space.space import Space


@named_class
def thresholds(n: int, **options: Unpack[Options]) -> Space:
    """The n + 1 rules `x >= t` on 0..n-1, both constants included.

    >>> print(*thresholds(10).given(2, False).given(3, True))
    x >= 3
    """
    n = whole_number("n", n, 1)
    t, x = z3.Ints("t x")
    return finish(
        Description("thresholds", sizes=(n,)),
        [t],
        options,
        inputs=[x],
        rule=x >= t,
        where=[t >= 0, t <= integer(n)],
        domain=z3.And(x >= 0, x < integer(n)),
        cost=how_many([z3.And(t > 0, t < integer(n))]),
    )


@named_class
def intervals(n: int, **options: Unpack[Options]) -> Space:
    """The n(n+1)/2 closed ranges on 0..n-1, and the empty one.

    >>> intervals(10).count()
    56
    """
    return _ranges("intervals", {"": whole_number("n", n, 1)}, options)


@named_class
def boxes(shape: Sequence[int], **options: Unpack[Options]) -> Space:
    """The axis-parallel boxes on a grid with inputs x0, x1, ..., and the empty one.

    >>> boxes((3, 3)).count()
    37
    """
    sides = listed("shape", shape)
    return _ranges("boxes", {str(i): whole_number(f"shape[{i}]", n, 1) for i, n in enumerate(sides)}, options)


def _ranges(kind: str, sides: dict[str, int], options: Options) -> Space:
    empty = z3.Bool("empty")
    params, inputs, where, inside, domain, tests = [empty], [], [], [], [], []
    for axis, n in sides.items():
        low, high, x = z3.Ints([f"low{axis}", f"high{axis}", f"x{axis}"])
        last = integer(n - 1)
        params += [low, high]
        inputs.append(x)
        # The empty box takes the whole grid's corners, so that it counts once and costs nothing.
        where += [z3.Implies(empty, z3.And(low == 0, high == last)), low >= 0, low <= high, high <= last]
        inside += [low <= x, x <= high]
        domain += [x >= 0, x <= last]
        tests += [low > 0, high < last]
    return finish(
        Description(kind, sizes=tuple(sides.values())),
        params,
        options,
        inputs=inputs,
        rule=z3.And(z3.Not(empty), *inside),
        where=where,
        domain=z3.And(domain),
        cost=how_many(tests),
    )
