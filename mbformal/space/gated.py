"""A space's constraints as gates."""

from collections.abc import Iterable

from mbformal.circuit.blast import Blaster, NoGates, known
from mbformal.engines.facts import Constraint, Example, Fact
from mbformal.space.spec import SpaceSpec


def blaster_for(spec: SpaceSpec, facts: Iterable[Fact], spare: int = 0) -> Blaster:
    """Its first variables are the parameters."""
    circuits = [fact.circuit for fact in facts if isinstance(fact, Constraint) and fact.circuit]
    bound = [v for circuit in circuits for quantifier in circuit.quantifiers for v in quantifier.variables]
    return Blaster([*spec.variables, *spec.task.projected(), *bound], spare, spec.max_memory)


def fact_gate(blaster: Blaster, spec: SpaceSpec, fact: Fact) -> int:
    """That the fact is true of the parameters."""
    if isinstance(fact, Constraint):
        if fact.circuit is None:
            raise NoGates
        return blaster.value(fact.circuit, {})
    if isinstance(fact, Example):
        rule, label = spec.task.rule, spec.label
        assert rule is not None and label is not None
        return -blaster.differ(
            label, blaster.on(rule, fact.instance), known(fact.label, label.kind == "bool")
        )
    words = blaster.words
    errors = words.add([words.select(fact_gate(blaster, spec, example), 0, 1) for example in fact.examples])
    return blaster.all([words.le(fact.low, errors), words.le(errors, fact.high)])
