"""What a learner is."""

from typing import Any, Protocol, runtime_checkable

from mbformal.errors import InvalidInput, short_repr


@runtime_checkable
class Learner(Protocol):
    """Sees an instance, predicts, and hears the label. One that works on a space also has `space`."""

    @property
    def mistakes(self) -> int:
        """How many of its predictions were wrong."""

    @property
    def mistake_bound(self) -> int | None:
        """The most mistakes of the whole run, or `None` where that depends on facts not given."""

    def predict_one(self, x: Any) -> Any:
        """The prediction for `x`. It changes nothing, and stays the same until the next label."""

    def learn_one(self, x: Any, y: Any) -> None:
        """Hear that the label of `x` is `y`."""


def flag(name: str, value: Any) -> bool:
    """An argument that must be a Boolean."""
    if isinstance(value, str) or getattr(value, "ndim", False) or value not in (True, False):
        raise InvalidInput(f"{name}={short_repr(value)} must be True or False")
    return bool(value)
