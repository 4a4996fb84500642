"""Parities and halfspaces: sums of tests, modulo 2 and in the integers."""

from typing import Any, Unpack

import z3

from mbformal.classes.builder import Builder, Options, both, how_many, integer, named_class, total, when
from mbformal.classes.literals import tests_of
from mbformal.errors import InvalidInput, whole_number
from mbformal.space.space import Space


@named_class
def parities(features: Any, *, max_size: int | None = None, **options: Unpack[Options]) -> Space:
    """The XOR of any set of tests, each function once: 2^n for n Boolean features.

    A feature's first category is not tested, since the other tests determine it. `max_size`
    limits the number of tests.

    >>> print(*parities(["a", "b"]).given((1, 0), True).given((1, 1), False))
    a xor b
    """
    builder = Builder(features)
    tests = tests_of(builder.features, skip_first_category=True)
    if not tests:
        raise InvalidInput("parities needs a feature that can take two values")
    switches = [builder.switch(str(number)) for number in range(len(tests))]
    builder.limit(switches, max_size)
    terms = [both(on, builder.test(test)) for on, test in zip(switches, tests, strict=True)]
    while len(terms) > 1:  # pairwise, so that the term stays shallow
        terms = [*map(z3.Xor, terms[::2], terms[1::2]), *terms[len(terms) // 2 * 2 :]]
    return builder.space("parities", terms[0], how_many(switches), options)


@named_class
def halfspaces(features: Any, max_weight: int, **options: Unpack[Options]) -> Space:
    """Rules "the weights of the tests that hold add up to at least t", in integers.

    With T tests and W = `max_weight`, each weight is in −W..W and t is in −TW..TW + 1, which gives
    (2W + 1)^T · (2TW + 2) hypotheses. A function can count more than once.

    >>> halfspaces(2, 1).count(), halfspaces(2, 1).distinct().count()
    (54, 14)
    """
    most = whole_number("max_weight", max_weight, 1)
    builder = Builder(features)
    tests = tests_of(builder.features)

    def bounded(name: str, low: int, high: int) -> Any:
        param = builder.param(name, z3.IntSort())
        builder.where += [param >= integer(low), param <= integer(high)]
        return param

    weights = [bounded(str(number), -most, most) for number in range(len(tests))]
    threshold = bounded("threshold", -most * len(tests), most * len(tests) + 1)
    score = total([when(builder.test(test), weight) for test, weight in zip(tests, weights, strict=True)])
    return builder.space("halfspaces", score >= threshold, how_many([w != 0 for w in weights]), options)
