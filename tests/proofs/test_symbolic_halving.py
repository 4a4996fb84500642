"""The proof about mb.Halving follows its real source, and a real Space keeps the contract that it assumes."""

import inspect
import random
import runpy
from pathlib import Path

import pytest
import z3
from mbformal.proofs import symbolic_halving
from mbformal.proofs.symbolic_halving import Contract, Rules

import mbformal as mb
from mbformal.engines.facts import Example
from mbformal.learners import halving
from mbformal.prover.concrete import Concrete

VOTE = "alive.majority(example.instance, self._tie)"


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    def check(module, old, new, several=False):
        text = Path(module.__file__).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / "edited.py").write_text(text.replace(old, new, 1), encoding="utf-8")
        edited = runpy.run_path(str(tmp_path / "edited.py"))
        owner, names = mb.Halving, vars(edited["Halving"])
        for name, value in names.items():
            if inspect.isfunction(value) or isinstance(value, property):
                monkeypatch.setattr(owner, name, value)
        statuses = (claim.check().status for claim in symbolic_halving.theorems(several))
        return next((status for status in statuses if status != "proved"), "proved")

    return check


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        (halving, VOTE, "True"),
        (halving, "alive = alive.given(example)", "pass"),
        (halving, "mistakes + wrong", "mistakes + 2 * wrong"),
        (halving, "wrong or self._eager", "wrong or not self._eager"),
        (halving, "wrong or self._eager", "wrong"),
        (halving, "if not alive.count():", "if alive.count() <= 1:"),
    ],
)
def test_a_wrong_edit_is_refuted(module, old, new, outcome):
    assert outcome(module, old, new) == "refuted"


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
            space, contract = space.given(x, target(x)), contract.given(Example(x, target(x)))
