"""The simplest survivor, and the examples that force a label."""

from collections.abc import Callable
from typing import Any

import z3

from mbformal.circuit.solver import satisfiable, solver_for
from mbformal.circuit.sorts import Row, Variable
from mbformal.engines.enumerate import plugged, value_of
from mbformal.engines.facts import Constraint, Errors, Example, Fact
from mbformal.engines.survivors import Survivors
from mbformal.errors import InvalidInput, decimal_string
from mbformal.space.conflict import needed
from mbformal.space.hypothesis import Hypothesis
from mbformal.space.require import require_space
from mbformal.space.space import Space

_FEW = 4096


def simplest(space: Space) -> Hypothesis:
    """A survivor of least `cost`. By default, the cost is how many parameters are not false or zero.

    >>> import mbformal as mb
    >>> space = mb.classes.conjunctions(["red", "round", "big"])
    >>> mb.simplest(space.given((1, 1, 0), True).given((1, 0, 0), False)).literals
    {'round': True}
    """
    require_space(space)
    with space._problem.budget():
        cost = _Cost(space)
        within = _searcher(space, cost)
        best = within(None)
        if best is None:
            raise InvalidInput("the space is empty, so it has no simplest hypothesis")
        # Small costs are the usual answer and the cheapest to ask for, so the bound starts low.
        high, low = cost.of(best), -1 if space._problem.cost is None else None
        while low is None or high - low > 1:
            bound = min(-1, 2 * high) if low is None else min((low + high) // 2, 2 * abs(low) + 1)
            if (found := within(bound)) is None:
                low = bound
            else:
                best, high = found, cost.of(found)
        return Hypothesis(space, best)


def why(space: Space, x: Any) -> list[tuple[dict[str, Any], Any]] | None:
    """Given examples that force the survivors' label for `x`, with none to spare; `None` if they differ.

    The list is empty where the class and its constraints alone force the label.

    >>> import mbformal as mb
    >>> space = mb.classes.thresholds(100).given(80, True).given(10, False).given(60, True)
    >>> mb.why(space, 70), mb.why(space, 30)
    ([({'x': 60}, True)], None)
    """
    require_space(space)
    with space._problem.budget():
        labels = [label for label, count in space.votes(x).items() if count]
        if not labels:
            raise InvalidInput("the space is empty, so no label has a vote")
        if len(labels) > 1:
            return None
        facts = space._facts()
        # The class's dissenters on x. Examples force the label if they leave none.
        base = space._holding(Survivors(space._problem.chooser))
        for fact in facts:
            if isinstance(fact, Constraint):
                base = base._with(Constraint(fact.alone))
        base = base._with(Errors((space._example(x, labels[0]),), 1, 1))
        places = [(i, j) for i, fact in enumerate(facts) for j in range(len(_examples_of(fact)))]
        none: list[Place] = []
        forcing = needed(
            none,
            places,
            lambda kept, i, j: [*kept, (i, j)],
            lambda kept: not _told(base, facts, kept).count(),
        )
        return [space._decoded(_examples_of(facts[i])[j]) for i, j in forcing]


class _Cost:
    def __init__(self, space: Space) -> None:
        self._variables, self._term = space._problem.variables, space._problem.cost

    def of(self, row: Row) -> int:
        if self._term is None:
            return sum(map(bool, row))
        return value_of(plugged(self._term, self._variables, row), Variable(self._term, "cost", "cost"))

    def at_most(self, bound: int) -> z3.BoolRef:
        if self._term is not None:
            return self._term <= z3.IntVal(decimal_string(bound))
        used = [v.term if v.kind == "bool" else v.term != v.constant(0) for v in self._variables]
        return z3.AtMost(*used, bound)


def _searcher(space: Space, cost: _Cost) -> Callable[[int | None], Row | None]:
    """A way to find a hypothesis whose cost is within a bound, or any for `None`."""
    problem, diagram = space._problem, space.engine == "bdd"
    if problem.cost is not None:
        circuit = problem.parameter_constraint(cost.at_most(0), [])
        diagram = diagram and not (circuit.unsupported or circuit.quantifiers)
        # The diagram of a product is exponential in its bits, but Z3 is slower still on bit-vectors.
        products = (node for node in circuit.nodes if node.op in ("mul", "div", "mod"))
        if any(all(argument.symbolic for argument in node.args) for node in products):
            if diagram and space.count() <= _FEW:
                return _by_listing(space, cost)
            diagram = diagram and any(variable.kind == "bv" for variable in problem.variables)
    return _on_diagram(space, cost) if diagram else _by_solver(space, cost)


def _by_listing(space: Space, cost: _Cost) -> Callable[[int | None], Row | None]:
    best = min((hypothesis._row for hypothesis in space), key=cost.of, default=None)
    return lambda bound: best if bound is None else None


def _on_diagram(space: Space, cost: _Cost) -> Callable[[int | None], Row | None]:
    def within(bound: int | None) -> Row | None:
        found = next(iter(space if bound is None else space.restrict(cost.at_most(bound))), None)
        return None if found is None else found._row

    return within


def _by_solver(space: Space, cost: _Cost) -> Callable[[int | None], Row | None]:
    formula, variables = space.formula, space._problem.variables

    def within(bound: int | None) -> Row | None:
        solver = solver_for(formula, *([] if bound is None else [cost.at_most(bound)]))
        if not satisfiable(solver):
            return None
        model = solver.model()
        return tuple(
            variable.read(model.eval(variable.term, model_completion=True)) for variable in variables
        )

    return within


Place = tuple[int, int]
"""An example, as the position of its fact and its position in that fact."""


def _examples_of(fact: Fact) -> tuple[Example, ...]:
    return (fact,) if isinstance(fact, Example) else fact.examples if isinstance(fact, Errors) else ()


def _told(space: Space, facts: list[Fact], places: list[Place]) -> Space:
    """The space after what some of the examples imply, whatever the others are."""
    chosen: dict[int, list[Example]] = {}
    for i, j in sorted(places, reverse=True):
        chosen.setdefault(i, []).append(_examples_of(facts[i])[j])
    for i, examples in chosen.items():
        fact = facts[i]
        if isinstance(fact, Errors):
            # Each example left out may have been one of the errors.
            fact = Errors(tuple(examples), max(0, fact.low - len(fact.examples) + len(examples)), fact.high)
        space = space._with(fact)
    return space
