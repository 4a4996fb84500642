"""Halving with lies and Weighted Majority against their references; every learner against an adversary."""

import copy
import pickle
import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mbformal as mb
from mbformal import classes, reference


def games(labels=2):
    """A table, and a stream with any labels at all."""
    label = st.integers(0, labels - 1)
    return st.integers(1, 5).flatmap(
        lambda n: st.tuples(
            st.lists(st.tuples(*[label] * n), min_size=1, max_size=12),
            st.lists(st.tuples(st.integers(0, n - 1), label), min_size=4, max_size=16),
        )
    )


def layers(learner):
    return {h.params["row"]: j for j, layer in enumerate(learner.layers) for h in layer}


class Row:
    def __init__(self, number, labels):
        self.number, self.labels = number, labels

    def __call__(self, x):
        return bool(self.labels[x])


@pytest.mark.parametrize(("engine", "examples"), [("bdd", 40), ("enumerate", 6)])
def test_halving_with_lies_follows_its_reference(engine, examples):
    @settings(max_examples=examples)
    @given(games(), st.integers(1, 3))
    def follows(game, k):
        rows, stream = game
        ours = mb.Halving(classes.from_table(rows, engine=engine), lies=k)
        theirs = reference.HalvingWithLies([Row(*pair) for pair in enumerate(rows)], k)
        assert ours.mistake_bound == theirs.mistake_bound
        for x, y in stream:
            assert ours.predict_one(x) == theirs.predict_one(x)
            after = copy.copy(theirs)
            after.learn_one(x, bool(y))
            if after.alive:
                ours.learn_one(x, y)
                theirs = after
            else:
                with pytest.raises(mb.Unrealizable) as caught:
                    ours.learn_one(x, y)
                errors = [[row[z["x"]] != label for z, label in caught.value.conflict] for row in rows]
                assert min(map(sum, errors)) > k
                assert all(min(sum(e) - e[i] for e in errors) <= k for i in range(len(errors[0])))
            assert layers(ours) == {h.number: e for h, e in zip(theirs.alive, theirs.errors, strict=True)}
            assert (ours.mistakes, ours.space.count()) == (theirs.mistakes, len(theirs.alive))

    follows()


@pytest.mark.parametrize(("engine", "examples"), [("bdd", 40), ("enumerate", 6)])
def test_weighted_majority_follows_its_reference(engine, examples):
    @settings(max_examples=examples)
    @given(games(), st.sampled_from([Fraction(1, 2), Fraction(1, 3), Fraction(9, 10)]))
    def follows(game, beta):
        rows, stream = game
        least = min(sum(row[x] != y for x, y in stream) for row in rows)
        ours = mb.WeightedMajority(classes.from_table(rows, engine=engine), beta=beta, errors=least)
        theirs = reference.WeightedMajority([Row(*pair) for pair in enumerate(rows)], beta)
        for x, y in stream:
            assert ours.predict_one(x) == theirs.predict_one(x)
            ours.learn_one(x, y)
            theirs.learn_one(x, bool(y))
            # A round on which every hypothesis errs or none does changes no ratio.
            weights = [beta**j for _, j in sorted(layers(ours).items())]
            assert [w / max(weights) for w in weights] == [w / max(theirs.weights) for w in theirs.weights]
        assert ours.mistakes == theirs.mistakes <= ours.mistake_bound

    follows()


def attacked(learner, space, xs, labels, lies, source):
    """Contradict the learner wherever some hypothesis would still have at most `lies` errors."""
    rows = {tuple(map(h, xs)): 0 for h in space}
    moves = list(product(range(len(xs)), labels))
    while True:
        source.shuffle(moves)
        for i, y in moves:
            left = {row: errors for row, before in rows.items() if (errors := before + (row[i] != y)) <= lies}
            # A few correct rounds are let through, since they too can lead an eager learner astray.
            if left and (learner.predict_one(xs[i]) != y or (left != rows and source.random() < 0.05)):
                learner.learn_one(xs[i], y)
                rows = left
                assert learner.mistakes <= learner.mistake_bound
                break
        else:
            return learner.mistakes


LEARNERS = [
    (mb.Halving, 0),
    (lambda space: mb.Halving(space, eager=True, tie=0), 0),
    (lambda space: mb.Con(space, seed=1), 0),
    (lambda space: mb.Con(space, seed=1, eager=True), 0),
    (mb.StandardOptimal, 0),
    (lambda space: mb.Halving(space, lies=1), 1),
    (lambda space: mb.Halving(space, lies=2, eager=True, tie=0), 2),
    (lambda space: mb.WeightedMajority(space, errors=2), 2),
    (lambda space: mb.WeightedMajority(space, beta=0.1, errors=0), 0),
]


@settings(max_examples=20)
@given(games() | games(3), st.integers(0, 2**32))
def test_no_adversary_passes_a_bound(game, seed):
    rows = game[0]
    space, labels = classes.from_table(rows), range(max(1, *map(max, rows)) + 1)
    for make, lies in LEARNERS:
        attacked(make(space), space, range(len(rows[0])), labels, lies, random.Random(seed))


def bisected(learner, rounds):
    """Ask in the middle of the thresholds that are left, and contradict the answer."""
    low, high = 0, 2**rounds - 1
    while low < high:
        x = (low + high) // 2
        y = not learner.predict_one(x)
        learner.learn_one(x, y)
        low, high = (low, x) if y else (x + 1, high)
    return low


def test_thresholds_are_driven_to_exactly_200_mistakes():
    learner = mb.Halving(classes.thresholds(2**200 - 1))
    assert learner.space.count() == 2**200
    t = bisected(learner, 200)
    assert learner.mistakes == learner.mistake_bound == 200
    assert [h.params["t"] for h in learner.space] == [t]


@pytest.mark.parametrize(
    "make", [lambda s: mb.Halving(s, lies=2), lambda s: mb.WeightedMajority(s, errors=2)]
)
def test_wrong_labels_on_a_space_too_large_to_list(make):
    space, source = classes.intervals(2**20), random.Random(0)
    learner, (low, high), lies = make(space), (300_000, 700_000), 2
    for round_ in range(85):
        x = source.choice((low, high)) + source.choice((-1, 1)) * source.getrandbits(17 - round_ // 5)
        y = low <= x <= high
        if lies and round_ > 20 and learner.predict_one(x) == y:
            y, lies = not y, lies - 1
        learner.learn_one(x, y)
    assert 10 < learner.mistakes <= learner.mistake_bound
    target = learner.layers[2]
    for x in (low - 1, low, high, high + 1):
        target = target.given(x, low <= x <= high)
    assert list(map(str, target)) == [f"{low} <= x <= {high}"]


def test_monks_3(shared):
    table = [line.split() for line in (shared / "data/uci/monks-3.train").read_text().splitlines()]
    stream = [(row[1:7], row[0] == "1") for row in table]
    features = {f"a{i + 1}": sorted({x[i] for x, _ in stream}) for i in range(6)}
    space = classes.dnf(features, terms=2, max_size=2)
    with pytest.raises(mb.Unrealizable, match="lies"):
        mb.run(mb.Halving(space), stream)
    learner = mb.Halving(space, lies=6)
    assert mb.run(learner, stream).mistakes <= learner.mistake_bound
    truth = learner.space
    for x in product(*features.values()):
        truth = truth.given(x, (x[4] == "3" and x[3] == "1") or (x[4] != "4" and x[1] != "3"))
    assert "(a4 = 1 and a5 = 3) or (a2 != 3 and a5 != 4)" in map(str, truth)


@pytest.mark.parametrize("make", [mb.WeightedMajority, mb.StandardOptimal])
def test_copies_go_on_alike_and_bad_rounds_change_nothing(make):
    learner = make(classes.intervals(9))
    learner.learn_one(2, True)
    for x, y in [(9, True), (3, -1)]:
        with pytest.raises(mb.InvalidInput):
            learner.learn_one(x, y)
    twins = [learner, copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))]
    traces = [mb.run(twin, [(x, 1 <= x <= 7) for x in range(9)]) for twin in twins]
    assert traces[0] == traces[1] == traces[2] and traces[0].mistakes
    with pytest.raises(mb.InvalidInput, match="empty"):
        make(classes.intervals(9).restrict(False))


def test_the_optimal_learner_names_a_minimal_conflict():
    learner = mb.StandardOptimal(classes.thresholds(9))
    mb.run(learner, [(0, False), (7, True), (4, True)])
    with pytest.raises(mb.Unrealizable) as caught:
        learner.learn_one(5, False)
    assert caught.value.conflict == [({"x": 4}, True), ({"x": 5}, False)]
    assert learner.space.count() == 4
