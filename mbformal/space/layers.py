"""A space split by how many of some examples each hypothesis gets wrong."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from mbformal.circuit.sorts import Instance
from mbformal.engines.facts import Errors, Example
from mbformal.engines.survivors import Held, Survivors, shifted
from mbformal.space.core import Core


class Layers:
    """`cores[j]` holds the hypotheses of `start` with exactly j errors. It never changes.

    Those with more than `most` errors are dropped; with `most=None` none are. `within` holds all
    that are left. An example on which none of them errs is not kept. Its methods need a budget.
    """

    def __init__(
        self, start: Core, most: int | None, examples: tuple[Example, ...] = (), held: Sequence[Held] = ()
    ) -> None:
        self.start, self.most, self.examples = start, most, examples
        self._filled = tuple(self._core(Errors(examples, j, j), one) for j, one in enumerate(held[:-1])) or (
            start,
        )
        self.within = self._core(Errors(examples, 0, most), held[-1]) if held and most is not None else start

    def _core(self, fact: Errors, held: Held | None) -> Core:
        start = self.start
        history = (fact, start.history)
        return Core(start.spec, start.codec, history, Survivors(start.spec.stages, history, held))

    @property
    def cores(self) -> tuple[Core, ...]:
        missing = 0 if self.most is None else self.most + 1 - len(self._filled)  # j errors need j examples
        return self._filled + (self._core(Errors((), 1, 1), None),) * missing

    def given(self, example: Example) -> "Layers":
        held = shifted([core.survivors for core in self._filled], example, self.most)
        return self if held is None else Layers(self.start, self.most, (*self.examples, example), held)

    def count(self) -> int:
        return self.within.count()

    def votes(self, instance: Instance, weight: Callable[[int], int]) -> Counter[int]:
        """The votes, where a hypothesis with j errors weighs `weight(j)`."""
        totals: Counter[int] = Counter()
        for errors, core in enumerate(self._filled):
            for code, count in sorted(core.survivors.votes(instance, settle=False).items()):
                totals[code] += weight(errors) * count
        return totals

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layers":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return replayed, (self.start, self.most, self.examples)


def replayed(start: Core, most: int | None, examples: Iterable[Example]) -> Layers:
    """The layers of `start` after all the examples, each in a budget of its own."""
    return reduce(
        lambda layers, example: start.spec.run(layers.given, example), examples, Layers(start, most)
    )
