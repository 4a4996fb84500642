"""One round of Halving where up to k labels may be wrong.

With r mistakes still allowed, a hypothesis that may err s more times has the volume
C(r + 1, 0) + ... + C(r + 1, s). Predicting the label that would leave the most volume halves the
total at each mistake. By Pascal's rule, that is a vote in which the hypothesis weighs C(r, s).
"""

from math import comb
from typing import Any

from mbformal.learners.weighted_majority import heaviest
from mbformal.space.layers import Layers


def weights(allowed: int, lies: int) -> list[int]:
    """A hypothesis's weight by its errors, where `allowed` is the mistake bound less the mistakes made."""
    return [comb(max(allowed, 0), lies - errors) for errors in range(lies + 1)]


def votes(layers: Layers, allowed: int, x: Any) -> dict[Any, int]:
    assert layers.most is not None
    return layers.votes(x, weights(allowed, layers.most))


def predict(layers: Layers, allowed: int, x: Any, tie: Any) -> Any:
    return heaviest(layers.start, votes(layers, allowed, x), tie)


def learn(
    layers: Layers, mistakes: int, bound: int, x: Any, y: Any, tie: Any, eager: bool
) -> tuple[Layers, int]:
    if predict(layers, bound - mistakes, x, tie) != y:
        return layers.after(x, y), mistakes + 1
    if eager:
        return layers.after(x, y), mistakes
    return layers, mistakes
