"""A space with each function once."""

from functools import cache

import z3

from mbformal import limits
from mbformal.circuit.solver import conjunction, disjunction
from mbformal.circuit.sorts import Row, Variable
from mbformal.circuit.translate import leaves, translate
from mbformal.space.explain import simplest
from mbformal.space.listing import DEFAULT_TIMEOUT, Listing, positions, values
from mbformal.space.space import Space


def distinct(space: Space) -> Space:
    """Of the hypotheses that agree on every instance of the domain, keep one of least cost."""
    problem, _ = space._problem, space._labels
    with limits.budget(problem.timeout or DEFAULT_TIMEOUT, problem.max_memory):
        if space.count() < 2:
            return space
        listing = Listing(space)
        if max(listing.weights) == 1:
            return space
        costs = _costs(space, listing.rows)

        @cache
        def equals(v: Variable, code: int) -> z3.BoolRef:
            return v.term == v.constant(code)

        kept = []
        for members in listing.members:
            limits.check()
            if isinstance(members, Space):
                row = simplest(members)._row
            else:
                row = listing.rows[min(members, key=costs.__getitem__)]
            kept.append(conjunction(map(equals, problem.variables, row)))
        return space.restrict(disjunction(kept))


def _costs(space: Space, rows: list[Row]) -> list[int]:
    cost = space._problem.cost
    if cost is None:
        return [sum(map(bool, row)) for row in rows]
    circuit = translate(cost, leaves(space._problem.variables), "cost", "params")
    (column,) = values(space, circuit, Variable(cost, "cost", "cost"), rows, [()])
    found = {row: value for value, having in column.items() for row in positions(having)}
    return [found[row] for row in range(len(rows))]
