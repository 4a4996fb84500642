"""Checks on an argument that must be a space."""

from mbformal.errors import InvalidInput, short_repr
from mbformal.space.space import Space


def require_space(space: object) -> None:
    """Refuse anything but a space."""
    if not isinstance(space, Space):
        raise InvalidInput(
            f"space={short_repr(space)} must be a Space, such as mb.classes.conjunctions(10) or learner.space"
        )


def require_hypotheses(space: Space) -> int:
    """The count of a space, which must have a rule and a hypothesis."""
    require_space(space)
    _ = space._labels
    count = space.count()
    if not count:
        raise InvalidInput("the space is empty: no hypothesis satisfies its constraints")
    return count
