"""One round of Halving on a space: the code that `Halving` runs and `mbformal prove` checks."""

from typing import Any

from mbformal.space.space import Space


def predict(space: Space, x: Any, tie: Any) -> Any:
    return space.majority(x, tie)


def learn(space: Space, mistakes: int, x: Any, y: Any, tie: Any, eager: bool) -> tuple[Space, int]:
    """The survivors and the number of mistakes after hearing that `x` has the label `y`."""
    if predict(space, x, tie) != y:
        return space.given(x, y), mistakes + 1
    if eager:
        return space.given(x, y), mistakes
    return space, mistakes
