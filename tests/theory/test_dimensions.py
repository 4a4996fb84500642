from collections import Counter
from functools import cache
from itertools import combinations, product

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import mbformal as mb
from mbformal import classes


def tables(labels):
    return st.integers(1, 5).flatmap(
        lambda n: st.lists(st.tuples(*[st.integers(0, labels - 1)] * n), min_size=1, max_size=20)
    )


@cache
def littlestone(rows):
    best = 0
    for x in range(len(min(rows))):
        sides = [frozenset(row for row in rows if row[x] == y) for y in {row[x] for row in rows}]
        best = max([best, *(1 + min(littlestone(a), littlestone(b)) for a, b in combinations(sides, 2))])
    return best


@settings(max_examples=60)
@given(tables(2))
def test_both_dimensions_by_their_definitions(rows):
    space, points = classes.from_table(rows), range(len(rows[0]))
    sets = [xs for size in range(6) for xs in combinations(points, size)]
    shattered = [xs for xs in sets if len({tuple(row[x] for x in xs) for row in rows}) == 2 ** len(xs)]
    assert mb.vc_dimension(space) == max(map(len, shattered))
    assert mb.littlestone_dimension(space) == littlestone(frozenset(rows))


@settings(max_examples=40)
@given(tables(4))
def test_several_labels(rows):
    space = classes.from_table(rows)
    assert mb.littlestone_dimension(space) == littlestone(frozenset(rows))
    assert mb.worst_case(mb.StandardOptimal(space)).mistakes == littlestone(frozenset(rows))
    assert sorted(tuple(map(h, range(len(rows[0])))) for h in space.distinct()) == sorted(set(rows))


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("make", "littlestone", "vc"),
    [
        (lambda: classes.intervals(64), 10, 2),
        (lambda: classes.conjunctions(6), 7, 6),
        (lambda: classes.boxes((8, 8)), 9, 4),
        (lambda: classes.thresholds(255), 8, 1),
        (lambda: classes.parities(6), 6, 6),
    ],
)
def test_larger_classes(make, littlestone, vc):
    space = make()
    assert (mb.littlestone_dimension(space), mb.vc_dimension(space)) == (littlestone, vc)


@pytest.mark.sampled
@pytest.mark.parametrize(("n", "weight", "count"), [(1, 1, 4), (2, 1, 14), (3, 2, 104), (4, 3, 1882)])
def test_halfspaces_give_the_published_numbers_of_threshold_functions(n, weight, count):
    assert classes.halfspaces(n, weight).distinct().count() == count  # OEIS A000609


@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
def test_distinct_changes_the_vote(engine):
    a, b, x = z3.Ints("a b x")
    where, rule = [a >= 0, a <= 2, b >= 0, b <= 2], z3.And(a <= x, x <= b)
    space = mb.Space([a, b], inputs=[x], rule=rule, where=where, domain=z3.And(x >= 0, x <= 2), engine=engine)
    assert (space.votes(1), space.distinct().votes(1)) == ({False: 5, True: 4}, {False: 3, True: 4})
    assert space.restrict(domain=x == 1).distinct().count() == 2
    assert space.given(0, True).given(0, False).distinct().count() == 0
    assert space.restrict(domain=x > 5).distinct().count() == 1


def test_distinct_takes_a_rule_that_only_the_solver_can_evaluate():
    t, x, k = z3.Ints("t x k")
    rule = z3.Exists([k], x + t == 2 * k)
    space = mb.Space([t], inputs=[x], rule=rule, where=[t >= 0, t < 6], domain=z3.And(x >= -2, x < 2))
    assert sorted(h.params["t"] % 2 for h in space.distinct()) == [0, 1]


def test_distinct_on_more_hypotheses_than_can_be_listed_keeps_the_simplest():
    lists = classes.decision_lists(["a", "b"], 9)
    assert lists.count() == 2**28
    tests = Counter(str(h).count("if ") for h in lists.distinct())
    assert tests == {0: 2, 1: 4, 2: 8}  # every function of two features but xor and its negation


def test_a_few_instances_of_a_wide_input():
    t, x = z3.BitVecs("t x", 64)
    space = mb.Space([t], inputs=[x], rule=z3.ULE(t, x), domain=z3.Or([x == 10**i for i in range(7)]))
    assert (space.distinct().count(), mb.littlestone_dimension(space)) == (8, 3)


@pytest.mark.parametrize("dimension", [mb.littlestone_dimension, mb.vc_dimension])
def test_limits_give_the_bounds_found(dimension):
    for space, timeout, upper in [
        (classes.thresholds(2**200 - 1), None, 200),
        (classes.conjunctions(16), 9, 25),
    ]:
        with pytest.raises(mb.LimitExceeded, match=f"at least 0 and at most {upper}") as caught:
            dimension(space, timeout=timeout)
        assert (caught.value.lower, caught.value.upper) == (0, upper)


def test_a_search_cut_short_has_true_bounds(monkeypatch):
    calls = iter(range(40))

    def check():
        if next(calls, None) is None:
            raise mb.LimitExceeded("out of time")

    monkeypatch.setattr("mbformal.theory.dimensions.check", check)
    with pytest.raises(mb.LimitExceeded, match="out of time") as caught:
        mb.littlestone_dimension(classes.intervals(64))
    assert 2 < caught.value.lower < 10 <= caught.value.upper


def test_what_cannot_be_listed_is_refused():
    t, x = z3.BitVec("t", 2), z3.Int("x")
    cases = {
        "'x'": mb.Space([t], inputs=[x], rule=x > z3.BV2Int(t)),
        "'kg' is a Real": classes.conjunctions({"kg": classes.Cuts([1])}),
        "no rule": mb.Space([t]),
        "empty": classes.thresholds(3).restrict(False),
        "must be a Space": [],
    }
    for (message, space), dimension in product(cases.items(), [mb.littlestone_dimension, mb.vc_dimension]):
        with pytest.raises(mb.InvalidInput, match=message):
            dimension(space)
    with pytest.raises(mb.InvalidInput, match="two labels"):
        mb.vc_dimension(classes.from_table(["012"]))
