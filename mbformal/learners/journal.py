"""Changes made in place, and taken back if the call that makes them fails."""

from collections.abc import Callable
from typing import Any


class Journal:
    """Writes to arrays, dicts and attributes, and remembers what stood there."""

    def __init__(self) -> None:
        self._undo: list[tuple[Any, Any, Any]] = []

    def put(self, container: Any, key: Any, old: Any, new: Any) -> None:
        """`container[key] = new`. `old` is what stands there: a copy, not a view."""
        self._undo.append((container, key, old))
        container[key] = new

    def assign(self, owner: object, /, **attributes: Any) -> None:
        state = vars(owner)
        self._undo += [(state, name, state[name]) for name in attributes]
        state.update(attributes)

    def run(self, work: Callable[..., None], *arguments: Any) -> None:
        """`work(*arguments, self)`, all or nothing."""
        try:
            work(*arguments, self)
        except BaseException:
            for container, key, value in reversed(self._undo):
                container[key] = value
            raise
