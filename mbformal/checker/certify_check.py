"""Certificates of a count, and their checks. With Z3, this file is all that `verify` trusts.

A certificate is plain data from anywhere. Its check returns the number of assignments to `params`
that satisfy `formula`, or raises `AssertionError`. It reads the sorts from Z3, not from the library.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import z3

from mbformal import limits
from mbformal.circuit.solver import conjunction, disjunction, satisfiable, solver_for, substituted
from mbformal.errors import LimitExceeded, digits

Params = Sequence[z3.ExprRef]

_MISSED = "leaves out a hypothesis that satisfies the constraints"
_EXTRA = "counts a hypothesis that breaks the constraints"
_DIFFERS = "and the constraints disagree on a hypothesis"
# Z3's solver for finite domains is far faster on cardinality constraints, and its general one takes
# every term. They take turns, each with this share of the time that is left.
_TURNS = (("QF_FD", 1 / 8), (None, 1 / 8), ("QF_FD", 1 / 2))


@dataclass(frozen=True)
class Layout:
    """Parameters as bits. `places` gives each bit's parameter and position, and so each width.

    The bits spell a Bool, a bit-vector, the position of an enum value, or an Int less its offset.
    """

    places: Sequence[tuple[int, int]]
    offsets: Sequence[int]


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


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise AssertionError(f"the engine's certificate is malformed: {what}")


def _model(claim: z3.BoolRef) -> z3.ModelRef | None:
    """A model of the claim, or `None` once Z3 has proved that there is none."""
    active = limits.current()
    for logic, share in _TURNS:
        solver = z3.SolverFor(logic) if logic else z3.Solver()
        left = active.seconds_left()
        try:
            with limits.budget(None if left is None else left * share, active.max_memory):
                solver.add(claim)
                if not satisfiable(solver):
                    return None
        except (LimitExceeded, z3.Z3Exception):
            limits.check()
            continue
        if logic is None:  # the other treats terms that it does not know as free, so its models may be false
            return solver.model()
    solver = solver_for(claim)
    return solver.model() if satisfiable(solver) else None


def _refute(params: Params, fault: str, *terms: z3.BoolRef) -> None:
    """Prove that the terms cannot all hold. If they can, name the hypothesis."""
    model = _model(conjunction(terms))
    if model is not None:
        pairs = [f"{param}={model.eval(param, model_completion=True)}" for param in params[:20]]
        raise AssertionError(f"the engine {fault}: {', '.join(pairs)}{', ...' * (len(params) > 20)}")


def _size(sort: z3.SortRef) -> int | None:
    if sort.kind() == z3.Z3_BOOL_SORT:
        return 2
    if sort.kind() == z3.Z3_BV_SORT:
        return 1 << sort.size()
    return None if sort.kind() == z3.Z3_INT_SORT else sort.num_constructors()


def _constant(sort: z3.SortRef, number: int) -> z3.ExprRef:
    size = _size(sort)
    _require(type(number) is int and (size is None or 0 <= number < size), "a value outside its sort")
    if sort.kind() == z3.Z3_BOOL_SORT:
        return z3.BoolVal(number == 1)
    if sort.kind() == z3.Z3_BV_SORT:
        return z3.BitVecVal(digits(number), sort)
    return z3.IntVal(digits(number)) if size is None else sort.constructor(number)()


class _Bits:
    """A Z3 term for each bit of a layout.

    Every setting of the bits satisfies `links`. Under them, the `valid` settings correspond one to
    one to the assignments that are `covered`, and the formula is proved to have no others.
    """

    def __init__(self, layout: Layout, params: Params, formula: z3.BoolRef) -> None:
        _require(len(layout.offsets) == len(params), "the wrong number of parameters")
        positions: list[list[int]] = [[] for _ in params]
        for index, position in layout.places:
            _require(0 <= index < len(params), "a bit of no parameter")
            positions[index].append(position)
        self.links: list[z3.BoolRef] = []
        self.valid: list[z3.BoolRef] = []
        self.covered: list[z3.BoolRef] = []
        words = []
        for param, found, offset in zip(params, positions, layout.offsets, strict=True):
            limits.check()
            _require(sorted(found) == list(range(len(found))), "a bit is missing or stands twice")
            words.append(self._word(param, len(found), offset))
        self.terms = [words[index][position] for index, position in layout.places]
        if self.covered:
            _refute(params, _MISSED, formula, z3.Not(conjunction(self.covered)))

    def _word(self, param: z3.ExprRef, width: int, offset: int) -> list[z3.BoolRef]:
        sort = param.sort()
        size = _size(sort)
        _require(size is None or width == (size - 1).bit_length(), "a parameter has the wrong number of bits")
        if z3.is_bool(param):
            return [param]
        if z3.is_bv(param):
            return [z3.Extract(i, i, param) == 1 for i in range(width)]
        if size is None:
            low, high = _constant(sort, offset), _constant(sort, offset + (1 << width) - 1)
            bits = [z3.FreshBool() for _ in range(width)]
            worths = [z3.If(bit, _constant(sort, 1 << i), 0) for i, bit in enumerate(bits)]
            self.covered += [low <= param, param <= high]
            self.links += [low <= param, param <= high, param == z3.Sum([low, *worths])]
            return bits
        code = z3.FreshConst(z3.BitVecSort(width + 1))
        self.valid.append(z3.ULT(code, size))
        self.links.append(z3.ULT(code, 1 << width))
        self.links += [z3.Implies(code == i, param == _constant(sort, i)) for i in range(size)]
        return [z3.Extract(i, i, code) == 1 for i in range(width)]


def _diagram(diagram: Diagram, params: Params, formula: z3.BoolRef) -> int:
    bits = _Bits(diagram.layout, params, formula)
    width = len(bits.terms)
    levels, counts = [width, width], [0, 1]  # a node's count is over the bits from its own down
    terms = [z3.BoolVal(False), z3.BoolVal(True)]
    definitions = []
    for level, low, high in diagram.nodes:
        limits.check()
        _require(0 <= low < len(levels) and 0 <= high < len(levels), "a node stands before its children")
        _require(0 <= level < min(levels[low], levels[high]), "the diagram is not ordered")
        counts.append(sum(counts[child] << levels[child] - level - 1 for child in (low, high)))
        levels.append(level)
        terms.append(z3.FreshBool())
        definitions.append(terms[-1] == z3.If(bits.terms[level], terms[high], terms[low]))
    _require(0 <= diagram.root < len(levels), "the root is no node")
    given, root = conjunction(bits.links + definitions), terms[diagram.root]
    inside = conjunction([*bits.valid, formula])
    _refute(params, _MISSED, given, inside, z3.Not(root))
    _refute(params, _EXTRA, given, z3.Not(inside), root)
    return counts[diagram.root] << levels[diagram.root]


def _equations(system: Equations, params: Params, formula: z3.BoolRef) -> int:
    """Z3 compares one conjunct at a time, since it cannot add equations up. That is done here."""
    bits, parts = _Bits(system.layout, params, formula), conjuncts(formula)
    _require(len(parts) == len(system.groups), "the wrong number of equations")
    _refute(params, _EXTRA, *bits.links, z3.Not(conjunction(bits.valid)))
    terms = [z3.BoolVal(True), *bits.terms]
    basis: dict[int, int] = {}  # each equation under its highest bit
    for part, group in zip(parts, system.groups, strict=True):
        _require(all(0 <= equation < 1 << len(terms) for equation in group), "an equation of unknown bits")
        sums = [[term for i, term in enumerate(terms) if equation >> i & 1] for equation in group]
        broken = disjunction(reduce(z3.Xor, added, z3.BoolVal(False)) for added in sums)
        _refute(params, _DIFFERS, *bits.links, part == broken)
        for equation in group:
            while equation.bit_length() in basis:
                equation ^= basis[equation.bit_length()]
            if equation:
                basis[equation.bit_length()] = equation
    return 0 if 1 in basis else 1 << len(bits.terms) - len(basis)


def _has_witness(term: z3.BoolRef) -> bool:
    """Whether a term without free constants is plainly true, or is an `Exists` whose body can be."""
    if not (z3.is_quantifier(term) and term.is_exists()):
        return z3.is_true(term)
    bound = [z3.FreshConst(term.var_sort(i)) for i in range(term.num_vars())]
    body = z3.substitute_vars(term.body(), *reversed(bound))
    solver = solver_for(body)
    if not satisfiable(solver):
        return False
    values = [solver.model().eval(constant, model_completion=True) for constant in bound]
    return z3.is_true(z3.simplify(substituted(body, bound, values)))


def _listing(listing: Listing, params: Params, formula: z3.BoolRef) -> int:
    _require(len(set(map(tuple, listing.rows))) == len(listing.rows), "a hypothesis stands twice")
    listed = []
    for row in listing.rows:
        limits.check()
        _require(len(row) == len(params), "the wrong number of parameters")
        values = [_constant(param.sort(), number) for param, number in zip(params, row, strict=True)]
        listed.append(conjunction(param == value for param, value in zip(params, values, strict=True)))
        ground = z3.simplify(substituted(formula, params, values))
        if not all(map(_has_witness, conjuncts(ground))):
            _refute(params, _EXTRA, listed[-1], z3.Not(ground))
    _refute(params, _MISSED, formula, z3.Not(disjunction(listed)))
    return len(listed)
