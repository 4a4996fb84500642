"""A set of hypotheses in whichever engine suits it, and what has been counted of it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from mbformal.circuit.sorts import Instance, Row
from mbformal.engines.facts import Example, History
from mbformal.engines.migration import Holder, applied, run
from mbformal.engines.protocol import Engine, Subset
from mbformal.engines.stages import Stages

Held = tuple[Engine, Subset]


class Survivors(Holder):
    """Its meaning never changes; all that is assigned to it later is a cache. Needs a budget."""

    __slots__ = ("_asked", "_count", "_leaders", "_votes")

    def __init__(
        self,
        stages: Stages,
        history: History = None,
        held: Held | None = None,
        count: int | None = None,
        asked: int = 0,
    ) -> None:
        self.stages, self.history, self.held, self._count, self._asked = stages, history, held, count, asked
        self._votes: tuple[Instance | None, dict[int, int]] = (None, {})
        self._leaders: tuple[Instance | None, list[int]] = (None, [])

    def count(self) -> int:
        if self._count is None:
            self._count = run((self,), lambda engine, subset: engine.count(subset))
        return self._count

    def votes(self, instance: Instance, settle: bool = True) -> dict[int, int]:
        """The labels that have votes; not to be changed. Layers do not `settle`: they share an engine."""
        if self._votes[0] != instance:
            self._votes = (instance, self._ask(instance, False, settle))
        return self._votes[1]

    def leaders(self, instance: Instance) -> list[int]:
        """The labels with the most votes."""
        if self._leaders[0] != instance:
            early = self.held is not None and self.held[0].has_shortcut and self._votes[0] != instance
            votes = (early and self._ask(instance, True, True)) or self.votes(instance)
            leaders, most = [], max(votes.values(), default=0)
            for label, count in votes.items():
                if count == most:
                    leaders.append(label)
            self._leaders = (instance, leaders)
        return self._leaders[1]

    def _ask(self, instance: Instance, early: bool, settle: bool) -> dict[int, int]:
        """The votes; if `early`, only a sure leader's, or none. Now and then it finds a faster engine."""
        total = self._count or self.count()
        if not total:
            return {}
        self._asked = asked = self._asked + settle
        review = asked if settle and (asked <= 32 or asked & 31 == 0) else 0
        votes, faster = run((self,), _polled, total, instance, early, review, on=instance)
        self.held = faster or self.held
        return votes

    def narrowed(self, history: History) -> "Survivors":
        """Those that fit the newest fact of `history`: this very object if it is an example that all fit."""
        assert history is not None
        fact, count, instance = history[0], None, None
        if isinstance(fact, Example):
            instance = fact.instance
            count = self._votes[1].get(fact.label, 0) if self._votes[0] == instance else None
            if self._count is not None and self._count in (count, 0):
                return self
        elif self.held is None:
            return Survivors(self.stages, history)
        held, same = run((self,), _narrowed, fact, on=instance, stay=False)
        return (
            self
            if same and instance is not None
            else Survivors(self.stages, history, held, count, self._asked)
        )

    def row(self, index: int) -> Row:
        return run((self,), lambda engine, subset: engine.row(subset, index))

    def rows(self) -> Iterator[Row]:
        """Each step of the iterator needs a budget, too."""
        return run((self,), lambda engine, subset: engine.rows(subset))


def _polled(
    engine: Engine, subset: Subset, total: int, instance: Instance, early: bool, review: int
) -> tuple[dict[int, int], Held | None]:
    if early:
        votes = {} if (leader := engine.leader(subset, instance)) is None else {leader: 1}
    else:
        votes = engine.votes(subset, total, instance)
    return votes, engine.faster_engine(subset, total, review) if review and votes else None


def _narrowed(engine: Engine, subset: Subset, fact: Any) -> tuple[Held, bool]:
    kept = engine.answering(subset, fact) if isinstance(fact, Example) else applied(engine, subset, fact)
    return (engine, kept), kept is subset


def shifted(layers: Sequence[Survivors], example: Example, most: int | None) -> list[Held] | None:
    """Sets by number of errors after one more example, then their union; `None` if none errs on it."""

    def work(engine: Engine, *subsets: Subset) -> list[Held] | None:
        if all(engine.answering(subset, example) is subset for subset in subsets):
            return None
        moved = engine.shifted(subsets, example, most)
        return [
            (engine, subset) for subset in (*moved, None if most is None else reduce(engine.union, moved))
        ]

    return run(layers, work, on=example.instance)
