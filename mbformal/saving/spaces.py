"""A space as JSON data: its arguments and what it was told since. No engine's state is kept.

Saved files hold this form, so each key and its meaning must stay readable for ever.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import z3

from mbformal.circuit.sorts import Code, Variable
from mbformal.engines.facts import Constraint, Errors, Example, Fact
from mbformal.errors import InvalidInput, short_repr
from mbformal.saving.data import (
    fields,
    integer_from_data,
    number_from_data,
    number_to_data,
    row,
    typed,
)
from mbformal.saving.terms import TermReader, TermWriter
from mbformal.space.hypothesis import Description
from mbformal.space.space import Space
from mbformal.space.spec import formulas

_LISTS = ("params", "inputs", "hidden", "where")
_TERMS = ("rule", "domain", "cost")
_KEYS = (*_LISTS, *_TERMS, "engine", "timeout", "max_memory", "facts", "narrowed", "sorts", "terms")


def space_to_data(space: Space) -> dict[str, Any]:
    """All of a space but its description."""
    problem, writer = space._problem, TermWriter()
    data: dict[str, Any] = {key: [writer.add(term) for term in getattr(problem, key)] for key in _LISTS}
    for key in _TERMS:
        term = getattr(problem, key)
        data[key] = None if term is None else writer.add(term)
    return data | {
        "engine": problem.engine,
        "timeout": problem.timeout,
        "max_memory": number_to_data(problem.max_memory),
        "facts": [_fact_to_data(space, fact, writer) for fact in space._facts()],
        # An example may lie outside a domain that was narrowed after it.
        "narrowed": [writer.add(term) for term in _narrowings(space)],
        "sorts": writer.sorts,
        "terms": writer.terms,
    }


def space_from_data(data: Any, description: Description | None = None) -> Space:
    """The inverse of `space_to_data`; `InvalidInput` for data of any other shape."""
    fields(data, "a space", *_KEYS)
    reader = TermReader(data["sorts"], data["terms"])
    arguments: dict[str, Any] = {key: list(map(reader.term, typed(data[key], list, key))) for key in _LISTS}
    arguments |= {key: reader.term(data[key]) for key in _TERMS if data[key] is not None}
    memory = integer_from_data(data["max_memory"], "max_memory")
    space = Space(**arguments, engine=data["engine"], timeout=data["timeout"], max_memory=memory)
    for fact in typed(data["facts"], list, "the facts"):
        space = space._with(_fact_from_data(space, fact, reader))
    narrowed = [reader.term(position) for position in typed(data["narrowed"], list, "narrowed")]
    return space.restrict(domain=narrowed)._described(description)


def _narrowings(space: Space) -> list[z3.BoolRef]:
    """What `restrict` has added to the domain, each time as `And(domain, *terms)`."""
    domain = space.domain
    added: list[z3.BoolRef] = []
    while z3.is_and(domain) and domain.num_args() and not domain.eq(space._problem.domain):
        domain, *terms = domain.children()
        added[:0] = terms
    return added if domain.eq(space._problem.domain) else [space.domain]


def reduce_space(space: Space) -> tuple[Any, ...]:
    """What `pickle` stores for a space."""
    return space_from_data, (space_to_data(space), space._description)


def code_to_data(variable: Variable, code: Code) -> Any:
    """A Boolean as it is, an enum value by name, a number as `number_to_data` gives it."""
    return variable.decode(code) if variable.kind in ("bool", "enum") else number_to_data(code)


def code_from_data(variable: Variable, data: object) -> Code:
    if variable.kind in ("bool", "enum"):
        return variable.encode(typed(data, bool if variable.kind == "bool" else str, str(variable)))
    return variable.encode(number_from_data(data, str(variable)))


def codes_to_data(variables: Sequence[Variable], codes: Sequence[Code]) -> list[Any]:
    """An instance, or a hypothesis."""
    return [code_to_data(variable, code) for variable, code in zip(variables, codes, strict=True)]


def codes_from_data(variables: Sequence[Variable], data: object) -> tuple[Code, ...]:
    return tuple(map(code_from_data, variables, row(data, "a list of values", len(variables))))


def examples_to_data(space: Space, examples: Iterable[Example]) -> list[list[Any]]:
    """Each example as `[values of the inputs, label]`."""
    inputs = space._problem.input_variables
    return [[codes_to_data(inputs, x), code_to_data(space._labels, y)] for x, y in examples]


def examples_from_data(space: Space, data: object) -> tuple[Example, ...]:
    inputs = space._problem.input_variables
    pairs = (row(pair, "an example", 2) for pair in typed(data, list, "the examples"))
    return tuple(Example(codes_from_data(inputs, x), code_from_data(space._labels, y)) for x, y in pairs)


def _fact_to_data(space: Space, fact: Fact, writer: TermWriter) -> list[Any]:
    if isinstance(fact, Constraint):
        return ["constraint", writer.add(fact.term)]
    if isinstance(fact, Example):
        return ["example", *examples_to_data(space, [fact])[0]]
    return [
        "errors",
        number_to_data(fact.low),
        number_to_data(fact.high),
        examples_to_data(space, fact.examples),
    ]


def _fact_from_data(space: Space, data: object, reader: TermReader) -> Fact:
    match data:
        case ["constraint", position]:
            return Constraint(*formulas("a constraint", reader.term(position)))
        case ["example", x, y]:
            return examples_from_data(space, [[x, y]])[0]
        case ["errors", low, high, examples]:
            least = integer_from_data(low, "the fewest errors", 0)
            return Errors(
                examples_from_data(space, examples), least, integer_from_data(high, "the most", least)
            )
    raise InvalidInput(f"{short_repr(data)} is not a fact")
