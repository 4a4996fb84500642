"""The proof about mb.Halving follows its real source, and a real Space keeps the contract that it assumes."""

import inspect
import random
import runpy
from pathlib import Path

import pytest
import z3
from mbformal.proofs import symbolic_halving
from mbformal.proofs.symbolic_halving import Contract, OnContract, Rules

import mbformal as mb
from mbformal.learners import halving, halving_step
from mbformal.prover.concrete import Concrete
from mbformal.prover.source import Refused

VOTE = "return space.majority(x, tie)"
MISTAKE = "return space.given(x, y), mistakes + 1"
STEP = "state = halving_step.learn(alive, mistakes, x, y, self._tie, self._eager)"


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    def check(module, old, new, several=False):
        text = Path(module.__file__).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / "edited.py").write_text(text.replace(old, new, 1), encoding="utf-8")
        edited = runpy.run_path(str(tmp_path / "edited.py"))
        owner, names = (mb.Halving, vars(edited["Halving"])) if module is halving else (module, edited)
        for name, value in names.items():
            if inspect.isfunction(value) or isinstance(value, property):
                monkeypatch.setattr(owner, name, value)
        statuses = (claim.check().status for claim in symbolic_halving.theorems(several))
        return next((status for status in statuses if status != "proved"), "proved")

    return check


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        (halving_step, VOTE, "return not space.majority(x, tie)"),
        (halving_step, VOTE, "return 3 * space.votes(x)[True] >= space.count()"),
        (halving_step, VOTE, "return space.count() > 10**6 or space.majority(x, tie)"),
        (halving_step, VOTE, "return space.majority(x)"),
        (halving_step, MISTAKE, "return space.given(x, not y), mistakes + 1"),
        (halving_step, MISTAKE, "return space, mistakes + 1"),
        (halving_step, MISTAKE, "return space.given(x, y), mistakes + 2"),
        (halving_step, "if eager:", "if not eager:"),
        (halving_step, "if eager:", "if False:"),
        (halving, STEP, "state = (alive, mistakes)"),
        (halving, "self._state = state", "pass"),
        (halving, "left.count() == 0", "left.count() <= 1"),
        (halving, "return halving_step.predict(alive, x, self._tie)", "return True"),
        (halving, "return self._state[1]", "return self._state[1] // 2"),
        (halving, "else space, 0)", "else space, 1)"),
    ],
)
def test_a_wrong_edit_is_refuted(module, old, new, outcome):
    assert outcome(module, old, new) == "refuted"


def test_an_edit_that_is_wrong_only_with_several_labels_is_refuted(outcome):
    new = "return space.given(x, y), mistakes + (3 * space.votes(x)[predict(space, x, tie)] > space.count())"
    assert outcome(halving_step, MISTAKE, new, several=True) == "refuted"


def test_a_harmless_edit_proves(outcome):
    assert outcome(halving_step, VOTE, "return 2 * space.votes(x)[True] >= space.count()") == "proved"


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        (halving_step, VOTE, "return space.sample()(x)"),
        (halving_step, VOTE, "return space.majority(x, tie) if tie is None else tie"),
        (halving, "halving_step.learn(alive,", "halving_step.learn(self._start,"),
        (halving, "self._state = state", "self._state, self._eager = state, True"),
        # These end in a state from which the next round cannot start.
        (halving, "self._state = state", "self._state = (state[0], state[1], y)"),
        (halving, "else space, 0)", "else space, 0, 0)"),
        # These would work on the stand-ins, and not on a real space.
        (halving_step, VOTE, f"space._survivors = None; {VOTE}"),
        (halving_step, VOTE, "return space._winner"),
        (halving, "left.count() == 0", "len(self.alive) == 0"),
        (halving, "self._start._problem.budget()", "self._start.budget()"),
        (halving, "y = self._start._label(y)", "x = self._start._label(x)"),
    ],
)
def test_what_goes_beyond_the_contract_is_refused(module, old, new, outcome):
    with pytest.raises(Refused, match=r"(edited|halving_step)\.py:\d+"):
        outcome(module, old, new)


def modular(labels):
    a, b, x = z3.BitVecs("a b x", 3)
    value = z3.URem(a * x + b, labels)
    space = mb.Space([a, b], inputs=[x], rule=value == 1 if labels == 2 else value, where=a != b)
    label = (lambda v: v == 1) if labels == 2 else int
    return space, [
        lambda x, a=a, b=b: label((a * x + b) % 8 % labels) for a in range(8) for b in range(8) if a != b
    ]


@pytest.mark.parametrize("labels", [2, 3, 5])
def test_a_real_space_keeps_the_contract(labels):
    draw, (start, hypotheses) = random.Random(labels), modular(labels)
    for target in draw.sample(hypotheses, 5):
        space, contract = start, Contract(hypotheses, None, Rules(Concrete({}), labels > 2))
        for x in draw.sample(range(8), 8):
            votes, tie = space.votes(x), draw.choice([None, target(x)])
            assert space.count() == contract.count() == sum(votes.values())
            assert votes == {label: contract.votes(x)[label] for label in votes}
            assert votes[space.majority(x, tie)] == max(votes.values())
            assert space.majority(x, tie) == space.majority(x, tie)
            space, contract = space.given(x, target(x)), contract.given(x, target(x))


@pytest.mark.parametrize("eager", [False, True])
def test_the_constructor_ends_in_the_state_that_the_proof_starts_from(eager):
    space, _ = modular(2)
    case = Concrete({"mistake_bound": 5})
    rules = Rules(case, False)
    rules.tie = False
    assert vars(mb.Halving(space, tie=False, eager=eager)) == vars(OnContract(case, space, rules, eager))
