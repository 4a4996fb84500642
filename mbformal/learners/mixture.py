"""Weighted Halving over any learners that give each label a probability."""

import contextlib
import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from mbformal.errors import InvalidInput, Unrealizable, short_repr
from mbformal.features import listed
from mbformal.learners.journal import Journal
from mbformal.learners.weighted_vote import WeightedVote, heaviest
from mbformal.protocol import Inside

LEAST = 2.0**-40
"""A smaller probability counts as this one, so that an expert who was sure and wrong can come back."""


class Mixture(WeightedVote):
    """Weighted Halving over experts with `predict_proba_one` and `learn_one`. Weights are floats.

    Each round multiplies an expert's weight by the probability that it gave the label, and then teaches
    it. So `bits` passes the best expert's log loss by at most log₂ of the number of experts.

    >>> import mbformal as mb
    >>> learner = Mixture([mb.TreeMixture(2, [0, 1], depth=depth) for depth in (1, 2)])
    >>> for a, b in [(0, 0), (0, 1), (1, 0), (1, 1)] * 5:
    ...     learner.learn_one([a, b], a ^ b)
    >>> [round(weight, 3) for weight in learner.weights], learner.mistakes <= learner.bits
    ([0.0, 1.0], True)
    """

    def __init__(self, experts: Iterable[Any]) -> None:
        super().__init__()
        self._experts = tuple(listed("experts", experts))
        for expert in self._experts:
            if isinstance(expert, type) or not all(
                hasattr(expert, name) for name in ("predict_proba_one", "learn_one")
            ):
                raise InvalidInput(
                    f"the expert {short_repr(expert)} must be a learner with predict_proba_one and learn_one"
                )
        if len(set(map(id, self._experts))) < len(self._experts):
            raise InvalidInput("experts has one learner twice, which would hear every label twice")
        self._logs = [0.0] * len(self._experts)  # of the weights, the greatest being 0

    @property
    def experts(self) -> tuple[Any, ...]:
        return self._experts

    @property
    def weights(self) -> list[float]:
        """Each expert's share of the weight that is left."""
        weights = [math.exp(log) for log in self._logs]
        total = math.fsum(weights)
        return [weight / total for weight in weights]

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        shares = self._shares(self._opinions(x))
        total = math.fsum(shares.values())
        return {label: share / total for label, share in shares.items()} if total else {}

    def predict_one(self, x: Any) -> Any:
        return heaviest(self._shares(self._opinions(x)))

    def __repr__(self) -> str:
        return self._summary(f"{len(self._experts):,} experts")

    def _opinions(self, x: Any) -> list[dict[Any, float]]:
        return [_opinion(expert, x) for expert in self._experts]

    def _shares(self, opinions: list[dict[Any, float]]) -> dict[Any, float]:
        """The vote of the experts that have an opinion."""
        voters = [(log, opinion) for log, opinion in zip(self._logs, opinions, strict=True) if opinion]
        top = max((log for log, _ in voters), default=0.0)
        total = math.fsum(math.exp(log - top) for log, _ in voters)
        shares: dict[Any, float] = {}
        for log, opinion in voters:
            weight = math.exp(log - top) / total
            for label, chance in opinion.items():
                shares[label] = shares.get(label, 0.0) + weight * chance
        return shares

    def _learn(self, x: Any, y: Any, journal: Journal) -> None:
        if not isinstance(y, Hashable):
            raise InvalidInput(f"the label {short_repr(y)} must be hashable")
        opinions = self._opinions(x)
        shares = self._shares(opinions)
        if any(opinion.get(y) for opinion in opinions):
            chances = [max(opinion.get(y, 0.0) if opinion else shares[y], LEAST) for opinion in opinions]
        else:
            chances = [0.5] * len(opinions)
        left = math.fsum(weight * chance for weight, chance in zip(self.weights, chances, strict=True))
        self._count(not shares or bool(heaviest(shares) != y), left, journal)
        logs = [log + math.log(chance) for log, chance in zip(self._logs, chances, strict=True)]
        top = max(logs)
        journal.assign(self, _logs=[log - top for log in logs])

        # What a learner from elsewhere has heard cannot be taken back, so those hear it last.
        for expert in sorted(self._experts, key=lambda expert: not hasattr(expert, "_inside")):
            if isinstance(expert, WeightedVote):
                expert._learn(x, y, journal)  # noqa: SLF001 - one of its own kind, in the same journal
                continue
            if hasattr(expert, "_inside"):  # the library's other learners replace their state as a whole
                journal.assign(expert, **vars(expert))
            with contextlib.suppress(Unrealizable):
                expert.learn_one(x, y)

    def _inside(self) -> Inside:
        return Inside({"experts": self._experts}, {"record": self._record, "logs": self._logs}, replays=False)

    def _restore(self, record: Any, logs: Any) -> None:
        self._resume(record)
        if not (
            isinstance(logs, list)
            and len(logs) == len(self._experts)
            and all(type(log) is float and math.isfinite(log) for log in logs)
            and max(logs) == 0
        ):
            raise InvalidInput(f"logs={short_repr(logs)} must have a float for each expert, the greatest 0")
        self._logs = logs


def _opinion(expert: Any, x: Any) -> dict[Any, float]:
    """An expert's probabilities, which add up to at most 1. It is empty if none is above 0."""
    given = expert.predict_proba_one(x)
    try:
        opinion = {label: float(chance) for label, chance in given.items()}
        valid = isinstance(given, Mapping) and all(0 <= chance < math.inf for chance in opinion.values())
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise InvalidInput(
            f"predict_proba_one of {type(expert).__name__} gave {short_repr(given)}, "
            "not a mapping from labels to probabilities"
        )
    total = math.fsum(opinion.values())
    return {label: chance / max(total, 1) for label, chance in opinion.items()} if total else {}
