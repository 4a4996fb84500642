"""A set of hypotheses, held by whichever engine suits it, and rebuilt from its facts when that changes."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from mbformal import limits
from mbformal.circuit.sorts import Instance, Row
from mbformal.engines.choose import Chooser
from mbformal.engines.facts import Constraint, Errors, Example, Fact
from mbformal.engines.protocol import Engine, Outgrown, Subset
from mbformal.engines.sharpsat.clauses import SharpSat

T = TypeVar("T")
History = tuple[Fact, "History"] | None
"""The newest fact and those before it, shared between a space and all that come from it."""
_Held = tuple[Engine, Subset, int]  # and the process in which it was made


def shifted(engine: Engine, layers: Sequence[Subset], example: Example, most: int | None) -> list[Subset]:
    """Sets by number of errors, after one more example. None is kept past `most` errors."""
    moved: list[Subset] = []
    for errors, layer in enumerate(layers):
        limits.check()
        right = engine.answering(layer, example)
        moved[errors:] = [engine.union(right, moved[errors]) if errors else right]
        if errors != most:
            moved.append(engine.without(layer, right))
    return moved


def _applied(engine: Engine, subset: Subset, fact: Fact) -> Subset:
    if isinstance(fact, Example):
        return engine.answering(subset, fact)
    if isinstance(fact, Constraint):
        return engine.satisfying(subset, fact)
    layers = [subset]
    for example in fact.examples:
        layers = shifted(engine, layers, example, fact.high)
    return united(engine, layers[fact.low :] or [engine.without(subset, subset)])


def united(engine: Engine, subsets: Sequence[Subset]) -> Subset:
    whole = subsets[0]
    for subset in subsets[1:]:
        whole = engine.union(whole, subset)
    return whole


class Survivors:
    """Its meaning never changes; all that is assigned to it later is a cache. Needs a budget."""

    __slots__ = ("_asked", "_count", "_held", "_votes", "chooser", "history", "last_leaders")

    def __init__(
        self, chooser: Chooser, history: History = None, held: _Held | None = None, count: int | None = None
    ) -> None:
        self.chooser, self.history, self._held, self._count = chooser, history, held, count
        self._votes: tuple[Instance | None, dict[int, int]] = (None, {})
        self.last_leaders: tuple[Instance | None, list[int]] = (None, [])
        self._asked = 0

    @property
    def engine_name(self) -> str:
        return self._held[0].name if self._held else self.chooser.name

    def facts(self) -> list[Fact]:
        found = []
        history = self.history
        while history is not None:
            fact, history = history
            found.append(fact)
        return found[::-1]

    def _steps(self, engine: Engine) -> Iterator[Subset]:
        subset = engine.start()
        yield subset
        for fact in self.facts():
            subset = _applied(engine, subset, fact)
            yield subset

    def _subset(self, engine: Engine) -> Subset:
        if self._held is not None and self._held[0] is engine:
            return self._held[1]
        subset = engine.guarded(engine.start)
        for fact in self.facts():
            limits.check()
            subset = engine.guarded(lambda s=subset, f=fact: _applied(engine, s, f))  # type: ignore[misc]
        return subset

    def _run(self, work: Callable[[Engine, Subset], T], instance: Instance | None = None) -> T:
        held = self._held
        failed = None
        if held is not None and held[2] == os.getpid():
            try:
                return held[0].guarded(lambda: work(held[0], held[1]))
            except Outgrown:
                failed = held[0]
        return _moved([self], lambda engine, subsets: work(engine, subsets[0]), failed, instance)

    def _child(
        self, fact: Fact, subset: Subset, before: _Held | None, count: int | None = None
    ) -> "Survivors":
        """`subset` is in the engine that holds this set now, and `before` held it until then."""
        held = self._held
        assert held is not None
        child = Survivors(self.chooser, (fact, self.history), (held[0], subset, held[2]), count)
        child._asked = self._asked
        if held is not before and _gives_up_diagram(before, held[0]):
            self._held = before
        return child

    def count(self) -> int:
        if self._count is None:
            self._count = self._run(lambda engine, subset: engine.count(subset))
        return self._count

    def votes(self, instance: Instance, settle: bool = True) -> dict[int, int]:
        """The labels that have votes; not to be changed. Layers do not `settle`: they share an engine."""
        known, votes = self._votes
        if known != instance:
            total = self.count()
            votes = self._run(lambda e, s: e.votes(s, total, instance), instance) if total else {}
            self._votes = (instance, votes)
            if settle:
                self._review(total)
        return votes

    def leaders(self, instance: Instance) -> list[int]:
        """The labels with the most votes."""
        leaders = None
        if (
            self._held
            and self._held[0].has_shortcut
            and self._votes[0] != instance
            and (total := self.count())
        ):
            leader = self._run(lambda e, s: e.leader(s, instance), instance)
            if leader is not None:
                leaders = [leader]
                self._review(total)
        if leaders is None:
            votes = self.votes(instance)
            leaders = list(votes)
            if len(leaders) > 1:
                most = max(votes.values())
                leaders = [label for label in leaders if votes[label] == most]
        self.last_leaders = (instance, leaders)
        return leaders

    def _review(self, total: int) -> None:
        """Now and then, move to an engine that is faster on what is left."""
        self._asked = asked = self._asked + 1
        if total and (asked <= 32 or asked & 31 == 0):
            better = self._run(lambda engine, subset: engine.faster_engine(subset, total, asked))
            if better is not None:
                self._held = (*better, os.getpid())

    def given(self, example: Example) -> "Survivors":
        """Those that fit the example: this very object if all do."""
        count = self._votes[1].get(example.label, 0) if self._votes[0] == example.instance else None
        if self._count is not None and self._count in (count, 0):
            return self

        def work(engine: Engine, subset: Subset) -> list[Subset]:
            kept = engine.answering(subset, example)
            return [] if kept is subset else [kept]

        before = self._held
        kept = self._run(work, example.instance)
        return self._child(example, kept[0], before, count) if kept else self

    def with_fact(self, fact: Constraint | Errors) -> "Survivors":
        before = self._held
        if before is None:
            return Survivors(self.chooser, (fact, self.history))
        return self._child(fact, self._run(lambda engine, subset: _applied(engine, subset, fact)), before)

    def row(self, index: int) -> Row:
        return self._run(lambda engine, subset: engine.row(subset, index))

    def rows(self) -> Iterator[Row]:
        """Each step of the iterator needs a budget, too."""
        return self._run(lambda engine, subset: engine.rows(subset))

    def layered(
        self, layers: Sequence["Survivors"], examples: tuple[Example, ...], most: int | None
    ) -> tuple[list["Survivors"], "Survivors"] | None:
        """These survivors by their errors on `examples`, from the `layers` for all but the last.

        Also gives the layers' union. Gives `None` if no hypothesis of the layers errs on the last.
        """

        def work(engine: Engine, subsets: list[Subset]) -> tuple[Engine, list[Subset], Subset] | None:
            if all(engine.answering(subset, examples[-1]) is subset for subset in subsets):
                return None
            moved = shifted(engine, subsets, examples[-1], most)
            return engine, moved, None if most is None else united(engine, moved)

        result = _together(layers, work, examples[-1].instance)
        if result is None:
            return None
        engine, subsets, whole = result

        def made(subset: Subset, low: int, high: int) -> Survivors:
            history = (Errors(examples, low, high), self.history)
            return Survivors(self.chooser, history, (engine, subset, os.getpid()))

        return [made(s, j, j) for j, s in enumerate(subsets)], self if most is None else made(whole, 0, most)


def _gives_up_diagram(held: _Held | None, engine: Engine) -> bool:
    """Clauses can hold any set, even one that the counter cannot count, so such a move may prove a loss."""
    return held is not None and isinstance(engine, SharpSat) and not isinstance(held[0], SharpSat)


def _together(group: Sequence[Survivors], work: Callable[[Engine, list[Subset]], T], instance: Instance) -> T:
    """Run `work` on several sets in one engine."""
    held: list[Any] = [survivors._held for survivors in group]
    failed = None
    if all(h is not None and h[0] is held[0][0] and h[2] == os.getpid() for h in held):
        engine: Engine = held[0][0]
        try:
            return engine.guarded(lambda: work(engine, [h[1] for h in held]))
        except Outgrown:
            failed = engine
    return _moved(group, work, failed, instance)


def _moved(
    group: Sequence[Survivors],
    work: Callable[[Engine, list[Subset]], T],
    failed: Engine | None,
    instance: Instance | None,
) -> T:
    """Rebuild the sets in one engine after another, until one can do the work. They stay in that one."""

    def trial(engine: Engine) -> Iterator[Subset]:
        for subset in group[-1]._steps(engine):
            yield subset
        if instance is not None:
            yield engine.answering(subset, Example(instance, 0))

    def attempt(engine: Engine) -> T:
        subsets = [survivors._subset(engine) for survivors in group]
        result = engine.guarded(lambda: work(engine, subsets))
        for survivors, subset in zip(group, subsets, strict=True):
            if _gives_up_diagram(survivors._held, engine):
                limits.on_failure(partial(setattr, survivors, "_held", survivors._held))
            survivors._held = (engine, subset, os.getpid())
        return result

    makers = group[0].chooser.successors(failed, trial)
    while True:
        try:
            return attempt(next(makers)())
        except Outgrown:
            continue
