"""A space's facts, written back as Z3 terms from the user's own rule."""

from collections.abc import Iterable

import z3

from mbformal.circuit.solver import conjunction
from mbformal.circuit.sorts import Row
from mbformal.engines.enumerate import plugged
from mbformal.engines.facts import Constraint, Example, Fact
from mbformal.space.spec import SpaceSpec


def fact_formula(spec: SpaceSpec, fact: Fact) -> z3.BoolRef:
    if isinstance(fact, Constraint):
        return fact.term
    if isinstance(fact, Example):
        assert spec.rule is not None and spec.label is not None
        prediction = plugged(spec.rule, spec.input_variables, fact.instance)
        if spec.label.kind == "bool":
            return prediction if fact.label else z3.Not(prediction)
        return prediction == spec.label.constant(fact.label)
    wrong = [z3.Not(fact_formula(spec, example)) for example in fact.examples]
    if not wrong:
        return z3.BoolVal(fact.low <= 0 <= fact.high)
    return z3.And(z3.AtLeast(*wrong, fact.low), z3.AtMost(*wrong, fact.high))


def row_formula(spec: SpaceSpec, row: Row) -> z3.BoolRef:
    """That the parameters have one hypothesis's values."""
    return conjunction(
        (v.term if code else z3.Not(v.term)) if v.kind == "bool" else v.term == v.constant(code)
        for v, code in zip(spec.variables, row, strict=True)
    )


def space_formula(spec: SpaceSpec, facts: Iterable[Fact]) -> z3.BoolRef:
    where = conjunction(spec.where)
    if spec.hidden:
        where = z3.Exists(list(spec.hidden), where)
    return conjunction([where, *(fact_formula(spec, fact) for fact in facts)])
