"""A space split by how many of some examples each hypothesis gets wrong."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

from mbformal.circuit.sorts import Instance
from mbformal.engines.facts import Errors, Example, facts_of
from mbformal.engines.survivors import Survivors, shifted
from mbformal.space.core import Core
from mbformal.space.record import Record


class Layers:
    """`cores[j]` holds the hypotheses of `start` with exactly j errors. It never changes.

    Those with more than `most` errors are dropped; with `most=None` none are. `within` holds all that
    are left. `examples` are those on which one of them erred, and `record` has the others, after the
    facts of `start`. Its methods need a budget.
    """

    def __init__(
        self,
        start: Core,
        most: int | None,
        examples: tuple[Example, ...] = (),
        sets: Sequence[Survivors] = (),
        record: Record | None = None,
    ) -> None:
        self.start, self.most, self.examples, self.record = start, most, examples, record or start.record
        self._sets = sets or (start.survivors, start.survivors)  # those of the layers, then their union

    def _core(self, survivors: Survivors, fact: Errors | None) -> Core:
        if survivors is self.start.survivors and self.record is self.start.record:
            return self.start
        record = self.record if fact is None else Record((fact, self.record.history))
        return Core(self.start.spec, self.start.codec, record, survivors)

    @cached_property
    def within(self) -> Core:
        if self.most is None or not self.examples:
            return self._core(self.start.survivors, None)
        return self._core(self._sets[-1], Errors(self.examples, 0, self.most))

    @cached_property
    def cores(self) -> tuple[Core, ...]:
        layers = enumerate(self._sets[:-1])
        filled = [
            self._core(one, Errors(self.examples, j, j) if self.examples else None) for j, one in layers
        ]
        nobody = Errors((), 1, 1)
        missing = 0 if self.most is None else self.most + 1 - len(filled)  # j errors need j examples
        return (*filled, *[self._core(self._told(nobody), nobody)] * missing)

    def _told(self, fact: Errors, held: Any = None) -> Survivors:
        return Survivors(self.start.spec.stages, (fact, self.start.survivors.history), held)

    def given(self, example: Example) -> "Layers":
        start, most = self.start, self.most
        held = shifted(self._sets[:-1], example, most)
        if held is None:
            record = self.record.with_implied(example, start.spec, self.within.formula)
            return self if record is self.record else Layers(start, most, self.examples, self._sets, record)
        examples = (*self.examples, example)
        sets = [self._told(Errors(examples, j, j), one) for j, one in enumerate(held[:-1])]
        union = start.survivors if most is None else self._told(Errors(examples, 0, most), held[-1])
        return Layers(start, most, examples, [*sets, union], self.record)

    def heard(self, implied: bool) -> list[Example]:
        """`examples`, and with `implied` the others after them."""
        later = facts_of(self.record.history)[len(self.start.facts()) :] if implied else []
        return [*self.examples, *(fact for fact in later if isinstance(fact, Example))]

    def count(self) -> int:
        return self._sets[-1].count()

    def votes(self, instance: Instance, weight: Callable[[int], int]) -> Counter[int]:
        """The votes, where the weight of a hypothesis with j errors is multiplied by `weight(j)`."""
        totals: Counter[int] = Counter()
        for errors, survivors in enumerate(self._sets[:-1]):
            for code, count in sorted(survivors.votes(instance, settle=False).items()):
                totals[code] += weight(errors) * count
        return totals

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layers":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return replayed, (self.start, self.most, self.heard(implied=True))


def replayed(start: Core, most: int | None, examples: Iterable[Example]) -> Layers:
    """The layers of `start` after all the examples, each in a budget of its own."""
    return reduce(
        lambda layers, example: start.spec.run(layers.given, example), examples, Layers(start, most)
    )
