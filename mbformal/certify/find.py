"""Certificates from the engines. Nothing here is trusted: a fault can only make a check fail."""

from collections.abc import Callable, Sequence

import z3

from mbformal import limits
from mbformal.certify.bits import Layout
from mbformal.certify.check import Certificate, Diagram, Equations, Listing, conjuncts
from mbformal.circuit.sorts import Variable
from mbformal.circuit.translate import leaves, translate
from mbformal.engines.affine import Affine
from mbformal.engines.bdd import diagram as bdd
from mbformal.engines.migration import run
from mbformal.engines.protocol import Engine, Outgrown, Subset
from mbformal.engines.stages import Stages
from mbformal.engines.survivors import Survivors
from mbformal.errors import LimitExceeded
from mbformal.space.space import Space, core_of

MAX_LISTED = 10_000
"""Hypotheses that are listed where no other certificate could be found or checked."""


def finders(space: Space, formula: z3.BoolRef) -> list[Callable[[], Certificate]]:
    """The ways to a certificate, best first. Each may raise `LimitExceeded`."""
    count = space.count()
    held = core_of(space).survivors.held
    found: list[Callable[[], Certificate]] = []
    if held is not None and isinstance(engine := held[0], Affine):
        found.append(lambda: equations(engine, formula))
    if space.engine != "enumerate":
        found.append(lambda: diagram(space))
    if space.engine == "enumerate" or count <= MAX_LISTED:
        found.append(lambda: Listing(list(core_of(space).rows())))
    return found


def _layout(params: Sequence[Variable], places: Sequence[tuple[Variable, int]]) -> Layout:
    index = {variable: i for i, variable in enumerate(params)}
    return Layout([(index[variable], bit) for variable, bit in places], [v.offset for v in params])


def diagram(space: Space) -> Diagram:
    """The diagram that holds the space, or else a new one built from its facts."""
    held = core_of(space).survivors.held
    held = held if held is not None and isinstance(held[0], bdd.Diagram) else None
    return run(
        [Survivors(Stages(core_of(space).spec.task, "bdd"), core_of(space).survivors.history, held)],
        _exported,
    )


def _exported(engine: Engine, root: Subset) -> Diagram:
    if not isinstance(engine, bdd.Diagram):
        raise Outgrown
    levels: dict[int | None, int] = {level: i for i, level in enumerate(engine.levels)}
    numbers = {engine.algebra.false: 0, engine.algebra.true: 1}
    nodes: list[tuple[int, int, int]] = []
    stack = [] if root in numbers else [root]
    while stack:
        limits.check()
        high, low = stack[-1].cofactors()
        if high not in numbers:
            stack.append(high)
        elif low not in numbers:
            stack.append(low)
        else:
            node = stack.pop()
            nodes.append((levels.get(node.node_level(), -1), numbers[low], numbers[high]))
            numbers[node] = len(nodes) + 1
    return Diagram(_layout(engine.task.params, engine.places), nodes, numbers[root])


def equations(engine: Affine, formula: z3.BoolRef) -> Equations:
    params = engine.task.params
    known = leaves(params)
    groups = []
    for part in conjuncts(formula):
        circuit = translate(part, known, "where", "params")
        try:
            if circuit.unsupported or circuit.quantifiers:
                raise Outgrown
            system = engine.conjoined({}, circuit.root, params)
        except Outgrown:
            raise LimitExceeded("a constraint is no system of XOR equations") from None
        groups.append([1] if system is None else list(system.values()))
    return Equations(_layout(params, engine.order), groups)
