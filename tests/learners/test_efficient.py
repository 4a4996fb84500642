"""Perceptron, Winnow and Elimination against the textbook's dense versions, and against adversaries."""

import pickle
import random
from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mbformal as mb
from mbformal import classes

N = 4
CUBE = list(product((0, 1), repeat=N))
bit_streams = st.lists(st.tuples(st.sampled_from(CUBE), st.booleans()), max_size=40)


def forms(x):
    """One instance as a vector, a sparse mapping and a mapping by name."""
    return x, {i: v for i, v in enumerate(x) if v}, {f"x{i}": v for i, v in enumerate(x)}


@given(st.lists(st.tuples(st.tuples(*[st.integers(-20, 20)] * 3), st.booleans()), max_size=30), st.booleans())
def test_perceptron_is_the_textbooks_in_exact_decimals(stream, bias):
    learners, w, mistakes = [mb.Perceptron(bias=bias) for _ in range(3)], [0] * 4, 0
    for tenths, y in stream:
        v = [*tenths, 10 * bias]
        expected = sum(a * b for a, b in zip(w, v, strict=True)) >= 0
        if expected != y:
            w, mistakes = [a + (b if y else -b) for a, b in zip(w, v, strict=True)], mistakes + 1
        for learner, x in zip(learners, forms([t / 10 for t in tenths]), strict=True):
            assert learner.predict_one(x) is expected
            learner.learn_one(x, y)
            assert learner.mistakes == mistakes


@given(bit_streams)
def test_winnow_is_the_textbooks(stream):
    learners, w, mistakes = [mb.Winnow(N) for _ in range(3)], [Fraction(1)] * N, 0
    for bits, y in stream:
        expected = sum(a * b for a, b in zip(w, bits, strict=True)) >= N
        if expected != y:
            w, mistakes = (
                [a * Fraction(2) ** (b if y else -b) for a, b in zip(w, bits, strict=True)],
                mistakes + 1,
            )
        for learner, x in zip(learners, forms(bits), strict=True):
            assert learner.predict_one(x) is expected
            learner.learn_one(x, y)
            assert learner.mistakes == mistakes


FEATURES = {"a": bool, "b": bool, "colour": ["red", "green", "blue"], "n": [1, 2]}
POINTS = list(product((False, True), (False, True), FEATURES["colour"], FEATURES["n"]))


def conjunction_fits(examples):
    """Whether some conjunction, always-false included, fits."""
    positives = [x for x, y in examples if y]
    fixed = [i for i in range(4) if len({x[i] for x in positives}) == 1]
    return not positives or not any(all(x[i] == positives[0][i] for i in fixed) for x, y in examples if not y)


@given(st.lists(st.tuples(st.sampled_from(POINTS), st.sampled_from([True, True, False])), max_size=12))
def test_elimination_is_the_textbooks_and_gives_minimal_conflicts(stream):
    learner, literals = mb.Elimination(FEATURES), {(i, v) for x in POINTS for i, v in enumerate(x)}
    for x, y in stream:
        expected = literals <= set(enumerate(x))
        assert learner.predict_one(x) is learner.predict_one(dict(zip(FEATURES, x, strict=True))) is expected
        if expected and not y:
            with pytest.raises(mb.Unrealizable) as caught:
                learner.learn_one(x, y)
            conflict = [(tuple(z[name] for name in FEATURES), label) for z, label in caught.value.conflict]
            assert set(conflict) <= set(stream) and not conjunction_fits(conflict)
            assert all(conjunction_fits(conflict[:i] + conflict[i + 1 :]) for i in range(len(conflict)))
        else:
            learner.learn_one(x, y)
            literals &= set(enumerate(x)) if y else literals
    assert learner.mistakes <= learner.mistake_bound == 5


def hunted(learner, examples, seed):
    """Show the learner an example that it gets wrong, for as long as there is one."""
    source = random.Random(seed)
    while wrong := [(x, y) for x, y in examples if learner.predict_one(x) != y]:
        learner.learn_one(*source.choice(wrong))
        assert learner.mistakes <= learner.mistake_bound


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sets(st.integers(0, 5)), st.booleans())
def test_no_adversary_passes_the_bounds(seed, relevant, bias):
    cube = list(product((0, 1), repeat=6))
    hunted(mb.Winnow(6, relevant=len(relevant)), [(x, any(x[i] for i in relevant)) for x in cube], seed)
    hunted(mb.Elimination(6), [(x, all(x[i] == i % 2 for i in relevant)) for x in cube], seed)
    # (2, 2, 1)/3 with a bias, and (3, 4)/5 without, are unit vectors.
    grid = [x for x in product(range(-4, 5), repeat=2) if x[0] ** 2 + x[1] ** 2 <= 16]
    scores = {
        x: Fraction(2 * x[0] + 2 * x[1] + 1, 3) if bias else Fraction(3 * x[0] + 4 * x[1], 5) for x in grid
    }
    examples = [(x, score > 0) for x, score in scores.items() if abs(score) >= 1]
    hunted(mb.Perceptron(bias=bias, radius=4, margin=1), examples, seed)


def test_the_perceptrons_bound_is_attained():
    learner = mb.Perceptron(bias=False, radius=1, margin=1 / 7**0.5)
    assert mb.run(learner, [({i: 1}, False) for i in range(7)]).mistakes == learner.mistake_bound == 7
    assert mb.Perceptron(radius=2, margin=1).mistake_bound == 5
    assert mb.Perceptron(radius=2).mistake_bound is mb.Winnow(3).mistake_bound is None


def test_a_trillion_features_cost_nothing():
    n = 10**12
    winnow, elimination = mb.Winnow(n, relevant=1), mb.Elimination(n)
    stream = [({n - 1, i}, True) for i in range(60)]
    assert (mb.run(winnow, stream).mistakes, mb.run(elimination, stream).mistakes) == (40, 60)
    assert winnow.predict_one({f"x{n - 1}": True}) and elimination.predict_one({f"x{n - 1}": True, 5: 1})
    with pytest.raises(mb.Unrealizable) as caught:
        elimination.learn_one({n - 1}, False)
    assert caught.value.conflict[-1] == ({f"x{n - 1}": True}, False)


def test_winnow_on_categories():
    examples = [(x, x[2] == "blue" or x[0]) for x in POINTS]
    hunted(mb.Winnow(FEATURES, relevant=2), examples, 0)
    assert mb.Winnow(FEATURES, relevant=2).mistake_bound == mb.bounds.winnow(7, 2)


@pytest.mark.parametrize("make", [mb.Perceptron, lambda: mb.Winnow(3), lambda: mb.Elimination(3)])
def test_numpy_pandas_and_pickle(make):
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    stream = [(x, bool(x[0])) for x in product((0, 1), repeat=3)] * 3
    expected = [step.index for step in mb.run(make(), stream).steps]
    for form in (np.array, np.float32, np.bool_, pd.Series, lambda x: pd.Series(x, ["x0", "x1", "x2"], bool)):
        learner = pickle.loads(pickle.dumps(make()))
        assert [
            step.index for step in mb.run(learner, [(form(x), np.bool_(y)) for x, y in stream]).steps
        ] == expected
    with pytest.raises(mb.InvalidInput):
        make().predict_one([pd.NA, 0, 0])


@pytest.mark.parametrize("make", [mb.Perceptron, lambda: mb.Winnow(2), lambda: mb.Elimination(2)])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ((1, 1), -1),
        ((1, 1), "yes"),
        ((1, 1), None),
        ((1, "1"), True),
        ((1, None), False),
        ((1, float("nan")), False),
        ((1, Decimal("sNaN")), False),
        ({(0, 1): 1}, False),
        ("11", True),
        (None, True),
    ],
)
def test_bad_input_changes_nothing(make, x, y):
    learner = make()
    before = pickle.dumps(learner)
    with pytest.raises(mb.InvalidInput):
        learner.learn_one(x, y)
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mb.Winnow(2).predict_one((1, 2)), "'x1' is 2"),
        (lambda: mb.Winnow(2).predict_one((1, 0, 0)), "3 values"),
        (lambda: mb.Winnow(2).predict_one({2: 1}), "key 2"),
        (lambda: mb.Winnow(2, relevant=3), "relevant=3"),
        (lambda: mb.Winnow(0), "features=0"),
        (lambda: mb.Elimination(FEATURES).predict_one({"colour": "red"}), "feature 'n'"),
        (lambda: mb.Elimination(FEATURES).predict_one({"colour": "pink", "n": 1}), "'colour'.*'pink'"),
        (lambda: mb.Elimination({"kg": classes.Cuts([1])}), "'kg'"),
        (lambda: mb.Perceptron(margin=0), "margin=0"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(mb.InvalidInput, match=message):
        call()
