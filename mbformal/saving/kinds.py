"""Saving and loading spaces, learners and inquiries."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import Path
from mbformal.inquiry.inquiry import Inquiry
from mbformal.learners.con import Con
from mbformal.learners.elimination import Elimination
from mbformal.learners.halving import Halving
from mbformal.learners.perceptron import Perceptron
from mbformal.learners.standard_optimal import StandardOptimal
from mbformal.learners.weighted_majority import WeightedMajority
from mbformal.learners.winnow import Winnow
from mbformal.saving import learners as spaces
from mbformal.saving import sparse
from mbformal.saving.data import fields, number_to_data, typed
from mbformal.saving.envelope import read_file, write_file
from mbformal.space.space import Space


class _Kind(NamedTuple):
    type: type
    to_data: Callable[[Any], dict[str, Any]]
    from_data: Callable[[object], Any]


# The keys stand in saved files.
_KINDS = {
    "space": _Kind(Space, spaces.space_to_data, spaces.space_from_data),
    "halving": _Kind(Halving, spaces.halving_to_data, spaces.halving_from_data),
    "con": _Kind(Con, spaces.con_to_data, spaces.con_from_data),
    "standard-optimal": _Kind(
        StandardOptimal, spaces.standard_optimal_to_data, spaces.standard_optimal_from_data
    ),
    "weighted-majority": _Kind(
        WeightedMajority, spaces.weighted_majority_to_data, spaces.weighted_majority_from_data
    ),
    "inquiry": _Kind(Inquiry, spaces.inquiry_to_data, spaces.inquiry_from_data),
    "perceptron": _Kind(Perceptron, sparse.perceptron_to_data, sparse.perceptron_from_data),
    "winnow": _Kind(Winnow, sparse.winnow_to_data, sparse.winnow_from_data),
    "elimination": _Kind(Elimination, sparse.elimination_to_data, sparse.elimination_from_data),
}


def save(obj: Any, path: Path) -> None:
    """Write a space, learner or inquiry as JSON. The file is replaced in one step, or not at all.

    >>> import mbformal as mb, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mb.save(mb.classes.thresholds(10).given(4, True), pathlib.Path(folder, "space.json"))
    ...     mb.load(pathlib.Path(folder, "space.json")).count()
    5
    """
    write(obj, path)


def load(path: Path) -> Any:
    """What `save` wrote. Nothing in the file is run; a cut, altered or newer one is `InvalidInput`.

    >>> import mbformal as mb
    >>> mb.load("missing.json")
    Traceback (most recent call last):
    mbformal.errors.InvalidInput: cannot read missing.json: No such file or directory
    """
    return read(path)[0]


def write(obj: Any, path: Path, extra: dict[str, Any] | None = None) -> None:
    """`save`, with further sections of JSON data by name, for the command that owns each."""
    # A subclass would come back as its base, without its own behaviour.
    name = next((name for name, kind in _KINDS.items() if type(obj) is kind.type), None)
    if name is None:
        known = ", ".join(kind.type.__name__ for kind in _KINDS.values())
        raise InvalidInput(
            f"cannot save a {type(obj).__module__}.{type(obj).__name__}; only mbformal's {known}"
        )
    write_file(path, name, {"object": _KINDS[name].to_data(obj), "extra": extra or {}})


def read(path: Path, max_memory: int | None = None, text: str | None = None) -> tuple[Any, dict[str, Any]]:
    """The object and the further sections of a file. `max_memory` replaces the one saved with its space."""
    with read_file(path, text) as (name, content):
        kind = _kind(name)
        data, extra = fields(content, "the content", "object", "extra")
        space = data.get("space", data) if isinstance(data, dict) else None
        if max_memory is not None and isinstance(space, dict) and "max_memory" in space:
            space["max_memory"] = number_to_data(max_memory)
        return kind.from_data(data), typed(extra, dict, "extra")


def check_intact(path: Path) -> None:
    """Raise `InvalidInput` unless the file is as `save` wrote it. Its examples are not replayed."""
    with read_file(path) as (name, _):
        _kind(name)


def _kind(name: str) -> _Kind:
    if name == "diagnosis":
        raise InvalidInput("it is the state of a diagnosis; resume it with mbformal diagnose --state")
    if name not in _KINDS:
        raise InvalidInput(f"it holds the unknown kind {short_repr(name)}; a newer mbformal may read it")
    return _KINDS[name]
