"""Small classes from their definitions, and figures that exhaustive searches outside this project found."""

from inspect import signature
from itertools import combinations, combinations_with_replacement, permutations, product

# The worst cases are of eager CON over every choice, and of Halving by its updates and its tie.
FIGURES = ["functions", "floor_log2", "vc", "ldim", "con"]
FIGURES += ["conservative_ties0", "conservative_ties1", "eager_ties0", "eager_ties1"]
CLASSES = """
thresholds                   1      2   1   1   1   1   1   1   1   1
thresholds                   2      3   1   1   1   2   1   1   1   1
thresholds                   3      4   2   1   2   3   2   2   2   2
thresholds                   4      5   2   1   2   4   2   2   2   2
thresholds                   7      8   3   1   3   7   3   3   3   3
thresholds                   8      9   3   1   3   8   3   3   3   3
thresholds                   15    16   4   1   4  15   4   4   4   4
thresholds                   31    32   5   1   5  31   5   5   5   5
intervals                    2      4   2   2   2   2   2   2   2   2
intervals                    3      7   2   2   2   3   2   2   2   2
intervals                    4     11   3   2   3   4   3   3   3   3
intervals                    5     16   4   2   3   5   4   3   4   3
intervals                    7     29   4   2   4   7   4   4   4   4
intervals                    8     37   5   2   4   8   4   4   4   4
intervals                    12    79   6   2   5  12   6   6   6   6
singletons                   2      2   1   1   1   1   1   1   1   1
singletons                   3      3   1   1   1   2   1   1   1   1
singletons                   8      8   3   1   1   7   1   1   1   1
monotone_conjunctions        1      2   1   1   1   1   1   1   1   1
monotone_conjunctions        2      4   2   2   2   3   2   2   2   2
monotone_conjunctions        3      8   3   3   3   7   3   3   3   3
monotone_conjunctions        4     16   4   4   4  15   4   4   4   4
conjunctions                 1      4   2   2   2   2   2   2   2   2
conjunctions                 2     10   3   2   3   4   3   3   3   3
conjunctions                 3     28   4   3   4   8   4   4   4   4
sparse_monotone_disjunctions 3,1    4   2   2   2   3   2   2   2   2
sparse_monotone_disjunctions 3,2    7   2   2   2   6   2   2   2   2
sparse_monotone_disjunctions 4,1    5   2   2   2   4   2   2   2   2
sparse_monotone_disjunctions 4,2   11   3   3   3  10   3   3   3   3
sparse_monotone_disjunctions 5,2   16   4   3   3  15   3   3   3   3
parities                     1      2   1   1   1   1   1   1   1   1
parities                     2      4   2   2   2   2   2   2   2   2
parities                     3      8   3   3   3   3   3   3   3   3
parities                     4     16   4   4   4   4   4   4   4   4
all_functions                1      4   2   2   2   2   2   2   2   2
all_functions                2     16   4   4   4   4   4   4   4   4
threshold_functions          1      4   2   2   2   2   2   2   2   2
threshold_functions          2     14   3   3   3   4   3   3   3   3
threshold_functions          3    104   6   4   6   8   6   6   6   6
decision_lists               1      4   2   2   2   2   2   2   2   2
decision_lists               3     96   6   4   5   8   5   5   6   6
two_term_dnf                 1      4   2   2   2   2   2   2   2   2
two_term_dnf                 2     16   4   4   4   4   4   4   4   4
monotone_functions           2      6   2   2   2   4   2   2   2   2
monotone_functions           4    168   7   6   6  16   6   6   6   6
boxes                        2,2   10   3   2   3   4   3   3   3   3
boxes                        3,3   37   5   4   4   9   5   5   5   5
"""
# Classes on which Halving errs more often than the Littlestone dimension.
SUBOPTIMAL = {
    "00000100 00000101 00000110 00000111 00001000 00010000 00100000 01000000 10000000": (
        9,
        3,
        2,
        2,
        7,
        3,
        3,
        3,
        3,
    ),
    "0000 0001 0010 0011 0101 0110 1001 1110": (8, 3, 2, 2, 4, 3, 3, 3, 3),
}
# Experts, wrong labels, the volume bound, and the worst case of the vote with binomial weights.
LIES = [
    (1, 1, 1, 1),
    (2, 1, 3, 3),
    (4, 1, 4, 4),
    (8, 1, 5, 5),
    (16, 1, 7, 7),
    (2, 2, 5, 5),
    (4, 2, 6, 6),
    (8, 2, 8, 8),
]
# Features, relevant ones, and Winnow's worst case.
WINNOW = [(2, 1, 1), (4, 0, 1), (4, 1, 4), (4, 2, 7)]
# Mitchell, Machine Learning, chapter 2.
ENJOYSPORT = {
    "attributes": [
        pair.split()
        for pair in (
            "Sunny Cloudy Rainy",
            "Warm Cold",
            "Normal High",
            "Strong Weak",
            "Warm Cool",
            "Same Change",
        )
    ],
    "examples": [
        ("Sunny Warm Normal Strong Warm Same", 1),
        ("Sunny Warm High Strong Warm Same", 1),
        ("Rainy Cold High Strong Warm Change", 0),
        ("Sunny Warm High Strong Cool Change", 1),
    ],
    "functions": 973,
    "functions_after_each": [64, 32, 28, 6],
    "survivors": [
        f"{start} ? {wind} ? ?" for start in ("Sunny Warm", "Sunny ?", "? Warm") for wind in ("Strong", "?")
    ],
}


def _cube(n):
    return list(product((0, 1), repeat=n))


def _subsets(n, most):
    return [chosen for size in range(most + 1) for chosen in combinations(range(n), size)]


def _boxes(shape):
    points = list(product(*map(range, shape)))
    boxes = product(*(combinations_with_replacement(range(size), 2) for size in shape))
    rows = [[all(a <= v <= b for v, (a, b) in zip(x, box, strict=True)) for x in points] for box in boxes]
    return [*rows, [False] * len(points)]


def _conjunctions(n):
    terms = product((0, 1, None), repeat=n)
    rows = [[all(t in (v, None) for v, t in zip(x, term, strict=True)) for x in _cube(n)] for term in terms]
    return [*rows, [False] * 2**n]


def _decision_lists(n):
    for order, values, labels in product(permutations(range(n)), _cube(n), _cube(n + 1)):
        steps = list(zip(order, values, labels, strict=False))
        yield [next((label for i, value, label in steps if x[i] == value), labels[-1]) for x in _cube(n)]


def _threshold_functions(n):
    for weights, least in product(product(range(-2, 3), repeat=n), range(-2 * n, 2 * n + 2)):
        yield [sum(w * v for w, v in zip(weights, x, strict=True)) >= least for x in _cube(n)]


def _monotone_functions(n):
    if not n:
        return [[0], [1]]
    halves = product(_monotone_functions(n - 1), repeat=2)
    return [low + high for low, high in halves if all(map(int.__le__, low, high))]


# Each function's labels on the points, which are in the order of `itertools.product`.
FAMILIES = {
    "thresholds": lambda N: [[x >= t for x in range(N)] for t in range(N + 1)],
    "intervals": lambda N: _boxes([N]),
    "singletons": lambda N: [[x == a for x in range(N)] for a in range(N)],
    "boxes": _boxes,
    "conjunctions": _conjunctions,
    "monotone_conjunctions": lambda n: [[all(x[i] for i in s) for x in _cube(n)] for s in _subsets(n, n)],
    "sparse_monotone_disjunctions": lambda n, k: [
        [any(x[i] for i in s) for x in _cube(n)] for s in _subsets(n, k)
    ],
    "parities": lambda n: [[sum(x[i] for i in s) % 2 for x in _cube(n)] for s in _subsets(n, n)],
    "all_functions": lambda n: _cube(2**n),
    "threshold_functions": _threshold_functions,
    "decision_lists": _decision_lists,
    "two_term_dnf": lambda n: [map(max, a, b) for a, b in product(_conjunctions(n), repeat=2)],
    "monotone_functions": _monotone_functions,
}


def _case(line):
    family, sizes, *figures = line.split()
    sizes, make = [int(size) for size in sizes.split(",")], FAMILIES[family]
    parameters = dict(zip(signature(make).parameters, [sizes] if family == "boxes" else sizes, strict=True))
    rows = sorted({"".join(f"{label:d}" for label in row) for row in make(**parameters)})
    return {"family": family, "parameters": parameters, "rows": rows} | _named(FIGURES, map(int, figures))


def _named(names, values):
    return dict(zip(names, values, strict=True))


def known_values():
    examples = {rows: {"rows": rows.split()} | _named(FIGURES, row) for rows, row in SUBOPTIMAL.items()}
    examples["enjoysport"] = ENJOYSPORT
    examples["k_lies"] = {
        "rows": [_named(["N", "k", "volume_bound", "binomial_weights"], row) for row in LIES]
    }
    examples["winnow_worst_case"] = {
        "rows": [_named(["n", "k", "halve_theta_n_nonstrict"], row) for row in WINNOW]
    }
    return {"classes": [_case(line) for line in CLASSES.strip().splitlines()], "examples": examples}
