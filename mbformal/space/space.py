"""A hypothesis class, and every version space that comes from it."""

import random
from collections.abc import Iterator
from typing import Any

import z3

from mbformal.circuit.solver import conjunction
from mbformal.circuit.sorts import Instance, Variable
from mbformal.engines.facts import Constraint, Example, Fact
from mbformal.engines.survivors import Survivors
from mbformal.errors import InvalidInput, short_repr
from mbformal.limits import DEFAULT_MEMORY
from mbformal.space.codec import Codec
from mbformal.space.formula import fact_formula, space_formula
from mbformal.space.hypothesis import Description, Hypothesis
from mbformal.space.spec import SpaceSpec, formulas


def generator(seed: Any) -> random.Random:
    """A source of random numbers from a `seed` argument."""
    if isinstance(seed, random.Random):
        return seed
    if seed is None or isinstance(seed, str | bytes | float):
        return random.Random(seed)
    if not hasattr(seed, "__index__"):
        raise InvalidInput(f"seed={short_repr(seed)} must be a number, a string, a random.Random or None")
    return random.Random(int(seed))


def _no_rule() -> InvalidInput:
    return InvalidInput("the space has no rule, so it can only be counted, listed and sampled")


class Space:
    """The assignments to `params` that satisfy `where`, counted exactly. It never changes.

    `rule` is a hypothesis's label for an instance, which gives a value to each of `inputs` and
    satisfies `domain`. Constants in `hidden` are projected away. `cost` is what `simplest`
    minimises. `timeout` (seconds) and `max_memory` (bytes) limit each call.

    >>> import z3, mbformal as mb
    >>> lo, hi, x = z3.BitVecs("lo hi x", 32)
    >>> inside = z3.And(z3.ULE(lo, x), z3.ULE(x, hi))
    >>> space = mb.Space([lo, hi], inputs=[x], rule=inside, where=z3.ULE(lo, hi))
    >>> space.count()
    9223372039002259456
    >>> space.given(7, True).count()
    34359738312
    """

    __slots__ = ("__weakref__", "_codec", "_description", "_problem", "_survivors")

    def __init__(
        self,
        params: Any,
        *,
        inputs: Any = (),
        rule: Any = None,
        where: Any = True,
        hidden: Any = (),
        domain: Any = True,
        cost: Any = None,
        engine: str = "auto",
        timeout: float | None = None,
        max_memory: int = DEFAULT_MEMORY,
    ) -> None:
        problem = SpaceSpec(params, inputs, rule, where, hidden, domain, cost, engine, timeout, max_memory)
        self._problem = problem
        self._codec = Codec(
            problem.input_variables, problem.domain_circuit, engine == "enumerate", problem.budget
        )
        self._survivors = Survivors(problem.chooser)
        self._description: Description | None = None

    @property
    def params(self) -> tuple[z3.ExprRef, ...]:
        """The constants that a hypothesis assigns."""
        return self._problem.params

    @property
    def inputs(self) -> tuple[z3.ExprRef, ...]:
        """The constants that an instance assigns."""
        return self._problem.inputs

    @property
    def rule(self) -> z3.ExprRef | None:
        """The prediction, as a term over `params` and `inputs`."""
        return self._problem.rule

    @property
    def domain(self) -> z3.BoolRef:
        """The instances that can occur, as a formula over `inputs`."""
        return self._codec.domain

    @property
    def formula(self) -> z3.BoolRef:
        """The space as one formula over `params`."""
        with self._problem.budget():
            return space_formula(self._problem, self._facts())

    @property
    def engine(self) -> str:
        """The engine that holds the hypotheses now: "bdd", "enumerate" or "sharpsat"."""
        return self._survivors.engine_name

    def count(self) -> int:
        """The exact number of hypotheses."""
        with self._problem.budget():
            return self._survivors.count()

    def votes(self, x: Any) -> dict[Any, int]:
        """How many hypotheses give each label on `x`. Only a Boolean rule lists a label with none."""
        with self._problem.budget():
            votes = self._survivors.votes(self._instance(x))
        if self._labels.kind == "bool":
            return {False: votes.get(0, 0), True: votes.get(1, 0)}
        return {self._labels.decode(code): votes[code] for code in sorted(votes)}

    def majority(self, x: Any, tie: Any = None) -> Any:
        """The label with the most votes on `x`.

        In a tie it is `tie` if that is among them; else `True`, or the first in the sort's order.
        """
        instance = self._instance(x)
        known, leaders = self._survivors.last_leaders
        if known is not instance and known != instance:
            with self._problem.budget():
                leaders = self._survivors.leaders(instance)
        if tie is None and len(leaders) == 1:
            return self._labels.decode(leaders[0])
        return self._chosen(leaders, tie)

    def given(self, x: Any, y: Any) -> "Space":
        """The hypotheses that answer `y` on `x`. There may be none."""
        with self._problem.budget():
            return self._holding(self._survivors.given(self._example(x, y)))

    def restrict(self, where: Any = True, *, domain: Any = True) -> "Space":
        """The space with more constraints on the parameters, or on the instances."""
        problem, space = self._problem, self
        with problem.budget():
            if terms := formulas("where", where):
                space = self._with(Constraint(conjunction(terms)))
            if terms := formulas("domain", domain):
                circuit = problem.instance_constraint(conjunction([self.domain, *terms]))
                space = space._copy()
                space._codec = Codec(
                    problem.input_variables, circuit, problem.engine == "enumerate", problem.budget
                )
        return space

    def distinct(self) -> "Space":
        """The same functions, each counted once. Needs a small, finite set of instances."""
        from mbformal.space.distinct import distinct

        return distinct(self)

    def sample(self, seed: Any = None) -> Hypothesis:
        """One hypothesis, drawn exactly uniformly. `seed` may also be a `random.Random` to draw from."""
        source = generator(seed)
        with self._problem.budget():
            total = self._survivors.count()
            if not total:
                raise InvalidInput("the space is empty, so there is no hypothesis to sample")
            return Hypothesis(self, self._survivors.row(source.randrange(total)))

    def __iter__(self) -> Iterator[Hypothesis]:
        """Each hypothesis once, lazily. The limits hold for each step."""
        with self._problem.budget():
            rows = self._survivors.rows()
        while True:
            with self._problem.budget():
                row = next(rows, None)
            if row is None:
                return
            yield Hypothesis(self, row)

    def __contains__(self, hypothesis: object) -> bool:
        """Whether this space holds a hypothesis with the same rule and parameters, without listing."""
        if not isinstance(hypothesis, Hypothesis):
            return False
        if {p.get_id() for p in self.params} != {p.get_id() for p in hypothesis._space.params}:
            return False
        return hypothesis in list(self.restrict(hypothesis._formula()))

    def __repr__(self) -> str:
        return f"<Space of {len(self.params)} parameters and {len(self.inputs)} inputs>"

    def __copy__(self) -> "Space":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Space":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from mbformal.saving.spaces import reduce_space

        return reduce_space(self)

    # What follows is for the rest of the library.

    @property
    def _labels(self) -> Variable:
        if self._problem.label is None:
            raise _no_rule()
        return self._problem.label

    def _instance(self, x: Any) -> Instance:
        if self._problem.label is None:
            raise _no_rule()
        return self._codec.instance(x)

    def _named(self, instance: Instance) -> dict[str, Any]:
        return self._codec.named(instance)

    def _label(self, y: Any) -> Any:
        """A label in the form in which the space gives it."""
        labels = self._labels
        return y if type(y) is bool and labels.kind == "bool" else labels.decode(labels.encode(y))

    def _example(self, x: Any, y: Any) -> Example:
        return Example(self._instance(x), self._labels.encode(y))

    def _decoded(self, example: Example) -> tuple[dict[str, Any], Any]:
        """The inverse of `_example`."""
        return self._named(example.instance), self._labels.decode(example.label)

    def _chosen(self, leaders: list[int], tie: Any) -> Any:
        """The label that wins among the codes with the most votes."""
        labels = self._labels
        preferred = None if tie is None else labels.encode(tie)
        if not leaders:
            if labels.kind != "bool":
                raise InvalidInput("the space is empty, so no label has a vote")
            leaders = [0, 1]
        if preferred is None or preferred not in leaders:
            preferred = max(leaders) if labels.kind == "bool" else min(leaders)
        return labels.decode(preferred)

    def _facts(self) -> list[Fact]:
        return self._survivors.facts()

    def _examples(self, skip: int = 0) -> list[tuple[dict[str, Any], Any]]:
        """The examples that removed a hypothesis, leaving out the first `skip` facts."""
        return [self._decoded(fact) for fact in self._facts()[skip:] if isinstance(fact, Example)]

    def _copy(self) -> "Space":
        space = object.__new__(Space)
        space._problem, space._codec = self._problem, self._codec
        space._survivors, space._description = self._survivors, self._description
        return space

    def _holding(self, survivors: Survivors) -> "Space":
        if survivors is self._survivors:
            return self
        space = self._copy()
        space._survivors = survivors
        return space

    def _described(self, description: Description | None) -> "Space":
        space = self._copy()
        space._description = description
        return space

    def _with(self, fact: Fact) -> "Space":
        problem = self._problem
        with problem.budget():
            if isinstance(fact, Example):
                return self._holding(self._survivors.given(fact))
            if isinstance(fact, Constraint):
                known = (fact_formula(problem, earlier) for earlier in self._facts())
                circuit = problem.parameter_constraint(fact.term, known)
                fact = Constraint(fact.term, circuit)
                if problem.chooser.name != "enumerate" and (circuit.unsupported or circuit.quantifiers):
                    return self._rebuilt(fact.alone)
            return self._holding(self._survivors.with_fact(fact))

    def _rebuilt(self, term: z3.BoolRef) -> "Space":
        """The space with a constraint that needs new variables or another engine, as part of `where`."""
        p = self._problem
        facts = self._facts()
        earlier = [fact.alone for fact in facts if isinstance(fact, Constraint)]
        space = Space(
            p.params,
            inputs=p.inputs,
            rule=p.rule,
            where=[*p.where, *earlier, term],
            hidden=p.hidden,
            domain=p.domain,  # an earlier example may lie outside a later, narrower domain
            cost=p.cost,
            engine=p.engine,
            timeout=p.timeout,
            max_memory=p.max_memory,
        )._described(self._description)
        for fact in facts:
            if not isinstance(fact, Constraint):
                space = space._with(fact)
        return space if self.domain.eq(p.domain) else space.restrict(domain=self.domain)
