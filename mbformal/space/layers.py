"""A space split by how many of some examples each hypothesis gets wrong."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from mbformal.circuit.sorts import Instance
from mbformal.engines.facts import Errors, Example
from mbformal.space.space import Space


class Layers:
    """`spaces[j]` holds the hypotheses of `start` with exactly j errors. It never changes.

    Those with more than `most` errors are dropped; with `most=None` none are. `within` holds all
    that are left. An example on which none of them errs is not kept.
    """

    def __init__(self, start: Space, most: int | None) -> None:
        self.start, self.most, self.within = start, most, start
        self._examples: tuple[Example, ...] = ()
        self._filled: tuple[Space, ...] = (start,)  # j errors need j examples

    @property
    def spaces(self) -> tuple[Space, ...]:
        missing = 0 if self.most is None else self.most + 1 - len(self._filled)
        if not missing:
            return self._filled
        return self._filled + (self.start._with(Errors((), 1, 1)),) * missing

    @property
    def examples(self) -> list[tuple[dict[str, Any], Any]]:
        return list(map(self.start._decoded, self._examples))

    def after(self, x: Any, y: Any) -> "Layers":
        """The layers after one more example."""
        with self.start._problem.budget():
            return self._after(self.start._example(x, y))

    def _after(self, example: Example) -> "Layers":
        start, examples = self.start, (*self._examples, example)
        with start._problem.budget():
            moved = start._survivors.layered(
                [space._survivors for space in self._filled], examples, self.most
            )
        if moved is None:
            return self
        layers = Layers(start, self.most)
        layers._examples = examples
        layers._filled = tuple(map(start._holding, moved[0]))
        layers.within = start._holding(moved[1])
        return layers

    def votes(self, x: Any, weights: Sequence[int]) -> dict[Any, int]:
        """As `Space.votes`, where a hypothesis with j errors weighs `weights[j]`."""
        labels = self.start._labels
        with self.start._problem.budget():
            totals = self.weighed(self.start._instance(x), weights)
        codes = (0, 1) if labels.kind == "bool" else sorted(totals)
        return {labels.decode(code): totals[code] for code in codes}

    def weighed(self, instance: Instance, weights: Sequence[int]) -> Counter[int]:
        """The same in codes, for an instance that is known to be valid. Needs a budget."""
        totals: Counter[int] = Counter()
        for space, weight in zip(self._filled, weights, strict=False):
            for code, count in sorted(space._survivors.votes(instance, settle=False).items()):
                totals[code] += weight * count
        return totals

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layers":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return replayed, (self.start, self.most, self._examples)


def replayed(start: Space, most: int | None, examples: Iterable[Example]) -> Layers:
    """The layers of `start` after all the examples."""
    layers = Layers(start, most)
    for example in examples:
        layers = layers._after(example)
    return layers
