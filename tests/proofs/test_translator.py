"""Random programs mean the same to the interpreter and to CPython, and a planted bug shows."""

import ast
import inspect
import operator
import random
import textwrap
from collections import Counter
from fractions import Fraction

import pytest
import z3

from mbformal.prover import library, names, operators, paths, values
from mbformal.prover.interpreter import Interpreter
from mbformal.prover.source import Refused
from mbformal.prover.values import INSTANCE, Fault, Kind, Listed

PROGRAMS = 250
SYMBOLS = {name: z3.Int(name) for name in ("yes", "no", "m")}
TEMPLATE = """
from fractions import Fraction
THREE = 3
def less(a, b=2, *, c=1):
    return a - 2 * b - 3 * c
class Base:
    def tick(self, n):
        self.m = 2 * self.m - n
        return n
class Program(Base):
    def __init__(self, hs, m):
        self.hs, self.m = hs, m
    def tick(self, n):
        return super().tick(n + 1)
    def run(self, x, y):
        a, b, hs = self.m, y, self.hs
{}
        return {}, a, b, hs, self.m, self.hs
"""
# N: a number, B: a truth, L: a list of hypotheses, P: a test of the hypothesis h.
GRAMMAR = {
    "N": (
        ["a", "self.m", "len(hs)", "0", "1", "2", "THREE", "y", "len(self.hs)"],
        "(N + N); (N - N); (N * 3); (-N); (N // 2); (N // 3); (N % 3); (N >> 1); (N << 2); (2 ** 3); "
        "len(L); sum(P for h in L); sum([N if P else N for h in L], N + 0); (N if B else N); (N and N); "
        "(N or N); abs(N); min(N, N); max(N, N, N); max([N, N], key=lambda v: v % 2); "
        "min((N, N), key=abs); int(B); less(N); less(N, c=N); less(b=N, a=N); [P for h in L].count(B); "
        "[N, N, N][1]; sum(map(lambda h: P, L)); "
        "sum(2 * p - q for p, q in zip([P for h in hs], [P for h in hs])); (sum([a for a in (1, 2)]) - a); "
        "max(set([P for h in self.hs]))",
    ),
    "B": (
        ["b", "y", "True", "False"],
        "(N < N); (N <= N); (N > N); (N >= N); (N == N); (N != N); (N < N <= N); (not N); (B and B); "
        "(B or B); (B ^ B); (B & B); (B | B); (B is B); (B is not None); bool(L); any(P for h in L); "
        "all(P for h in L); (N * Fraction(1, 2) >= N); (Fraction(N, 3) == N)",
    ),
    "L": (
        ["hs", "self.hs"],
        "[h for h in L if P]; [h for h in L if P if B]; list(L); list(filter(lambda h: P, L)); (L or L); "
        "(L if B else L); L[:]; self.hs[1:]",
    ),
    "P": (
        ["h(x)", "(h(x) == y)", "(h(x) != b)"],
        "(not P); (P or B); (2 * sum(g(x) == h(x) for g in hs) > len(hs))",
    ),
    "S": (
        ["a = N", "b = B", "hs = L", "a += N", "self.m -= N", "a, self.m = self.m, a", "a = self.m = N"],
        "if B:\n    S\nelse:\n    S; if N:\n    S; if B:\n    return N; assert B or B; "
        "if B and B:\n    raise KeyError; a += self.tick(N); self.m += self.tick(N); "
        "if B:\n    late = N\na = late; self.hs = L; b = self.hs[0](x)",
    ),
}


def grown(draw, symbol, depth):
    leaves, branches = GRAMMAR[symbol]
    form = draw.choice(branches.split("; ") if depth > 0 and draw.random() < 0.7 else leaves)
    text = ""
    for before, letter, after in zip(" " + form, form, form[1:] + " ", strict=False):
        if letter in GRAMMAR and not (before + after).replace("_", "a").strip("()[], .:\n-").isalpha():
            part = grown(draw, letter, min(depth - 1, 0) if letter == "S" else max(depth - 1, symbol == "S"))
            text += part
        else:
            text += letter
    return text


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder, draw, made = tmp_path_factory.mktemp("programs"), random.Random(0), []
    for number in range(PROGRAMS):
        body = "\n".join(grown(draw, "S", 2) for _ in range(2))
        path = folder / f"program{number}.py"
        path.write_text(TEMPLATE.format(textwrap.indent(body, " " * 8), grown(draw, draw.choice("NB"), 2)))
        scope = {"__name__": "program"}
        exec(compile(path.read_text(), str(path), "exec"), scope)
        made.append((scope["Program"], path.read_text()))
    return made


def explored(cls, first, y):
    """The kinds, and the condition and outcome of every path."""
    kinds = [Kind(1, first, placed=True), Kind(SYMBOLS["yes"], True), Kind(SYMBOLS["no"], False)]
    outcomes = []
    for path in paths.PathExplorer():
        path.facts += [SYMBOLS["yes"] >= 0, SYMBOLS["no"] >= 0]
        machine = Interpreter(path)
        try:
            program = machine.call(cls, Listed(tuple((kind, kind) for kind in kinds)), SYMBOLS["m"])
            outcome = machine.call(names.attribute(machine, program, "run"), INSTANCE, y)
        except Fault:
            outcome = "raises"
        outcomes.append((z3.And(path.facts), outcome))
    return kinds, outcomes


def meaning(value, model, members):
    if isinstance(value, z3.ArithRef):
        return Fraction(model.eval(value).as_string())
    if isinstance(value, Listed):
        if all(isinstance(element, Kind) for _, element in value.entries):
            return [h for h, kind in members if dict(value.entries).get(kind) is kind]
        return tuple(meaning(element, model, members) for element in value.spelled())
    return value


def disagreement(programs, tally):
    draw = random.Random(1)
    for cls, text in programs:
        first, y = draw.random() < 0.5, draw.random() < 0.5
        try:
            kinds, outcomes = explored(cls, first, y)
        except Refused:
            continue
        tally["programs"] += 1
        for _ in range(8):
            numbers = {"yes": draw.randrange(4), "no": draw.randrange(4), "m": draw.randint(-4, 4)}
            model = z3.Model()
            for name, number in numbers.items():
                model.update_value(SYMBOLS[name], z3.IntVal(number))
            rest = [kinds[1]] * numbers["yes"] + [kinds[2]] * numbers["no"]
            members = [(lambda x, k=k: k.label, k) for k in [kinds[0], *draw.sample(rest, len(rest))]]
            try:
                expected = cls([h for h, _ in members], numbers["m"]).run(None, y)
            except Exception:
                expected = "raises"
            taken = [
                meaning(v, model, members) for condition, v in outcomes if z3.is_true(model.eval(condition))
            ]
            tally["raises" if expected == "raises" else "returns"] += 1
            if taken != [expected]:
                return text, numbers, first, y, taken, expected
    return None


def test_random_programs_agree_with_cpython(programs):
    tally = Counter()
    assert disagreement(programs, tally) is None
    assert tally["programs"] > 0.9 * PROGRAMS
    assert tally["returns"] > 4 * tally["raises"] > 0


PLANTED = [
    (operators.binary, "a / term(b) if", "(a + b - 1) / term(b) if"),
    (operators.binary, "_apply(operator.mod, a, b)", "_apply(operator.mod, -a, b)"),
    (operators.truth, "not _holds(path, operator.eq, value, 0)", "_holds(path, operator.gt, value, 0)"),
    (operators.subscript, "listed.entries[start:]", "listed.entries"),
    (values.term, "z3.RealVal(str(small(number)))", "z3.IntVal(int(number))"),
    (library._sum, "binary(ast.Mult, value, kind.size)", "value"),
    (
        library._any,
        "truth(host.path, _filter(host, None, xs).listed)",
        "bool(_filter(host, None, xs).listed.entries)",
    ),
    (library.MODELS[max], "if order > 0", "if order >= 0"),
    (names.Scope.inner, "self.variables.new_child()", "self.variables"),
    (Interpreter._expression, "left = right", "pass"),
    (
        Interpreter._expression,
        "ast.Or):\n" + " " * 24 + "return value",
        "ast.Or): return op.__class__ is ast.Or",
    ),
    (Interpreter._comprehension, "in loop.ifs", "in loop.ifs[:1]"),
    (Interpreter._statement, "for target in targets:", "for target in targets[:1]:"),
    (Interpreter._statement, "type(node.op), old,", "ast.Add, old,"),
    (Interpreter._statement, 'raise Fault("AssertionError")', "pass"),
    (Interpreter._block, "if result is not _GO_ON:", "if result is not _GO_ON and node is body[-1]:"),
    (paths.Path._fork, "if free or self._search", "if len(self._script) < 2 and self._search"),
]


@pytest.mark.parametrize(
    ("function", "old", "new"), PLANTED, ids=[f"{f.__name__}: {new}" for f, _, new in PLANTED]
)
def test_a_bug_planted_in_the_translator_fails_that_test(function, old, new, programs, monkeypatch):
    source = inspect.getsource(function)
    assert old in source
    source = textwrap.indent(textwrap.dedent(source.replace(old, new)), "    ")
    scope = dict(function.__globals__)
    source = source.replace(f"def {function.__name__}(", "def planted(")
    exec(f"def outer({', '.join(function.__code__.co_freevars)}):\n{source}\n    return planted", scope)
    monkeypatch.setattr(function, "__code__", scope["outer"](*function.__code__.co_freevars).__code__)
    assert disagreement(programs, Counter()) is not None


def test_a_wrong_table_of_comparisons_fails_that_test(programs, monkeypatch):
    monkeypatch.setitem(operators._ORDER, ast.GtE, operator.gt)
    assert disagreement(programs, Counter()) is not None
