"""What users give the named classes, and what they get back."""

import copy
import csv
import json
import pickle
from decimal import Decimal
from fractions import Fraction

import pytest

import mbformal as mb
from mbformal import classes
from mbformal.classes import Cuts
from mbformal.classes.description import from_data, to_data


def only(space, xs, rule):
    for x in xs:
        space = space.given(x, rule(*x))
    (h,) = space
    return h


def test_literals_come_back_as_they_were_given():
    features = {"legs": [0, 4], "pet": [True, "maybe"], "only": ["one"], "wet": bool, "kg": Cuts([0.1, 2, 9])}
    xs = [(a, b, "one", c, d) for a in (0, 4) for b in (True, "maybe") for c in (0, 1) for d in (0, 1, 5, 10)]

    def rule(legs, pet, only, wet, kg):
        return legs == 4 and pet is True and not wet and 0.1 < kg <= 9

    h = only(classes.conjunctions(features), xs, rule)
    assert repr(h.literals) == "{'legs': 4, 'pet': True, 'wet': False, 'kg': (0.1, 9)}"
    assert str(h) == "legs = 4 and pet = True and not wet and kg > 0.1 and kg <= 9"
    h = only(classes.disjunctions(features), xs, lambda *x: not rule(*x))
    assert repr(h.literals) == "{'legs': 4, 'pet': True, 'wet': True, 'kg': (0.1, 9)}"
    assert str(h) == "legs != 4 or pet != True or wet or kg <= 0.1 or kg > 9"


def test_the_constants_have_no_literals():
    assert {str(h): h.literals for h in classes.conjunctions({"only": ["one"]})} == {
        "true": {},
        "false": None,
    }
    assert {str(h): h.literals for h in classes.disjunctions(2, 0)} == {"false": {}, "true": None}


@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
def test_feature_names_are_only_text(engine):
    names = ["h.0.1", "h_.never", "never", "a b", "|", "größe", "", "x\ny"]
    space = classes.conjunctions(names, 1, engine=engine)
    assert space.count() == 18
    assert {name for h in space for name in h.literals or ()} == set(names)
    assert {"größe", "not a b", "''", "not 'x\\ny'"} <= set(map(str, space))


def test_cuts_are_exact():
    space = classes.conjunctions({"price": Cuts([19.99, Decimal("19.990"), Fraction(1, 3)])})
    assert space.count() == 7
    assert space.given(19.99, True).given(Decimal("19.9900000000000000001"), True).count() == 2
    assert "price <= 1/3" in map(str, space)


def test_numpy_and_pandas():
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    space = classes.conjunctions({"n": np.arange(3), "s": np.array(["a", "b"]), "t": Cuts(np.float32([0.1]))})
    assert {repr(h.literals) for h in space} >= {"{'n': 2, 's': 'b', 't': (None, 0.1)}"}
    for rows in (np.eye(3, dtype=int), np.eye(3, dtype=bool), pd.DataFrame(np.eye(3, dtype=int))):
        assert classes.from_table(rows).votes(0) == {False: 2, True: 1}


def test_a_categorical_class_can_be_built_twice_and_refuses_an_unseen_category():
    for colours in (["red", "blue"], ["red", "blue"], ["blue", "red", "pink"]):
        space = classes.conjunctions({"colour": colours})
        assert space.votes("red") == {False: len(colours), True: 2}
        with pytest.raises(mb.InvalidInput, match=r"colour.*green"):
            space.votes("green")


@pytest.mark.parametrize("x", [-1, 8, 2.5])
def test_a_point_off_the_line_is_refused(x):
    for space in (classes.thresholds(8), classes.intervals(8), classes.from_table(["01010101"])):
        with pytest.raises(mb.InvalidInput):
            space.votes(x)


@pytest.mark.parametrize("engine", ["bdd", "enumerate"])
def test_a_target_outside_the_class(engine):
    learner = mb.Halving(classes.conjunctions(2, engine=engine), eager=True)
    stream = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1)]
    with pytest.raises(mb.Unrealizable) as caught:
        mb.run(learner, stream)
    assert sorted((tuple(x.values()), y) for x, y in caught.value.conflict) == stream


def test_a_prediction_before_any_learning():
    assert classes.intervals(10).votes(4) == {False: 25 + 1, True: 30}


def test_enjoysport(known):
    case = known["examples"]["enjoysport"]
    names = ["sky", "air", "humidity", "wind", "water", "forecast"]
    space = classes.conjunctions(dict(zip(names, case["attributes"], strict=True)))
    learner, counts = mb.Halving(space, eager=True), [space.count()]
    for x, y in case["examples"]:
        learner = pickle.loads(pickle.dumps(learner))
        learner.learn_one(x.split(), y)
        counts.append(learner.space.count())
    assert counts == [case["functions"], *case["functions_after_each"]]
    survivors = [" ".join(h.literals.get(name, "?") for name in names) for h in learner.space]
    assert sorted(survivors) == sorted(case["survivors"])


def test_lists_of_seven_on_the_mushroom_table(shared):
    with open(shared / "data/uci/agaricus-lepiota.data") as file:
        columns = list(zip(*csv.reader(file), strict=True))[1:]
    space = classes.decision_lists({f"c{i}": set(column) for i, column in enumerate(columns)}, 7)
    assert space.count() == (117 * 2 * 2) ** 7 * 2
    assert mb.Halving(space).mistake_bound == 63


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: classes.thresholds(0), "n=0"),
        (lambda: classes.intervals(2.0), "n=2.0"),
        (lambda: classes.boxes(3), "shape=3"),
        (lambda: classes.boxes((3, 0)), r"shape\[1\]=0"),
        (lambda: classes.conjunctions("abc"), "features='abc'"),
        (lambda: classes.conjunctions({}), "features is empty"),
        (lambda: classes.conjunctions(["a", "a"]), "'a' twice"),
        (lambda: classes.conjunctions(["a\0b"]), "NUL"),
        (lambda: classes.conjunctions([1, 2]), "name 1"),
        (lambda: classes.conjunctions({"a": int}), "feature 'a'"),
        (lambda: classes.conjunctions({"a": []}), "feature 'a' is empty"),
        (lambda: classes.conjunctions({"a": [1, "1"]}), "'1' twice"),
        (lambda: classes.conjunctions({"a": [None]}), "None"),
        (lambda: classes.conjunctions({"a": [1, 2]}, monotone=True), "'a'"),
        (lambda: classes.conjunctions(2, monotone="no"), "monotone='no'"),
        (lambda: classes.conjunctions(2, -1), "max_size=-1"),
        (lambda: classes.conjunctions(2, engine="fast"), "fast"),
        (lambda: classes.conjunctions(2, where=True), "where="),
        (lambda: classes.dnf(2, 0), "terms=0"),
        (lambda: classes.k_cnf(2, 0), "k=0"),
        (lambda: classes.halfspaces(2, 0), "max_weight=0"),
        (lambda: classes.decision_lists(2, 1, labels=[1, 2]), "labels has 1"),
        (lambda: classes.decision_trees(2, 1, labels=["a", "a"]), "'a' twice"),
        (lambda: classes.from_table([]), "rows is empty"),
        (lambda: classes.from_table(["01", "0"]), "row 1 has 1"),
        (lambda: classes.from_table([[0, 1], [0, "a"]]), "row 1 mixes"),
        (lambda: classes.from_table([0, 1]), "row 0"),
        (lambda: Cuts([float("nan")]), "nan"),
        (lambda: Cuts(["3"]), "'3'"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(mb.InvalidInput, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: classes.conjunctions(10**12),
        lambda: classes.dnf(1000, 1000),
        lambda: classes.k_cnf(1000, 5),
        lambda: classes.decision_trees(3, 10**9),
        lambda: classes.decision_lists(3, 10**9),
    ],
)
def test_a_class_too_large_to_build_is_refused(call):
    with pytest.raises(mb.LimitExceeded, match="100,000"):
        call()


def test_descriptions_survive_json_and_refuse_altered_data():
    features = {"a": bool, "c": [1, "b", False], "t": Cuts([Fraction(1, 3), 2])}
    for space in (classes.dnf(features, 2), classes.thresholds(2**70), classes.from_table(["01"])):
        data = json.loads(json.dumps(to_data(space._core.spec.description)))
        assert repr(from_data(data)) == repr(space._core.spec.description)
        for key in data:
            for junk in (None, 3, "x", [[]], [3], [["a", "cuts", [["0x1", "0x0"]]]], {"a": 1}):
                with pytest.raises(mb.InvalidInput):
                    from_data(copy.deepcopy(data) | {key: junk})
