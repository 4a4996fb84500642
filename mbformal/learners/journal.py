"""Changes made in place, and taken back if the call that makes them fails."""

from collections.abc import Callable
from typing import Any


class Journal:
    """Writes to arrays, dicts and attributes, and remembers what stood there."""

    def __init__(self) -> None:
        self._undo: list[tuple[Any, Any, Any]] = []

    def put(self, container: Any, key: Any, value: Any) -> None:
        """`container[key] = value`. The key must exist, and for an array it must select a copy."""
        self._undo.append((container, key, container[key]))
        container[key] = value

    def assign(self, owner: object, **attributes: Any) -> None:
        for name, value in attributes.items():
            self.put(vars(owner), name, value)

    def run(self, work: Callable[..., None], *arguments: Any) -> None:
        """`work(*arguments, self)`, all or nothing."""
        try:
            work(*arguments, self)
        except BaseException:
            for container, key, value in reversed(self._undo):
                container[key] = value
            raise
