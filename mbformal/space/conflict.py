"""Which few examples leave no hypothesis."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from mbformal.errors import LimitExceeded, Unrealizable, short_repr
from mbformal.space.layers import Layers
from mbformal.space.space import Space

S = TypeVar("S")
Labelled = tuple[Any, Any]


def needed(
    state: S, items: Sequence[Labelled], after: Callable[[S, Any, Any], S], empty: Callable[[S], bool]
) -> list[Labelled]:
    """Junker's QuickXplain: a minimal sublist of `items`, all of which together empty the state."""

    def told(state: S, examples: Sequence[Labelled]) -> S:
        for x, y in examples:
            state = after(state, x, y)
        return state

    if not items or empty(state):
        return []
    if len(items) == 1:
        return list(items)
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    # The later examples go in first: the last one is always needed, and removes the most.
    early = needed(told(state, second[::-1]), first, after, empty)
    return early + needed(told(state, early), second, after, empty)


def minimal(start: Space, examples: Sequence[Labelled], lies: int = 0) -> list[Labelled]:
    """Examples on which every hypothesis errs more than `lies` times, with none to spare."""
    if lies:
        return needed(Layers(start, lies), examples, Layers.after, lambda layers: not layers.within.count())
    return needed(start, examples, Space.given, lambda space: not space.count())


def unrealizable(start: Space, examples: Sequence[Labelled], lies: int = 0) -> Unrealizable:
    """The error for examples that leave no hypothesis of `start`."""
    try:
        conflict, note = minimal(start, examples, lies), ""
    except LimitExceeded:
        conflict, note = list(examples), "; a limit was reached before the list was minimal"
    listing = "; ".join(f"{short_repr(x)} -> {short_repr(y)}" for x, y in conflict[:4])
    more = "; ..." if len(conflict) > 4 else ""
    these = "this example" if len(conflict) == 1 else f"these {len(conflict)} examples"
    errors = f" with at most {lies} wrong" if lies else ""
    return Unrealizable(
        f"no hypothesis fits {these}{errors} ({listing}{more}{note}). "
        f"If labels can be wrong, allow for that with lies={lies + 1} or more; else take a larger class",
        conflict,
    )
