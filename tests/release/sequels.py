"""How each saved file of the first release goes on, through public calls only, as plain data."""

import contextlib
import io
import json
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import mbformal as mb
from mbformal.cli import main

SAVED = Path(__file__).parent / "saved"

FEATURES = {"sky": ["sun", "rain", "snow"], "wet": bool, "heat": mb.classes.Cuts([5, 20.5])}
SWITCHES = {"sky": ["sun", "rain", "snow"], "wet": bool, "größe": bool}
DAYS = [(sky, wet, heat) for heat in (9, 30, 1) for wet in (0, 1) for sky in ("rain", "sun", "snow")]
WEATHER = [(x, x[0] == "sun" and x[2] > 5) for x in DAYS]
FLAGS = [((sky, wet, heat > 5), sky == "sun" and heat > 5) for sky, wet, heat in DAYS]
NUMBERS = [(x, x >= 3) for x in (1, 4, 2, 5, 3, 0)]

# File name: how the release made the object, and its stream. It was saved after the first two examples.
LEARNERS = {
    "halving": (lambda: mb.Halving(mb.classes.conjunctions(FEATURES), tie=False), WEATHER),
    "halving-eager": (lambda: mb.Halving(mb.classes.disjunctions(FEATURES), eager=True, lies=6), WEATHER),
    "halving-lies": (lambda: mb.Halving(mb.classes.conjunctions(FEATURES), lies=1), WEATHER),
    "con": (lambda: mb.Con(mb.classes.conjunctions(FEATURES), seed=1, eager=True), WEATHER),
    "standard-optimal": (lambda: mb.StandardOptimal(mb.classes.intervals(6)), NUMBERS),
    "weighted-majority": (
        lambda: mb.WeightedMajority(mb.classes.conjunctions(FEATURES), beta=Fraction(1, 3), errors=1),
        WEATHER,
    ),
    "perceptron": (lambda: mb.Perceptron(radius=6, margin=0.1), [({"x": x / 2}, y) for x, y in NUMBERS] * 3),
    "winnow": (lambda: mb.Winnow(SWITCHES, relevant=2), FLAGS),
    "elimination": (lambda: mb.Elimination(SWITCHES), FLAGS),
}
# The arguments of each named class, and its stream.
CLASSES = {
    "thresholds": ((6,), NUMBERS),
    "intervals": ((6,), NUMBERS),
    "boxes": (((2, 3),), [((0, 1), True), ((1, 2), True), ((1, 0), False)]),
    "conjunctions": ((FEATURES,), WEATHER),
    "disjunctions": ((FEATURES,), [(x, not y) for x, y in WEATHER]),
    "parities": ((3,), [((1, 0, 1), True), ((0, 1, 1), False), ((0, 0, 1), True)]),
    "dnf": ((FEATURES, 2, 2), WEATHER),
    "k_cnf": ((SWITCHES, 1), FLAGS),
    "decision_lists": ((FEATURES, 1), [(x, x[2] > 5) for x in DAYS]),
    "decision_trees": ((FEATURES, 2), WEATHER),
    "halfspaces": ((2, 1), [((0, 1), True), ((0, 0), False), ((1, 0), True)]),
    "from_table": ((["012", "011", "210"],), [(0, 0), (1, 1), (2, 2)]),
}

TABLES = {
    "monday.csv": "sky;price;wet;do\nsun;$5;no;play\nrain;$5;no;stay\nsnow;;yes;stay\nsun;$9.50;yes;stay\n"
    "rain;$7;yes;stay\n",
    "tuesday.csv": "do,wet,sky,price\nplay,yes,Sun,$7\nstay,no,snow,$5\nplay,no,sun,$7\nstay,no,sun,$9.50\n"
    "play,yes,sun,$5\nstay,no,rain,$7\n",
    "low.csv": "x,y\n9,true\n6,false\n8,true\n",
    "high.csv": "x,y\n2,false\n7,false\n8,true\n",
    "rule.smt2": "(declare-const t (_ BitVec 4))\n(define-fun rule ((x (_ BitVec 4))) Bool (bvuge x t))\n",
}
# How `mbformal learn` began each run, and the table that it goes on with.
RUNS = {
    "learn": (
        "monday.csv --label do --positive play --numeric price --class conjunctions --eager",
        "tuesday.csv --label do",
    ),
    "learn-labels": (
        "monday.csv --label sky --ignore price --class decision_lists:length=1 --lies 5",
        "tuesday.csv --label sky --ignore price",
    ),
    "learn-lies": ("low.csv --label y --class thresholds:n=10 --lies 1", "high.csv --label y"),
    "learn-space": ("low.csv --label y --space rule.smt2 --eager", "high.csv --label y"),
}

# It fails on b and not e, notes each configuration, and breaks down once it has run as often as it is told.
TEST = """
import json, sys
options = json.load(open(sys.argv[1]))
with open("runs.log", "a+") as log:
    log.seek(0)
    if len(log.readlines()) == int(sys.argv[2]):
        sys.exit(127)
    print("".join(name for name in sorted(options) if options[name]), file=log)
sys.exit(options["b"] and not options["e"])
"""


def command(*words):
    """The status and standard output of a command."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        return main([str(word) for word in words]), out.getvalue()


def write_tables():
    for name, text in TABLES.items():
        Path(name).write_text(text, "utf-8")


def diagnose(most_runs, *more):
    """Diagnose in the present folder: the status, the output, and the options that were on in each run."""
    names = "abcdefgh"
    Path("options.cnf").write_text(
        "".join(f"c {number} {name}\n" for number, name in enumerate(names, 1)) + "p cnf 8 1\n-1 3 0\n"
    )
    Path("failing.json").write_text(json.dumps({name: name in "abcg" for name in names}))
    Path("test.py").write_text(TEST)
    Path("runs.log").write_text("")
    words = ["diagnose", "--options", "options.cnf", "--failing", "failing.json", "--json", *more]
    ended = command(*words, "--", Path(sys.executable), "-S", "test.py", "{}", most_runs)
    return *ended, Path("runs.log").read_text().splitlines()


def _learner(name):
    learner, stream = mb.load(SAVED / f"{name}.json"), LEARNERS[name][1]
    seen = [type(learner).__name__, learner.mistakes, learner.mistake_bound]
    for x, y in stream[2:]:
        # Which hypothesis a seed draws is no promise across releases.
        guesses = "" if name == "con" else "".join(str(int(learner.predict_one(u))) for u, _ in stream)
        learner.learn_one(x, y)
        spaces = getattr(learner, "layers", [learner.space] if hasattr(learner, "space") else [])
        seen.append(f"{guesses} {name == 'con' or learner.mistakes} {[each.count() for each in spaces]}")
    return seen


def _class(name):
    space, stream = mb.load(SAVED / f"class-{name}.json"), CLASSES[name][1]
    seen = [space.count(), [sorted(map(list, space.votes(x).items())) for x, _ in stream[:4]]]
    for x, y in stream:
        space = space.given(x, y)
    return [*seen, sorted(f"{h} {h.literals}" for h in space)]


def _space():
    space = mb.load(SAVED / "space.json")
    votes = space.votes({"größe": Fraction(9, 2), "n": 0})
    return [space.count(), votes, sorted(map(str, space)), mb.simplest(space).params]


def _inquiry():
    inquiry, answers = mb.load(SAVED / "inquiry.json"), dict(NUMBERS)
    before = [layer.count() for layer in inquiry.layers]
    while (x := inquiry.ask()) is not None:
        inquiry.tell(x, answers[x["x"]])
    return [before, sorted(map(str, inquiry.space))]


def _run(name):
    write_tables()
    shutil.copy(SAVED / f"{name}.json", "run.json")
    words = ["learn", *RUNS[name][1].split(), "--resume", "run.json", "--save", "run.json", "--json"]
    status, out = command(*words)
    keys = ["rounds", "mistakes", "mistake_bound", "initial_count", "final_count", "rule", "rule_errors"]
    # Without --eager, the release could print a rule that does not fit the table.
    keys = keys if "--eager" in RUNS[name][0] else keys[:-2]
    checked, counts = command("verify", "run.json")
    return [status, {key: json.loads(out)[key] for key in keys}, checked, counts.splitlines()[:-1]]


def sequel(name):
    """What the file `name` leads to. It writes into the present folder."""
    if name in LEARNERS:
        return _learner(name)
    if name in RUNS:
        return _run(name)
    if name.startswith("class-"):
        return _class(name.removeprefix("class-"))
    return {"space": _space, "inquiry": _inquiry}[name]()
