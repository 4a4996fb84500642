import itertools
import random

import pytest
import z3

import mbformal as mb

a, b, x = z3.Ints("a b x")
POINTS = list(itertools.product(range(-3, 5), repeat=2))
COSTS = {
    "default": (None, lambda a, b: (a != 0) + (b != 0)),
    "negative": (100 * a - 7 * b - 10**20, lambda a, b: 100 * a - 7 * b - 10**20),
    "product": (a * b + 50, lambda a, b: a * b + 50),
    "real": (z3.ToInt(z3.ToReal(a) / 2) - b, lambda a, b: a // 2 - b),
}


def lines(rule, **arguments):
    return mb.Space([a, b], inputs=[x], rule=rule, where=[a >= -3, a <= 4, b >= -3, b <= 4], **arguments)


@pytest.mark.sampled
@pytest.mark.parametrize("engine", ["auto", "enumerate"])
@pytest.mark.parametrize("name", COSTS)
def test_simplest_has_the_least_cost_by_brute_force(name, engine):
    term, cost = COSTS[name]
    space, alive = lines(a * x + b > 0, cost=term, engine=engine), POINTS
    for point, label in [(1, True), (-1, False), (0, True)]:
        found = tuple(mb.simplest(space).params.values())
        assert found in alive
        assert cost(*found) == min(cost(*each) for each in alive)
        space, alive = space.given(point, label), [(a, b) for a, b in alive if (a * point + b > 0) == label]


def test_simplest_by_area():
    w, h = z3.BitVecs("w h", 16)
    few = [z3.UGT(w, 300), z3.ULT(w, 310), z3.UGT(h, 500), z3.ULT(h, 510)]
    assert mb.simplest(mb.Space([w, h], where=few, cost=z3.BV2Int(w) * z3.BV2Int(h))).params == {
        "w": 301,
        "h": 501,
    }
    many = [a > 300, a < 2**16, b > 500, b < 2**16]
    assert mb.simplest(mb.Space([a, b], where=many, cost=a * b, timeout=60)).params == {"a": 301, "b": 501}


def test_simplest_in_a_class_too_large_to_list():
    space = mb.classes.conjunctions(200).given([1] * 200, True)
    for off in (7, 150):
        space = space.given([i != off for i in range(200)], False)
    assert mb.simplest(space).literals == {"x7": True, "x150": True}


@pytest.mark.parametrize(("lies", "engine"), [(0, "bdd"), (0, "enumerate"), (1, "bdd"), (2, "bdd")])
@pytest.mark.parametrize("several", [False, True])
def test_why_forces_the_label_and_has_nothing_to_spare(several, lies, engine):
    def answer(a, b, x):
        return max(-1, min(1, a * x + b)) if several else a * x + b > 0

    def labels(examples, point):
        alive = [(a, b) for a, b in POINTS if a != b]
        return {answer(*h, point) for h in alive if sum(answer(*h, e["x"]) != y for e, y in examples) <= lies}

    value = a * x + b
    rule = z3.If(value > 0, 1, z3.If(value < 0, -1, 0)) if several else value > 0
    inquiry = mb.Inquiry(lines(rule, engine=engine).restrict(a != b), lies=lies)
    told = [
        ({"x": point}, answer(2, -2, point))
        for point in random.Random(1).sample([-4, -2, -1, 3, 4, 6] * 2, 12)
    ]
    for example in told:
        inquiry.tell(*example)
    reasons = {point: mb.why(inquiry.space, point) for point in (-5, 0, 1, 5)}
    assert None in reasons.values()
    assert any(reasons.values())
    for point, reason in reasons.items():
        if len(labels(told, point)) > 1:
            assert reason is None
            continue
        assert all(example in told for example in reason)
        assert labels(reason, point) == labels(told, point)
        assert all(len(labels(reason[:i] + reason[i + 1 :], point)) > 1 for i in range(len(reason)))


def test_a_label_that_the_class_forces_needs_no_example():
    assert mb.why(lines(a * x > 0).given(1, True), 0) == []


def test_bad_input():
    empty = lines(a > x).restrict(False)
    for call in (mb.simplest, lambda space: mb.why(space, 0)):
        with pytest.raises(mb.InvalidInput, match="empty"):
            call(empty)
        with pytest.raises(mb.InvalidInput, match=r"learner\.space"):
            call(mb.Halving(lines(a > x)))
