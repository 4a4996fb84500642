"""Vectors and mappings as the efficient learners read them: only the entries that are not 0."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from mbformal.errors import InvalidInput, short_repr, whole_number
from mbformal.features import read_features

_NUMBERED = re.compile(r"x(0|[1-9][0-9]{0,99})")


def entries(x: Any) -> tuple[Iterable[tuple[Any, Any]], int | None]:
    """The (key, value) pairs of an instance, and its length if it is a vector.

    A set holds the keys whose value is 1, and a bare number is a vector of one.
    """
    if hasattr(x, "items"):
        return x.items(), None
    if isinstance(x, set | frozenset):
        return ((key, 1) for key in x), None
    if isinstance(x, str | bytes) or x is None:
        raise InvalidInput(f"the instance {short_repr(x)} must be a vector or a mapping")
    if getattr(x, "dtype", None) is not None and x.dtype.kind != "f" and hasattr(x, "tolist"):
        x = x.tolist()  # faster; but it would give a short float more digits than it has
    values = list(x) if isinstance(x, Iterable) else [x]
    return enumerate(values), len(values)


def boolean(what: str, value: Any) -> bool:
    """A `bool`, a NumPy bool, 0 or 1."""
    if getattr(value, "shape", ()) == ():
        try:
            if value in (0, 1):
                return bool(value)
        except (TypeError, ArithmeticError):  # pandas' NA and a signalling NaN refuse to be compared
            pass
    raise InvalidInput(f"{what} is {short_repr(value)}; it must be True, False, 0 or 1")


class Switches:
    """Features as numbered switches: one for a Boolean, and one for each category of the others."""

    def __init__(self, features: Any) -> None:
        # `declared` is the argument as plain data. A count stays a count, so that it may be huge.
        self.declared: int | dict[str, Any]
        self._names: list[str] = []
        self._categories: dict[int, dict[str, int]] = {}
        self._keys: dict[int, tuple[int, str]] = {}
        if not isinstance(features, Iterable):
            self.declared = self.features = self.count = whole_number("features", features, 1)
            return
        read = read_features(features)
        self.declared = {f.name: list(f.values) if f.kind == "category" else bool for f in read}
        self._names = list(self.declared)
        self._positions = {name: i for i, name in enumerate(self._names)}
        self.features = self.count = len(read)
        for i, (name, kind, values) in enumerate(read):
            if kind == "cuts":
                raise InvalidInput(f"feature {short_repr(name)} must be Boolean or a list of categories")
            if kind == "category":  # its first category takes the feature's own number
                numbers = [i, *range(self.count, self.count + len(values) - 1)]
                self._categories[i] = dict(zip(map(str, values), numbers, strict=True))
                self._keys |= {switch: (i, category) for category, switch in self._categories[i].items()}
                self.count += len(values) - 1

    def __deepcopy__(self, memo: Any) -> "Switches":
        return self

    def on(self, x: Any) -> frozenset[int]:
        """The switches that an instance turns on. Names that are not features are ignored."""
        pairs, length = entries(x)
        if length not in (None, self.features):
            raise InvalidInput(f"the instance has {length} values, but there are {self.features} features")
        on, categories, missing = [], self._categories, set(self._categories)
        for key, value in pairs:
            i = key if length is not None else self._position(key)
            if i in categories:
                if str(value) not in categories[i]:
                    raise InvalidInput(
                        f"feature {short_repr(self.name(i))} has no category {short_repr(value)}"
                    )
                on.append(categories[i][str(value)])
                missing.discard(i)
            elif i is not None:
                plain = type(value) in (int, bool) and 0 <= value <= 1
                if value if plain else boolean(f"feature {short_repr(self.name(i))}", value):
                    on.append(i)
        if missing:
            raise InvalidInput(f"the instance has no value for feature {short_repr(self.name(min(missing)))}")
        return frozenset(on)

    def is_boolean(self, switch: int) -> bool:
        return switch < self.features and switch not in self._categories

    def name(self, feature: int) -> str:
        return self._names[feature] if self._names else f"x{feature}"

    def title(self, switch: int) -> Any:
        """A feature's name, or `(name, category)` with the category as it was declared."""
        if switch not in self._keys:
            return self.name(switch)
        assert isinstance(self.declared, Mapping)
        name, category = self.name(self._keys[switch][0]), self._keys[switch][1]
        return name, next(value for value in self.declared[name] if str(value) == category)

    def shown(self, notable: Iterable[int]) -> Iterable[int]:
        """Every switch; beyond 1,000 features, only the notable ones."""
        return range(self.count) if self.features <= 1000 else sorted(notable)

    def instance(self, on: frozenset[int]) -> dict[str, Any]:
        """The inverse of `on`. Beyond 1,000 features it leaves out those that are false."""
        x: dict[str, Any] = {self.name(i): i in on for i in self.shown(on) if self.is_boolean(i)}
        if isinstance(self.declared, Mapping):
            for i, numbers in self._categories.items():
                values = zip(self.declared[self.name(i)], numbers.values(), strict=True)
                x[self.name(i)] = next(value for value, switch in values if switch in on)
        return x

    def key(self, switch: int) -> int | tuple[int, str]:
        """A switch as saved files name it: a Boolean by its position, a category as (position, category)."""
        return self._keys.get(switch, switch)

    def switch(self, key: object) -> int:
        """The inverse of `key`."""
        match key:
            case [int(feature), str(category)] if category in self._categories.get(feature, ()):
                return self._categories[feature][category]
            case int() if key >= 0 and self.is_boolean(key):
                return key
        raise InvalidInput(f"{short_repr(key)} is not one of the features")

    def instance_of(self, keys: list[Any]) -> dict[int, Any]:
        return dict(self._keys.get(switch) or (switch, True) for switch in map(self.switch, keys))

    def _position(self, key: Any) -> int | None:
        if isinstance(key, str):
            if self._names:
                return self._positions.get(key)
            if not _NUMBERED.fullmatch(key):
                return None
            return int(key[1:]) if int(key[1:]) < self.features else None
        if hasattr(key, "__index__") and 0 <= key < self.features:
            return int(key)
        raise InvalidInput(
            f"the key {short_repr(key)} is neither a name nor a position in 0..{self.features - 1}"
        )
