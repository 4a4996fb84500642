"""A space's facts, written back as Z3 terms from the user's own rule."""

from collections.abc import Iterable

import z3

from mbformal.circuit.solver import conjunction
from mbformal.engines.enumerate import plugged
from mbformal.engines.facts import Constraint, Example, Fact
from mbformal.space.spec import SpaceSpec


def fact_formula(problem: SpaceSpec, fact: Fact) -> z3.BoolRef:
    if isinstance(fact, Constraint):
        return fact.term
    if isinstance(fact, Example):
        assert problem.rule is not None and problem.label is not None
        prediction = plugged(problem.rule, problem.input_variables, fact.instance)
        if problem.label.kind == "bool":
            return prediction if fact.label else z3.Not(prediction)
        return prediction == problem.label.constant(fact.label)
    wrong = [z3.Not(fact_formula(problem, example)) for example in fact.examples]
    if not wrong:
        return z3.BoolVal(fact.low <= 0 <= fact.high)
    return z3.And(z3.AtLeast(*wrong, fact.low), z3.AtMost(*wrong, fact.high))


def space_formula(problem: SpaceSpec, facts: Iterable[Fact]) -> z3.BoolRef:
    where = conjunction(problem.where)
    if problem.hidden:
        where = z3.Exists(list(problem.hidden), where)
    return conjunction([where, *(fact_formula(problem, fact) for fact in facts)])
