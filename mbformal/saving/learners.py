"""The saved form of a space and of what works on one: the first space, the settings, and the examples."""

from collections.abc import Iterable
from typing import Any

import z3

from mbformal.circuit.solver import models, solver_for
from mbformal.circuit.sorts import Row
from mbformal.classes import description
from mbformal.engines.facts import Constraint, Example
from mbformal.errors import InvalidInput
from mbformal.inquiry.inquiry import Inquiry
from mbformal.learners import con
from mbformal.learners.halving import Halving
from mbformal.learners.standard_optimal import StandardOptimal
from mbformal.learners.weighted_majority import WeightedMajority
from mbformal.saving import spaces as plain
from mbformal.saving.data import (
    between,
    fields,
    integer_from_data,
    number_from_data,
    number_to_data,
    row,
    typed,
)
from mbformal.space.hypothesis import Hypothesis
from mbformal.space.layers import Layers, replayed
from mbformal.space.space import Space


def space_to_data(space: Space) -> dict[str, Any]:
    described: Any = space._description
    return {"class": None if described is None else description.to_data(described)} | plain.space_to_data(
        space
    )


def space_from_data(data: object) -> Space:
    rest = dict(typed(data, dict, "a space"))
    described = rest.pop("class", None)
    return plain.space_from_data(rest, None if described is None else description.from_data(described))


def heard(start: Space, survivors: Space | Layers) -> list[Example]:
    """The examples that led from a learner's first space to its survivors."""
    if isinstance(survivors, Layers):
        return list(survivors._examples)
    return [fact for fact in survivors._facts()[len(start._facts()) :] if isinstance(fact, Example)]


def _told(start: Space, examples: Iterable[Example]) -> Space:
    for example in examples:
        start = start._with(example)
    return _not_empty(start)


def _layered(start: Space, most: int | None, examples: Iterable[Example]) -> Layers:
    layers = replayed(start, most, examples)
    _not_empty(layers.within)
    return layers


def _not_empty(space: Space) -> Space:
    if not space.count():
        raise InvalidInput("no hypothesis fits its examples")
    return space


def _examples(start: Space, data: object) -> tuple[Example, ...]:
    """Examples that a learner heard, which therefore lie in the domain."""
    examples = plain.examples_from_data(start, data)
    for example in examples:
        start._instance(start._named(example.instance))
    return examples


def _tie_to_data(start: Space, tie: Any) -> Any:
    return None if tie is None else plain.code_to_data(start._labels, start._labels.encode(tie))


def halving_to_data(learner: Halving) -> dict[str, Any]:
    start = learner._start
    return {
        "tie": _tie_to_data(start, learner._tie),
        "eager": learner._eager,
        "lies": learner._lies,
        "mistakes": learner.mistakes,
        "examples": plain.examples_to_data(start, heard(start, learner._state[0])),
        "space": space_to_data(start),
    }


def halving_from_data(data: object) -> Halving:
    keys = "tie", "eager", "lies", "mistakes", "examples", "space"
    tie, eager, lies, mistakes, told, space = fields(data, "Halving", *keys)
    start = space_from_data(space)
    tie = None if tie is None else start._labels.decode(plain.code_from_data(start._labels, tie))
    learner = Halving(start, tie=tie, eager=typed(eager, bool, "eager"), lies=typed(lies, int, "lies"))
    examples = _examples(start, told)
    survivors = _layered(start, lies, examples) if lies else _told(start, examples)
    learner._state = survivors, between(mistakes, 0, len(examples), "mistakes")
    return learner


def con_to_data(learner: con.Con) -> dict[str, Any]:
    start, state = learner._start, learner._state
    variables = start._problem.variables
    later = state.space._facts()[len(start._facts()) :]
    dropped = [_dropped_by(start, fact) for fact in later if isinstance(fact, Constraint)]
    return {
        "eager": learner._eager,
        "seed": number_to_data(learner._seed),
        "rounds": state.labels,
        "mistakes": state.mistakes,
        "hypothesis": plain.codes_to_data(variables, state.hypothesis._row),
        "examples": plain.examples_to_data(
            start, heard(start, state.space) if learner._eager else state.errors
        ),
        "dropped": [plain.codes_to_data(variables, codes) for codes in dropped],
        "space": space_to_data(start),
    }


def _dropped_by(start: Space, fact: Constraint) -> Row:
    """The one hypothesis that a constraint of `Con` rules out."""
    problem = start._problem
    with problem.budget():
        _, values = next(models(solver_for(z3.Not(fact.term)), problem.params))
    return tuple(variable.read(value) for variable, value in zip(problem.variables, values, strict=True))


def con_from_data(data: object) -> con.Con:
    keys = "eager", "seed", "rounds", "mistakes", "hypothesis", "examples", "dropped", "space"
    eager, seed, rounds, mistakes, drawn, told, dropped, first = fields(data, "Con", *keys)
    start = space_from_data(first)
    learner = con.Con(start, seed=0, eager=typed(eager, bool, "eager"))
    learner._seed = integer_from_data(seed, "seed", 0)
    examples, variables = _examples(start, told), start._problem.variables
    space = _told(start, examples if eager else ())
    for codes in row(dropped, "dropped", 0 if eager else len(examples)):
        space = space.restrict(con._other_than(Hypothesis(space, plain.codes_from_data(variables, codes))))
    hypothesis = Hypothesis(space, plain.codes_from_data(variables, drawn))
    if hypothesis not in space:
        raise InvalidInput("its hypothesis is not a survivor")
    mistakes = between(mistakes, 0, len(examples), "mistakes")
    rounds = integer_from_data(rounds, "rounds", len(examples))
    learner._state = con.State(space, mistakes, rounds, hypothesis, () if eager else examples)
    return learner


def standard_optimal_to_data(learner: StandardOptimal) -> dict[str, Any]:
    start = learner._start
    examples = plain.examples_to_data(start, heard(start, learner.space))
    return {"mistakes": learner.mistakes, "examples": examples, "space": space_to_data(start)}


def standard_optimal_from_data(data: object) -> StandardOptimal:
    mistakes, told, space = fields(data, "StandardOptimal", "mistakes", "examples", "space")
    start = space_from_data(space)
    learner, examples = StandardOptimal(start), _examples(start, told)
    learner._state = _told(start, examples), between(mistakes, 0, len(examples), "mistakes")
    return learner


def weighted_majority_to_data(learner: WeightedMajority) -> dict[str, Any]:
    start = learner._start
    return {
        "beta": number_to_data(learner._beta),
        "errors": None if learner._errors is None else number_to_data(learner._errors),
        "mistakes": learner.mistakes,
        "examples": plain.examples_to_data(start, heard(start, learner._state[0])),
        "space": space_to_data(start),
    }


def weighted_majority_from_data(data: object) -> WeightedMajority:
    keys = "beta", "errors", "mistakes", "examples", "space"
    beta, errors, mistakes, told, space = fields(data, "WeightedMajority", *keys)
    start = space_from_data(space)
    errors = None if errors is None else integer_from_data(errors, "errors")
    learner = WeightedMajority(start, beta=number_from_data(beta, "beta"), errors=errors)
    examples = _examples(start, told)
    learner._state = _layered(start, None, examples), between(mistakes, 0, len(examples), "mistakes")
    return learner


def inquiry_to_data(inquiry: Inquiry) -> dict[str, Any]:
    start = inquiry._start
    return {
        "lies": inquiry._lies,
        "seed": number_to_data(inquiry._seed),
        "examples": plain.examples_to_data(start, inquiry._state[1]),
        "skipped": [plain.codes_to_data(inquiry._inputs, instance) for instance in inquiry._skipped],
        "space": space_to_data(start),
    }


def inquiry_from_data(data: object) -> Inquiry:
    lies, seed, told, skipped, space = fields(
        data, "an inquiry", "lies", "seed", "examples", "skipped", "space"
    )
    start = space_from_data(space)
    inquiry = Inquiry(start, lies=typed(lies, int, "lies"), seed=0)
    inquiry._seed = integer_from_data(seed, "seed", 0)
    examples = _examples(start, told)
    inquiry._state = _layered(start, lies, examples), examples
    for codes in typed(skipped, list, "skipped"):
        inquiry.skip(start._named(plain.codes_from_data(inquiry._inputs, codes)))
    return inquiry
