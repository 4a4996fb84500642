"""Certificates of a count, and their checks. `verify` trusts this file.

A certificate is plain data from anywhere. Its check returns the number of assignments to `params`
that satisfy `formula`, or raises `AssertionError`. It reads the sorts from Z3, not from the library.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce

import z3

from mbformal import limits
from mbformal.certify.bits import (
    DIFFERS,
    EXTRA,
    MISSED,
    Bits,
    Layout,
    Params,
    constant,
    in_turns,
    refute,
    require,
)
from mbformal.circuit.solver import conjunction, disjunction, satisfiable, solver_for, substituted
from mbformal.errors import LimitExceeded

_FEW_REWRITES = 2 * 10**6  # nodes times bits


@dataclass(frozen=True)
class Diagram:
    """Node 0 is false and node 1 true. Node i + 2 is `nodes[i]`: a bit, and the nodes if it is 0 or 1."""

    layout: Layout
    nodes: Sequence[tuple[int, int, int]]
    root: int


@dataclass(frozen=True)
class Equations:
    """For each of the formula's `conjuncts`, equations over GF(2) that say the same.

    An equation is a set of terms whose XOR is 0: its bit 0 is the constant 1, its bit i + 1 bit i.
    """

    layout: Layout
    groups: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Listing:
    """Each hypothesis as one number for each parameter: its value, or its position in an enum."""

    rows: Sequence[Sequence[int]]


Certificate = Diagram | Equations | Listing


def certified_count(certificate: Certificate, params: Params, formula: z3.BoolRef) -> int:
    if isinstance(certificate, Diagram):
        return _diagram(certificate, params, formula)
    if isinstance(certificate, Equations):
        return _equations(certificate, params, formula)
    return _listing(certificate, params, formula)


def conjuncts(formula: z3.BoolRef) -> list[z3.BoolRef]:
    parts, stack = {}, [formula]
    while stack:
        term = stack.pop()
        if term.get_id() not in parts:
            parts[term.get_id()] = term
            stack += term.children() if z3.is_and(term) else []
    return [term for term in parts.values() if not z3.is_and(term)]


def _diagram(diagram: Diagram, params: Params, formula: z3.BoolRef) -> int:
    levels, counts = [len(diagram.layout.places)] * 2, [0, 1]  # a count is over the node's bit and all below
    for level, low, high in diagram.nodes:
        limits.check()
        require(0 <= low < len(levels) and 0 <= high < len(levels), "a node stands before its children")
        require(0 <= level < min(levels[low], levels[high]), "the diagram is not ordered")
        counts.append(sum(counts[child] << levels[child] - level - 1 for child in (low, high)))
        levels.append(level)
    require(0 <= diagram.root < len(levels), "the root is no node")
    bits = Bits(diagram.layout, params, formula)
    inside = z3.And(bits.valid, bits.spelled(formula))
    whole, by_nodes = (partial(prove, diagram, bits, inside) for prove in (equal_at_once, equal_by_nodes))
    # Going by nodes is steady, but rewrites the formula for each. One query is fast, or never ends.
    early = [(1 / 100, whole), (1 / 8, by_nodes)] if len(levels) * len(bits.terms) < _FEW_REWRITES else []
    in_turns(*early, (1 / 8, whole), (2 / 3, by_nodes), (1, whole))
    return counts[diagram.root] << levels[diagram.root]


def equal_at_once(diagram: Diagram, bits: Bits, inside: z3.BoolRef) -> None:
    """Prove the diagram, written as nested `If`, equal to the formula."""
    terms, definitions = [z3.BoolVal(False), z3.BoolVal(True)], []
    for level, low, high in diagram.nodes:
        limits.check()
        terms.append(z3.FreshBool())  # a name for each node keeps the term shallow
        definitions.append(terms[-1] == z3.If(bits.terms[level], terms[high], terms[low]))
    bits.exclude(MISSED, *definitions, inside, z3.Not(terms[diagram.root]))
    bits.exclude(EXTRA, *definitions, z3.Not(inside), terms[diagram.root])


def equal_by_nodes(diagram: Diagram, bits: Bits, inside: z3.BoolRef) -> None:
    """Give each node a formula, and prove that fixing the node's bit in it gives that of the child.

    By induction from the leaves, each node then equals its formula. This needs no search where
    two paths leave the same constraint, as with sums, on which one large query is slow.
    """
    truths = (z3.BoolVal(False), z3.BoolVal(True))
    meanings = dict(enumerate(truths))
    shared, quantified = z3.Solver(), z3.Probe("has-quantifiers")(inside)

    def arrive(node: int, term: z3.BoolRef) -> None:
        limits.check()
        term = z3.simplify(term)
        if not meanings.setdefault(node, term).eq(term):
            shared.push()
            solver = z3.Solver() if quantified else shared  # only a new solver eliminates quantifiers
            solver.add(meanings[node] != term)
            if satisfiable(solver):
                with suppress(LimitExceeded):
                    equal_at_once(diagram, bits, inside)  # to name a hypothesis
                raise AssertionError(f"the engine {DIFFERS}")
            shared.pop()

    arrive(diagram.root, inside)
    for node in range(diagram.root, 1, -1):
        if node in meanings:
            (level, *children), meaning = diagram.nodes[node - 2], meanings.pop(node)
            for child, truth in zip(children, truths, strict=True):
                arrive(child, substituted(meaning, [bits.terms[level]], [truth]))


def _equations(system: Equations, params: Params, formula: z3.BoolRef) -> int:
    """Z3 compares one conjunct at a time, since it cannot add equations up. That is done here."""
    bits, parts = Bits(system.layout, params, formula), conjuncts(formula)
    require(len(parts) == len(system.groups), "the wrong number of equations")
    bits.exclude(EXTRA, z3.Not(bits.valid))
    terms = [z3.BoolVal(True), *bits.terms]
    basis: dict[int, int] = {}  # each equation under its highest bit
    for part, group in zip(parts, system.groups, strict=True):
        require(all(0 <= equation < 1 << len(terms) for equation in group), "an equation of unknown bits")
        sums = [[term for i, term in enumerate(terms) if equation >> i & 1] for equation in group]
        broken = disjunction(reduce(z3.Xor, added, z3.BoolVal(False)) for added in sums)
        whole = partial(bits.exclude, DIFFERS, bits.spelled(part) == broken)
        if len(group) == 1:
            by_nodes = partial(equal_by_nodes, _parity(system.layout, group[0]), bits, bits.spelled(part))
            in_turns((1 / 256, whole), (1 / 2, by_nodes), (1, whole))
        else:
            whole()
        for equation in group:
            while equation.bit_length() in basis:
                equation ^= basis[equation.bit_length()]
            if equation:
                basis[equation.bit_length()] = equation
    return 0 if 1 in basis else 1 << len(bits.terms) - len(basis)


def _parity(layout: Layout, equation: int) -> Diagram:
    """One equation as a diagram."""
    nodes, even, odd = [], 1, 0
    for level in reversed(range(len(layout.places))):
        if equation >> level + 1 & 1:
            nodes += [(level, even, odd), (level, odd, even)]
            even, odd = len(nodes), len(nodes) + 1
    return Diagram(layout, nodes, odd if equation & 1 else even)


def _has_witness(term: z3.BoolRef) -> bool:
    """Whether a term without free constants is plainly true, or is an `Exists` whose body can be."""
    if not (z3.is_quantifier(term) and term.is_exists()):
        return z3.is_true(term)
    bound = [z3.FreshConst(term.var_sort(i)) for i in range(term.num_vars())]
    body = z3.substitute_vars(term.body(), *reversed(bound))
    solver = solver_for(body)
    if not satisfiable(solver):
        return False
    values = [solver.model().eval(term, model_completion=True) for term in bound]
    return z3.is_true(z3.simplify(substituted(body, bound, values)))


def _listing(listing: Listing, params: Params, formula: z3.BoolRef) -> int:
    require(len(set(map(tuple, listing.rows))) == len(listing.rows), "a hypothesis stands twice")
    listed = []
    for row in listing.rows:
        limits.check()
        require(len(row) == len(params), "the wrong number of parameters")
        values = [constant(param.sort(), number) for param, number in zip(params, row, strict=True)]
        listed.append(conjunction(param == value for param, value in zip(params, values, strict=True)))
        ground = z3.simplify(substituted(formula, params, values))
        if not all(map(_has_witness, conjuncts(ground))):
            refute(params, params, EXTRA, listed[-1], z3.Not(ground))
    refute(params, params, MISSED, formula, z3.Not(disjunction(listed)))
    return len(listed)
