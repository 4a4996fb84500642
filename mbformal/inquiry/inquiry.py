"""Learning by asking: each question is the one whose answer should remove the most hypotheses."""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import z3

from mbformal.circuit.solver import substituted
from mbformal.circuit.sorts import Instance, Variable
from mbformal.engines.facts import Example
from mbformal.errors import InvalidInput, LimitExceeded, short_repr, whole_number
from mbformal.inquiry.instances import Instances, other_than
from mbformal.inquiry.questions import QuestionSearch, Split
from mbformal.limits import MAX_LABELS
from mbformal.protocol import Counts, Inside
from mbformal.space.conflict import told, unrealizable
from mbformal.space.layers import Layers
from mbformal.space.space import Space, generator, hypotheses_of, space_of
from mbformal.theory.numbers import volume_bound

MAX_LIES = 100
# About how many exact votes one question may take. They are cheap on a diagram, with few inputs.
_EFFORT, _FEW_INPUTS = {True: 128, False: 48}, 64


class Inquiry:
    """Picks the instance to label next, for when labels are expensive.

    Up to `lies` answers may be wrong. The questions depend only on `seed` and the answers so far.

    >>> import mbformal as mb
    >>> inquiry = mb.Inquiry(mb.classes.thresholds(1023), seed=0)
    >>> asked = 0
    >>> while (x := inquiry.ask()) is not None:
    ...     inquiry.tell(x, x["x"] >= 700)
    ...     asked += 1
    >>> asked, inquiry.space.count()
    (10, 1)
    """

    def __init__(self, space: Space, *, lies: int = 0, seed: Any = None) -> None:
        self._start = hypotheses_of(space)
        self._lies = whole_number("lies", lies)
        if self._lies > MAX_LIES:
            raise LimitExceeded(f"lies={short_repr(lies)} is more than an inquiry's limit of {MAX_LIES}")
        self._seed = generator(seed).getrandbits(48)
        # The layers, and every answer. One assignment replaces both.
        self._state: tuple[Layers, tuple[Example, ...]] = Layers(self._start, self._lies), ()
        self._skipped: tuple[Instance, ...] = ()

    @property
    def space(self) -> Space:
        """The hypotheses that contradict at most `lies` answers."""
        return space_of(self._state[0].within)

    @property
    def layers(self) -> tuple[Space, ...]:
        """`layers[j]` holds the hypotheses that contradict exactly j answers."""
        return tuple(map(space_of, self._state[0].cores))

    def ask(self, candidates: Iterable[Any] | None = None) -> Any:
        """The instance to label next, as a dict, or the best of `candidates`, as it was given.

        `None` means that the survivors agree on every instance, or every candidate, that was not
        skipped. Where the solver cannot show that, the call raises `LimitExceeded`.
        """
        if candidates is not None:
            return self._start.spec.run(self._best_of, candidates)
        instance = self._start.spec.run(self._question)
        return None if instance is None else self._start.codec.named(instance)

    def tell(self, x: Any, y: Any) -> None:
        """Learn that `x` has the label `y`. It need not have been asked.

        An answer that would leave no hypothesis is `Unrealizable`, and is not learned.
        """
        start, answer = self._start, self._start.codec.example(x, y)
        if not start.spec.run(self._accepts, answer):
            raise start.spec.run(unrealizable, start, [*self._state[1], answer], self._lies)

    def skip(self, x: Any) -> None:
        """Never ask about `x` again."""
        instance = self._start.codec.instance(x)
        if instance not in self._skipped:
            self._skipped += (instance,)

    @property
    def _inputs(self) -> Sequence[Variable]:
        return self._start.spec.input_variables

    def _inside(self) -> Inside:
        progress = {"seed": self._seed, "examples": list(self._state[1]), "skipped": list(self._skipped)}
        return Inside(
            {"space": space_of(self._start), "lies": self._lies},
            progress,
            replays=False,
            counts=Counts(self._lies, step="answer"),
        )

    def _restore(self, seed: int, examples: list[Example], skipped: list[Instance]) -> None:
        self._seed = whole_number("seed", seed)
        self._state = told(self._state[0], examples), tuple(examples)
        for instance in skipped:
            self.skip(self._start.codec.named(instance))

    def _accepts(self, answer: Example) -> bool:
        """Learn an answer, unless it would leave no hypothesis."""
        layers, answers = self._state
        layers = layers.given(answer)
        if not any(layer.count() for layer in layers.cores):
            return False
        self._state = layers, (*answers, answer)
        return True

    def _open(self) -> list[z3.BoolRef]:
        """The constraints on an instance that may be asked."""
        return [self._start.codec.domain, *(other_than(self._inputs, instance) for instance in self._skipped)]

    def _questions_left(self) -> int:
        """The fewest yes-or-no answers that could single out one survivor (Berlekamp's volume bound)."""
        sizes = [layer.count() for layer in self.layers]
        for questions in range(max(sum(sizes).bit_length() - 1, 0), volume_bound(sum(sizes), self._lies) + 1):
            ways = [math.comb(questions, errors) for errors in range(self._lies + 1)]
            if sum(size * sum(ways[: self._lies + 1 - j]) for j, size in enumerate(sizes)) <= 2**questions:
                return questions
        return questions + 1

    def _weights(self) -> list[int]:
        """What a hypothesis of each layer weighs, so that an even vote halves the volume.

        None weighs 0: a vote must be unanimous only where the survivors agree.
        """
        later = max(self._questions_left() - 1, self._lies)
        return [math.comb(later, self._lies - j) for j in range(len(self.layers))]

    def _best_of(self, candidates: Any) -> Any:
        if isinstance(candidates, str | bytes | Mapping) or not isinstance(candidates, Iterable):
            raise InvalidInput(f"candidates={short_repr(candidates)} must be a list of instances")
        if hasattr(candidates, "iterrows"):  # a DataFrame would yield its column names
            candidates = (row for _, row in candidates.iterrows())
        votes, seen = self._voter(), set(self._skipped)
        best, chosen = None, None
        for candidate in candidates:
            instance = self._start.codec.instance(candidate)
            if instance not in seen:
                seen.add(instance)
                split = Split(instance, votes(instance))
                if split.divides and (best is None or split.unevenness < best.unevenness):
                    best, chosen = split, candidate
        return chosen

    def _question(self, allowed: Sequence[z3.BoolRef] = ()) -> Instance | None:
        """`ask`, in codes, among the instances that also meet `allowed`."""
        answers, problem, label = self._state[1], self._start.spec, self._start.label
        layers, weights = self._state[0].cores, self._weights()
        chance = random.Random(f"{self._seed:x} {len(answers)} {len(self._skipped)}")
        instances = Instances(self._inputs, [*self._open(), *allowed])
        masses = list(
            accumulate(weight * layer.count() for weight, layer in zip(weights, layers, strict=True))
        )
        truth = z3.BoolVal(False), z3.BoolVal(True)

        def draw() -> z3.ExprRef:
            layer = layers[bisect_right(masses, chance.randrange(masses[-1]))]
            codes = zip(problem.variables, layer.sample(chance), strict=True)
            values = [truth[code] if v.kind == "bool" else v.constant(code) for v, code in codes]
            return substituted(label.term, problem.params, values)

        def witness() -> Instance | None:
            # If any two survivors differ on an instance, one of them differs from this third one.
            return instances.witness(self.space.formula, label.term != draw())

        labels = max(2, min(label.size or MAX_LABELS, self.space.count()))
        cheap = self.space.engine == "bdd" and len(self._inputs) <= _FEW_INPUTS
        search = QuestionSearch(self._inputs, instances, self._voter(), draw, labels, _EFFORT[cheap], chance)
        # The latest answer for each label tends to lie next to what is still in doubt.
        hints = list({answer.label: answer.instance for answer in answers}.values())[-4:]
        return search.best(hints, witness)

    def _voter(self) -> Callable[[Instance], Counter[int]]:
        """The weighted votes on an instance that is known to be valid. Needs a budget."""
        return partial(self._state[0].votes, weight=self._weights().__getitem__)
