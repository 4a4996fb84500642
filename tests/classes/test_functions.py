"""Each class against its definition, written out by brute force."""

import re
from collections import Counter
from itertools import combinations, product
from math import comb

import pytest
import z3

from mbformal import classes
from mbformal.classes import Cuts

MIXED = {"a": bool, "colour": ["red", "green", "blue"], "only": ["one"], "age": Cuts([18, 65.5])}
POINTS = {"a": [False, True], "colour": ["red", "green", "blue"], "only": ["one"], "age": [18, 65.5, 66]}
FOUR = {"size": [1, 2, 3, 4], "side": ["left", "right"]}


def grid(points):
    return [dict(zip(points, values, strict=True)) for values in product(*points.values())]


def cube(n):
    return grid({f"x{i}": [False, True] for i in range(n)})


def functions(space, xs):
    return Counter(tuple(h(x) for x in xs) for h in space)


def once(rules, xs):
    return Counter({tuple(rule(x) for x in xs) for rule in rules})


def subsets(items, most=None):
    return [
        chosen
        for size in range(len(items) + 1)[: most if most is None else most + 1]
        for chosen in combinations(items, size)
    ]


def literals(features, unequal=True):
    found = []
    for name, kind in features.items():
        if isinstance(kind, Cuts):
            tests = [lambda x, name=name, t=t: x[name] <= t for t in (18, 65.5)]
        else:
            tests = [lambda x, name=name, v=v: x[name] == v for v in ([True] if kind is bool else kind)]
        found += tests
        if unequal or not isinstance(kind, list):
            found += [lambda x, test=test: not test(x) for test in tests]
    return found


def ands(tests, most):
    return [lambda x: False] + [lambda x, s=s: all(test(x) for test in s) for s in subsets(tests, most)]


@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
@pytest.mark.parametrize("n", [1, 2, 5, 8])
def test_thresholds_and_intervals(n, engine):
    xs = range(n)
    assert functions(classes.thresholds(n, engine=engine), xs) == once(
        [lambda x, t=t: x >= t for t in range(n + 1)], xs
    )
    ranges = [lambda x, a=a, b=b: a <= x <= b for a in range(n + 1) for b in xs]
    assert functions(classes.intervals(n, engine=engine), xs) == once(ranges, xs)


def test_boxes():
    xs = list(product(range(3), range(1), range(4)))
    boxes = [lambda x, a=a, b=b: all(a[i] <= x[i] <= b[i] for i in range(3)) for a in xs for b in xs]
    assert functions(classes.boxes((3, 1, 4)), xs) == once(boxes, xs)


@pytest.mark.sampled
@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
@pytest.mark.parametrize("most", [None, 0, 1, 2])
def test_conjunctions_and_their_negations(most, engine):
    xs, rules = grid(POINTS), ands(literals(MIXED, unequal=False), 4 if most is None else most)
    assert functions(classes.conjunctions(MIXED, most, engine=engine), xs) == once(rules, xs)
    negations = [lambda x, rule=rule: not rule(x) for rule in rules]
    assert functions(classes.disjunctions(MIXED, most, engine=engine), xs) == once(negations, xs)


@pytest.mark.parametrize("most", [None, 0, 2])
def test_monotone(most):
    xs, sets = cube(4), subsets(list(cube(4)[0]), most)
    for make, join in [(classes.conjunctions, all), (classes.disjunctions, any)]:
        rules = [lambda x, s=s, join=join: join(x[name] for name in s) for s in sets]
        assert functions(make(4, most, monotone=True), xs) == once(rules, xs)


@pytest.mark.parametrize(("features", "points"), [(MIXED, POINTS), (FOUR, FOUR)])
@pytest.mark.parametrize("most", [None, 1, 2])
def test_a_term_of_a_dnf_is_each_and_of_tests_once(features, points, most):
    xs = grid(points)
    assert functions(classes.dnf(features, 1, most), xs) == once(ands(literals(features), most or 4), xs)


def test_dnf_is_every_ordered_pair_of_terms():
    xs = grid(FOUR)
    terms = once(ands(literals(FOUR), 1), xs)
    pairs = Counter(tuple(map(max, a, b)) for a in terms for b in terms)
    assert functions(classes.dnf(FOUR, 2, 1), xs) == pairs


@pytest.mark.parametrize(
    ("features", "points", "k"),
    [
        (dict.fromkeys("ab", bool), dict.fromkeys("ab", (False, True)), 2),
        (FOUR, FOUR, 1),
        ({"age": MIXED["age"], "only": ["one"]}, {"age": POINTS["age"], "only": ["one"]}, 2),
    ],
)
def test_k_cnf(features, points, k):
    xs = grid(points)
    clauses = once([lambda x, s=s: any(test(x) for test in s) for s in subsets(literals(features), k)], xs)
    closed = {(True,) * len(xs)}
    for clause in clauses:
        closed |= {tuple(map(min, clause, other)) for other in closed}
    assert set(functions(classes.k_cnf(features, k), xs)) == closed


def test_parities():
    xs = cube(5)
    rules = [lambda x, s=s: sum(x[name] for name in s) % 2 == 1 for s in subsets(list(xs[0]))]
    assert functions(classes.parities(5), xs) == once(rules, xs)
    assert list(functions(classes.parities(MIXED), grid(POINTS)).values()) == [1] * 2**5


def test_halfspaces():
    xs = cube(2)
    expected = Counter(
        tuple(a * x["x0"] + b * x["x1"] >= t for x in xs)
        for a, b, t in product(range(-2, 3), range(-2, 3), range(-4, 6))
    )
    assert functions(classes.halfspaces(2, 2), xs) == expected


@pytest.mark.sampled
@pytest.mark.parametrize("labels", [None, ["fish", "bird", "dog"]])
def test_decision_lists_and_trees(labels):
    features = {"a": bool, "legs": [0, 2]}
    xs, outputs = grid({"a": [False, True], "legs": [0, 2]}), labels or [False, True]
    tests = [tuple(x[name] == v for x in xs) for name, v in [("a", True), ("legs", 0), ("legs", 2)]]
    constants = [(label,) * len(xs) for label in outputs]

    def choices(tests, yes, no):
        return [
            tuple(a if t else b for t, a, b in zip(*parts, strict=True)) for parts in product(tests, yes, no)
        ]

    lists = trees = constants
    for size in range(3):
        assert functions(classes.decision_lists(features, size, labels=labels), xs) == Counter(lists)
        assert functions(classes.decision_trees(features, size, labels=labels), xs) == Counter(trees)
        if size < 2:
            lists = choices(tests + [tuple(not t for t in test) for test in tests], constants, lists)
            trees = choices(tests, trees, trees)


@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["01", "01", "11"], [(False, True), (False, True), (True, True)]),
        ([[0, 0]], [(False, False)]),
        ([[True, 0], [1, 1]], [(True, False), (True, True)]),
        (["012", "210"], [(0, 1, 2), (2, 1, 0)]),
        ([[-1, 1], [1, 10**30]], [(-1, 1), (1, 10**30)]),
        (["ab", "ca"], [("a", "b"), ("c", "a")]),
        ([["cat"], ["cat"]], [("cat",), ("cat",)]),
    ],
)
def test_from_table(rows, expected, engine):
    found = functions(classes.from_table(rows, engine=engine), range(len(rows[0])))
    assert sorted(map(repr, found.elements())) == sorted(map(repr, expected))


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda: classes.thresholds(2**200 - 1), 2**200),
        (lambda: classes.intervals(2**32), 2**32 * (2**32 + 1) // 2 + 1),
        (lambda: classes.boxes([2**16] * 4), (2**16 * (2**16 + 1) // 2) ** 4 + 1),
        (lambda: classes.conjunctions(1000), 3**1000 + 1),
        (lambda: classes.conjunctions(100, 3), 1 + sum(comb(100, j) * 2**j for j in range(4))),
        (lambda: classes.parities(300), 2**300),
        (lambda: classes.k_cnf(10, 3), 2 ** sum(comb(10, j) * 2**j for j in (1, 2, 3))),
        (lambda: classes.k_cnf(MIXED, 2), 2 ** (12 + 2 * 6 + 2 * 4 + 6 * 4 + 1)),
        (lambda: classes.dnf(20, 3), (3**20 + 1) ** 3),
        (lambda: classes.dnf(MIXED, 2), (3 * 7 * 1 * 6 + 1) ** 2),
        (lambda: classes.decision_lists(MIXED, 9), (2 * 7 * 2) ** 9 * 2),
        (lambda: classes.decision_trees(MIXED, 4), 7**15 * 2**16),
        (lambda: classes.halfspaces(MIXED, 3), 7**7 * (2 * 7 * 3 + 2)),
    ],
    ids=lambda value: "",
)
def test_documented_counts(make, count):
    assert make().count() == count


def meaning(text, x):
    """What a printed rule says of an instance, read by a parser that knows nothing of the class."""
    if text.startswith("if "):
        test, rest = text[3:].split(" then ", 1)
        depth = 0
        for mark in re.finditer(r"[()]| else ", rest):
            depth += {"(": 1, ")": -1}.get(mark.group(), 0)
            if depth == 0 and mark.group() == " else ":
                yes = rest[: mark.start()].removeprefix("(").removesuffix(")")
                return meaning(yes if meaning(test, x) else rest[mark.end() :], x)
    if " xor " in text:
        return sum(meaning(part, x) for part in text.split(" xor ")) % 2 == 1
    words = {word: word for word in re.findall("[a-z]+", text)} | {"true": True, "false": False}
    return eval(text.replace(" = ", " == "), words | x)


PRINTED = [
    (lambda: classes.thresholds(4), {"x": range(4)}),
    (lambda: classes.intervals(5), {"x": range(5)}),
    (lambda: classes.boxes((4, 2)), {"x0": range(4), "x1": range(2)}),
    (lambda: classes.conjunctions(MIXED), POINTS),
    (lambda: classes.disjunctions(MIXED), POINTS),
    (lambda: classes.conjunctions(["a", "b"], monotone=True), dict.fromkeys("ab", (False, True))),
    (lambda: classes.disjunctions(["a", "b"], monotone=True), dict.fromkeys("ab", (False, True))),
    (lambda: classes.dnf(MIXED, 2, 2), POINTS),
    (lambda: classes.dnf(FOUR, 2), FOUR),
    (lambda: classes.k_cnf(MIXED, 2), POINTS),
    (lambda: classes.parities(MIXED), POINTS),
    (lambda: classes.halfspaces(MIXED, 2), POINTS),
    (lambda: classes.decision_lists(MIXED, 4), POINTS),
    (lambda: classes.decision_lists(MIXED, 3, labels=["fish", "bird", "dog"]), POINTS),
    (lambda: classes.decision_trees(MIXED, 3), POINTS),
]


@pytest.mark.parametrize(("make", "points"), PRINTED)
def test_a_printed_rule_means_what_the_hypothesis_computes(make, points):
    space = make()
    for h in {space.sample(seed) for seed in range(25)}:
        assert [meaning(str(h), x) for x in grid(points)] == [h(x) for x in grid(points)], str(h)


@pytest.mark.parametrize(
    ("make", "points"),
    [
        *PRINTED[:7],
        (lambda: classes.dnf(FOUR, 1), FOUR),
        (lambda: classes.k_cnf(["a", "b"], 2), dict.fromkeys("ab", (False, True))),
        (lambda: classes.parities(FOUR), FOUR),
        (lambda: classes.halfspaces(["a", "b"], 1), dict.fromkeys("ab", (False, True))),
        (lambda: classes.decision_lists(["a", "b"], 2), dict.fromkeys("ab", (False, True))),
        (lambda: classes.decision_trees(["a", "b"], 2), dict.fromkeys("ab", (False, True))),
    ],
)
def test_the_least_cost_of_a_function_is_the_number_of_tests_in_its_shortest_rule(make, points):
    space, xs = make(), grid(points)
    costs, tests = {}, {}
    for h in space:
        values = [(v.term, v.constant(v.encode(h.params[v.name]))) for v in space._core.spec.variables]
        cost = z3.simplify(z3.substitute(space._core.spec.cost, *values)).as_long()
        # A range, or one point inside the grid, is a test at each end.
        ends = len(re.findall(r"<= x\d* <=|x\d* = ", str(h)))
        count = ends + sum(word in points for word in re.findall(r"\w+", str(h)))
        function = tuple(map(h, xs))
        costs[function] = min(cost, costs.get(function, cost))
        tests[function] = min(count, tests.get(function, count))
    assert costs == tests
