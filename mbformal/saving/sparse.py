"""The saved form of the learners that need no space: their settings, and their weights or examples."""

from typing import Any

from mbformal.errors import InvalidInput, short_repr
from mbformal.learners.elimination import Elimination
from mbformal.learners.perceptron import Perceptron
from mbformal.learners.sparse import Switches
from mbformal.learners.winnow import Winnow
from mbformal.saving.data import (
    between,
    fields,
    integer_from_data,
    number_from_data,
    number_to_data,
    row,
    typed,
)


def perceptron_to_data(learner: Perceptron) -> dict[str, Any]:
    return {
        "bias": learner._bias,
        "radius": None if learner._radius is None else number_to_data(learner._radius),
        "margin": None if learner._margin is None else number_to_data(learner._margin),
        "weights": [[key, number_to_data(weight)] for key, weight in learner._weights.items()],
        "offset": learner._offset,
        "mistakes": learner.mistakes,
    }


def perceptron_from_data(data: object) -> Perceptron:
    keys = "bias", "radius", "margin", "weights", "offset", "mistakes"
    bias, radius, margin, weights, offset, mistakes = fields(data, "the Perceptron", *keys)
    learner = Perceptron(
        bias=typed(bias, bool, "bias"),
        radius=None if radius is None else number_from_data(radius, "radius"),
        margin=None if margin is None else number_from_data(margin, "margin"),
    )
    learner._mistakes = integer_from_data(mistakes, "mistakes", 0)
    learner._offset = between(offset, -learner.mistakes * bias, learner.mistakes * bias, "offset")
    for key, weight in (row(pair, "a weight", 2) for pair in typed(weights, list, "the weights")):
        name = key if isinstance(key, str) else typed(key, int, "a key that is not text")
        learner._weights[name] = number_from_data(weight, "a weight")
    return learner


def winnow_to_data(learner: Winnow) -> dict[str, Any]:
    features = _Features(learner._switches)
    return {
        "features": features.to_data(),
        "relevant": None if learner._relevant is None else number_to_data(learner._relevant),
        "exponents": [[features.name(switch), power] for switch, power in sorted(learner._exponents.items())],
        "mistakes": learner.mistakes,
    }


def winnow_from_data(data: object) -> Winnow:
    keys = "features", "relevant", "exponents", "mistakes"
    declared, relevant, exponents, mistakes = fields(data, "Winnow", *keys)
    relevant = None if relevant is None else integer_from_data(relevant, "relevant")
    learner = Winnow(_declared(declared), relevant=relevant)
    most = learner._mistakes = integer_from_data(mistakes, "mistakes", 0)
    features = _Features(learner._switches)
    for name, power in (row(pair, "an exponent", 2) for pair in typed(exponents, list, "the exponents")):
        learner._exponents[features.switch(name)] = between(power, -most, most, "an exponent")
    return learner


def elimination_to_data(learner: Elimination) -> dict[str, Any]:
    features = _Features(learner._switches)
    positives = [[features.name(switch) for switch in sorted(on)] for on in learner._positives]
    return {"features": features.to_data(), "positives": positives}


def elimination_from_data(data: object) -> Elimination:
    declared, positives = fields(data, "Elimination", "features", "positives")
    learner = Elimination(_declared(declared))
    features = _Features(learner._switches)
    for mistakes, positive in enumerate(typed(positives, list, "the positives"), 1):
        learner.learn_one(features.instance(typed(positive, list, "a positive")), True)
        if learner.mistakes != mistakes:
            raise InvalidInput(f"positive {mistakes} was no mistake")
    return learner


def _declared(data: object) -> Any:
    if not isinstance(data, list):
        return integer_from_data(data, "features", 1)
    return {
        typed(name, str, "a feature's name"): bool if values is None else typed(values, list, "categories")
        for name, values in (row(pair, "a feature", 2) for pair in data)
    }


class _Features:
    """Switches as the file names them: a Boolean by its position, a category as [position, category]."""

    def __init__(self, switches: Switches) -> None:
        self._switches = switches
        self._names = {
            switch: (feature, category)
            for feature, numbers in switches._categories.items()
            for category, switch in numbers.items()
        }

    def to_data(self) -> Any:
        declared = self._switches.declared
        return number_to_data(declared) if isinstance(declared, int) else list(map(list, declared.items()))

    def name(self, switch: int) -> Any:
        return list(self._names[switch]) if switch in self._names else number_to_data(switch)

    def switch(self, name: object) -> int:
        match name:
            case [int(feature), str(category)] if category in self._switches._categories.get(feature, ()):
                return self._switches._categories[feature][category]
            case int() | str() if self._switches.is_boolean(
                switch := integer_from_data(name, "a feature", 0)
            ):
                return switch
        raise InvalidInput(f"{short_repr(name)} is not one of the features")

    def instance(self, names: list[Any]) -> dict[int, Any]:
        return dict(self._names.get(switch) or (switch, True) for switch in map(self.switch, names))
