"""Hypotheses from the solver, one at a time and without a count."""

from collections.abc import Iterable
from random import Random

import z3

from mbformal.circuit.solver import conjunction, satisfiable
from mbformal.circuit.sorts import Row
from mbformal.engines.facts import Fact
from mbformal.errors import InvalidInput, LimitExceeded
from mbformal.space.formula import fact_formula
from mbformal.space.spec import SpaceSpec

_WISHES = 12
_EFFORT_FOR_WISHES = 200_000


class Undecided(Exception):
    """The solver has used the effort that it was given."""


def decided(solver: z3.Solver, effort: int | None, *assumptions: z3.BoolRef) -> bool:
    """`satisfiable`, within an effort in Z3's own steps. Unlike a time, that is the same on every run."""
    before = _spent(solver) if effort else 0
    solver.set("rlimit", min(effort or 0, 2**32 - 1))
    try:
        return satisfiable(solver, *assumptions)
    except (KeyboardInterrupt, LimitExceeded):  # Z3 gives the same reason for this limit as for Ctrl-C
        if effort and _spent(solver) - before >= effort:
            raise Undecided from None
        raise


def _spent(solver: z3.Solver) -> int:
    statistics = solver.statistics()
    return statistics.get_key_value("rlimit count") if "rlimit count" in statistics.keys() else 0  # noqa: SIM118


def empty_space() -> InvalidInput:
    return InvalidInput("the space is empty: no hypothesis satisfies its constraints")


def constraints(spec: SpaceSpec, facts: Iterable[Fact]) -> z3.BoolRef:
    """What the hypotheses satisfy, with the hidden constants left free."""
    return conjunction([*spec.where, *(fact_formula(spec, fact) for fact in facts)])


class Finder:
    """The hypotheses of `spec` of which the facts are true. Needs a budget.

    In a Z3 context of its own, the same calls give the same hypotheses in any process.
    """

    def __init__(self, spec: SpaceSpec, facts: Iterable[Fact]) -> None:
        self._spec, self._context = spec, z3.Context()
        self._terms = [term.translate(self._context) for term in spec.params]
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._solver.add(constraints(spec, facts).translate(self._context))

    def add(self, fact: Fact) -> None:
        self._solver.add(fact_formula(self._spec, fact).translate(self._context))

    def any(self, effort: int | None = None) -> Row | None:
        """A hypothesis, or `None` once the solver has proved that there is none."""
        return self._row() if decided(self._solver, effort) else None

    def random(self, chance: Random) -> Row | None:
        """One with random values for some parameters, if the solver soon finds it."""
        variables, wishes = self._spec.variables, []
        for variable in chance.sample(variables, min(len(variables), _WISHES)):
            assert variable.low is not None and variable.high is not None
            value = variable.constant(chance.randint(variable.low, variable.high))
            wishes.append((variable.term == value).translate(self._context))
        try:
            while wishes and not decided(self._solver, _EFFORT_FOR_WISHES, *wishes):
                del wishes[len(wishes) // 2 :]
        except Undecided:
            return None
        return self._row() if wishes else None

    def _row(self) -> Row:
        model = self._solver.model()
        values = (model.eval(term, model_completion=True) for term in self._terms)
        return tuple(v.read(value) for v, value in zip(self._spec.variables, values, strict=True))
