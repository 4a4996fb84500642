"""Decision lists of one step on a table that none of them fits: mbformal, and a NumPy loop on error counts.

Each takes what `workloads.car` gives, and returns the rounds of its mistakes. `lies=None` is
Weighted Majority.
"""

import math
from itertools import product

import numpy as np

from mbformal import Halving, WeightedMajority, classes, run


def ours(features, labels, stream, lies: int | None) -> list[int]:
    space = classes.decision_lists(features, 1, labels=labels)
    learner = WeightedMajority(space) if lies is None else Halving(space, lies=lies)
    return [step.index for step in run(learner, stream).steps]


def numpy_loop(features, labels, stream, lies: int | None) -> list[int]:
    """It weighs in floating point, and takes votes within a billionth of each other for a tie."""
    tests = [(name, value) for name, values in features.items() for value in values]
    place, code = {test: i for i, test in enumerate(tests)}, {label: i for i, label in enumerate(labels)}
    test, holds, then, default = np.array(
        list(product(place.values(), (0, 1), code.values(), code.values()))
    ).T
    errors, weights, mistakes = np.zeros(len(test), int), np.ones(len(test)), []
    if lies is not None:
        allowed, volume = lies, 2**lies  # the largest q with 2^q <= size * (C(q, 0) + ... + C(q, lies))
        edge = 1  # C(q, lies)
        while 2 ** (allowed + 1) <= len(test) * (volume := 2 * volume - edge):
            allowed += 1
            edge = edge * allowed // (allowed - lies)
        logs = np.array([math.lgamma(n + 1) for n in range(allowed + 1)])
    for i, (x, y) in enumerate(stream):
        passed = np.zeros(len(tests), int)
        passed[[place[pair] for pair in x.items()]] = 1
        says = np.where(passed[test] == holds, then, default)
        votes = np.bincount(says, weights, len(labels))
        if np.argmax(votes >= votes.max() * (1 - 1e-9)) != code[y]:
            mistakes.append(i)
            errors += says != code[y]
            if lies is None:
                weights = np.exp2(errors.min() - errors)
            else:
                left, spare = allowed - len(mistakes), lies - errors
                scores = np.where(spare >= 0, -logs[spare] - logs[np.minimum(left - spare, left)], -np.inf)
                weights = np.exp(scores - scores.max())
    return mistakes
