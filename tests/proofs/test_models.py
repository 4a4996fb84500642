"""The shipped learners take the very steps that the proofs of a model are about."""

import itertools
import random
from fractions import Fraction
from functools import cache
from math import comb

import pytest
import sympy
from mbformal.proofs import elimination, longest_survivor, standard_optimal, winnow

import mbformal as mb

SEEDS = range(12)


def table(draw, rows, points):
    return draw.sample(list(itertools.product([False, True], repeat=points)), rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_winnow(seed):
    draw, n = random.Random(seed), 1 + seed
    learner, w, mistakes = mb.Winnow(n), [1] * n, 0
    for _ in range(60):
        x, y = [draw.random() < 0.4 for _ in range(n)], draw.random() < 0.5
        guess = winnow.predict(sum(itertools.compress(w, x)), n)
        assert learner.predict_one(x) == guess
        learner.learn_one(x, y)
        if guess != y:
            w, mistakes = [winnow.update(a, y) if on else a for a, on in zip(w, x, strict=True)], mistakes + 1
    assert learner.mistakes == mistakes > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_elimination(seed):
    draw = random.Random(seed)
    features = {"a": bool, "b": bool, "c": bool, "d": bool} | ({"e": ["r", "g", "b"]} if seed % 2 else {})
    values = {name: [False, True] if kind is bool else kind for name, kind in features.items()}
    literals = [lambda x, name=name, v=v: x[name] == v for name in values for v in values[name]]
    learner, target, mistakes = mb.Elimination(features), draw.choice(literals), 0
    for _ in range(60):
        x = {name: draw.choice(options) for name, options in values.items()}
        guess = elimination.predict(literals, x)
        assert learner.predict_one(x) == guess
        learner.learn_one(x, target(x))
        if guess != target(x):
            literals, mistakes = elimination.update(literals, x), mistakes + 1
    assert 0 < learner.mistakes == mistakes <= learner.mistake_bound == len(features) + 1


def split(rows, x, y):
    return tuple(row for row in rows if row[x] == y)


@cache
def dimension(rows):
    sides = [(split(rows, x, True), split(rows, x, False)) for x in range(len(rows[0]))] if rows else []
    return max((1 + min(map(dimension, pair)) for pair in sides if all(pair)), default=0 if rows else -1)


@pytest.mark.parametrize("seed", SEEDS)
def test_standard_optimal(seed):
    draw = random.Random(seed)
    rows = tuple(table(draw, 4 + seed, 5))
    learner, mistakes = mb.StandardOptimal(mb.classes.from_table(rows)), 0
    assert learner.mistake_bound == dimension(rows)
    for _ in range(15):
        x = draw.randrange(5)
        yes, no = dimension(split(rows, x, True)), dimension(split(rows, x, False))
        assert dimension(rows) >= max(1 + min(yes, no), yes, no)
        guess = standard_optimal.predict(yes, no)
        assert learner.predict_one(x) == guess
        y = not guess if split(rows, x, not guess) and draw.random() < 0.6 else guess
        learner.learn_one(x, y)
        rows, mistakes = split(rows, x, y), mistakes + (guess != y)
        assert (learner.mistakes, learner.space.count()) == (mistakes, len(rows))


def at_most(r, s):
    return sum(comb(r, j) for j in range(s + 1))


@pytest.mark.parametrize("seed", SEEDS)
def test_halving_with_lies_and_its_reference(seed):
    draw, k = random.Random(seed), 1 + seed % 3
    rows = table(draw, 5 + seed, 6)
    learner = mb.Halving(mb.classes.from_table(rows), lies=k)
    explicit = mb.reference.HalvingWithLies([row.__getitem__ for row in rows], k)
    spare, left = dict.fromkeys(rows, k), learner.mistake_bound
    assert len(rows) * at_most(left + 1, k) < 2 ** (left + 1)
    for _ in range(30):
        x = draw.randrange(6)
        yes, no = (sum(comb(left, s) for row, s in spare.items() if row[x] == y) for y in (True, False))
        guess = yes >= no
        assert learner.predict_one(x) == explicit.predict_one(x) == guess
        after = {row: s - (row[x] == guess) for row, s in spare.items() if s or row[x] != guess}
        y = not guess if after and draw.random() < 0.7 else guess
        learner.learn_one(x, y)
        explicit.learn_one(x, y)
        if y != guess:
            spare, left = after, left - 1
        assert [layer.count() for layer in learner.layers] == [
            list(spare.values()).count(k - errors) for errors in range(k + 1)
        ]
    assert learner.mistakes == explicit.mistakes == learner.mistake_bound - left > 0


@pytest.mark.parametrize(
    ("n", "epsilon", "delta"), [(1, "1/2", "1/2"), (4, "1/10", "1/100"), (9, "1/50", "1/3")]
)
def test_longest_survivor(n, epsilon, delta):
    epsilon, delta = Fraction(epsilon), Fraction(delta)
    learner, negative, positive = mb.Elimination(n), ([0] * n, False), ([1] * n, True)
    stream = itertools.chain([negative, positive], itertools.repeat(negative))
    clean = mb.longest_survivor(learner, stream, epsilon=epsilon, delta=delta).rounds - 2
    chance = 1
    for _ in range(clean):
        chance = longest_survivor.survives(chance, 1 - epsilon)
    assert longest_survivor.risk(learner.mistake_bound, chance) <= delta
    derived, _ = longest_survivor.CLOSED_FORM.derive()
    numbers = {"M": learner.mistake_bound, "epsilon": epsilon, "delta": delta}
    assert clean == sympy.ceiling(derived.subs({s: numbers[s.name] for s in derived.free_symbols}))


@pytest.mark.parametrize("seed", SEEDS)
def test_weighted_majority_follows_the_reference_that_is_proved(seed):
    draw, beta = random.Random(seed), Fraction(1 + seed % 3, 4)
    rows = table(draw, 3 + seed, 5)
    learner = mb.WeightedMajority(mb.classes.from_table(rows), beta=beta)
    explicit = mb.reference.WeightedMajority([row.__getitem__ for row in rows], beta)
    for _ in range(20):
        x, y = draw.randrange(5), draw.random() < 0.5
        assert learner.predict_one(x) == explicit.predict_one(x)
        learner.learn_one(x, y)
        explicit.learn_one(x, y)
    assert learner.mistakes == explicit.mistakes > 0
