"""Which engine goes first, and which takes over when one is outgrown."""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial

from mbformal import limits
from mbformal.circuit.order import Order, orders
from mbformal.engines.affine import Affine
from mbformal.engines.bdd.diagram import SMALL, Diagram
from mbformal.engines.enumerate import Enumeration
from mbformal.engines.protocol import CompiledSpace, Engine, Outgrown, Subset
from mbformal.engines.sharpsat import counter
from mbformal.engines.sharpsat.clauses import SharpSat, is_large_cnf
from mbformal.errors import InvalidInput, LimitExceeded, short_repr

ENGINES = ("auto", "bdd", "enumerate", "sharpsat")
Trial = Callable[[Engine], Iterator[Subset]]
"""Repeats, in an engine, the steps that led to the trouble, and gives the set after each."""

_LARGE_TRIES = 2


class Chooser:
    def __init__(self, task: CompiledSpace, wanted: str) -> None:
        if not isinstance(wanted, str) or wanted not in ENGINES:
            raise InvalidInput(f"engine={short_repr(wanted)} must be one of {', '.join(map(repr, ENGINES))}")
        unsupported = next((c.unsupported for c in task.circuits if c.unsupported), None)
        if unsupported and wanted in ("bdd", "sharpsat"):
            raise InvalidInput(f'the {wanted} engine cannot express {unsupported}; use engine="enumerate"')
        if wanted == "sharpsat" and not counter.installed():
            raise InvalidInput(f'engine="sharpsat" needs a model counter; {counter.INSTALL}')
        self.task, self.wanted = task, wanted
        self.name = wanted if wanted != "auto" else "enumerate" if unsupported else "bdd"
        self._first: Engine | None = None
        self._grown: weakref.ref[Engine] | None = None  # weak, so that its memory goes with its last space
        self._ranking: list[tuple[int, Order]] | None = None
        self._pid = os.getpid()

    def _orders(self) -> Iterator[Order]:
        task = self.task
        return orders(
            [*task.params, *task.projected()], task.where.nodes, task.rule.nodes if task.rule else []
        )

    @cached_property
    def _order(self) -> Order:
        return next(self._orders())

    def _opening(self) -> Engine:
        if self.name == "enumerate":
            return Enumeration(self.task)
        if self.name == "sharpsat":
            return SharpSat(self.task)
        if Affine.suits(self.task):
            return Affine(self.task, self._order)
        return Diagram(self.task, self._order, SMALL)

    def successors(self, failed: Engine | None, trial: Trial) -> Iterator[Callable[[], Engine]]:
        """Makers of the engines to try after `failed`, or from the start. Raises when none is left."""
        if self._pid != os.getpid():  # a diagram's threads and locks do not survive fork
            self._first, self._grown, self._pid = None, None, os.getpid()
        large = failed.order if isinstance(failed, Diagram) and not failed.small else None
        if failed is None:
            yield self._kept_first
        if isinstance(self._first, Affine) and (failed is None or isinstance(failed, Affine)):
            self._first = None
            yield lambda: self._kept_first(Diagram(self.task, self._order, SMALL))
        elif isinstance(failed, Affine):
            yield self._kept_first
        del failed
        if large is None and self._grown is not None and self._grown() is not None:
            grown = self._grown()
            assert grown is not None
            large = grown.order if isinstance(grown, Diagram) else None
            yield lambda engine=grown: engine  # type: ignore[misc]
            del grown
        searching = self.wanted == "auto" and bool(counter.installed())
        if not (searching and self.task.rule is None and is_large_cnf(self.task)):
            if self._ranking is None or large is not None:
                self._ranking = self._ranked(trial)
            ranked = self._ranking
            if not (searching and not ranked[0][0] and is_large_cnf(self.task)):
                untried = [order for _, order in ranked if order != large]
                for order in untried[: _LARGE_TRIES - (large is not None)]:
                    yield lambda order=order: self._kept(Diagram(self.task, order, None))  # type: ignore[misc]
        if searching:
            limits.on_failure(partial(setattr, self, "_grown", self._grown))
            yield lambda: self._kept(SharpSat(self.task))
        advice = 'try engine="sharpsat"' if counter.installed() else counter.INSTALL
        raise LimitExceeded(
            f"the diagram needs more than {limits.memory_limit(self.task.max_memory)} in each variable "
            f"order tried; raise it, take a smaller class, or {advice}"
        )

    def _kept_first(self, engine: Engine | None = None) -> Engine:
        self._first = engine or self._first or self._opening()
        return self._first

    def _kept(self, engine: Engine) -> Engine:
        self._grown = weakref.ref(engine)
        return engine

    def _ranked(self, trial: Trial) -> list[tuple[int, Order]]:
        """Each order with the steps it managed in a small diagram: the furthest, then smallest, first."""
        candidates = list(self._orders())
        scores = [self._score(order, trial) for order in candidates]
        ranks = sorted(
            range(len(candidates)), key=lambda i: (-scores[i][0], scores[i][1] * (1.5 if i else 1))
        )
        return [(scores[i][0], candidates[i]) for i in ranks]

    def _score(self, order: Order, trial: Trial) -> tuple[int, float]:
        steps, size = 0, 1.0
        try:
            engine = Diagram(self.task, order, 2 * SMALL)
        except Outgrown:
            return steps, size

        def run() -> None:
            nonlocal steps, size
            last = None
            try:
                for last in trial(engine):  # noqa: B007
                    steps += 1
                    engine.tidy()
            finally:
                size = 1 - engine.progress if last is None else last.node_count()

        with suppress(Outgrown):
            engine.guarded(run)
        return steps, size
