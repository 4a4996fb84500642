"""False answers of the first release, asked for through the names that it had too."""

import random

import pytest

import mbformal as mb
from mbformal.cli import main

HALVING = """
from fractions import Fraction

class Mine:
    def __init__(self, pool, greedy=False):
        self.alive, self.greedy, self.mistakes = list(pool), greedy, 0

    def predict_one(self, x):
        votes = [h(x) for h in self.alive]
        return 2 * sum(votes) >= len(self.alive)

    def learn_one(self, x, y):
        if self.predict_one(x) != y:
            self.mistakes += 1
            self.alive = [h for h in self.alive if h(x) == y]
"""
FALSE = {
    # Every closure sees the last hypothesis, so that one has all the votes.
    "late binding": {
        "[h(x) for h in": "[min(lambda: h(x), lambda: h(x), key=lambda f: 1) for h in",
        "sum(votes)": "sum(vote() for vote in votes)",
    },
    "an option": {"if h(x) == y]": "if (h(x) == y) != self.greedy]"},
    # A Fraction has no >>, so the first mistake is a TypeError.
    "no int": {"greedy, 0": "greedy, Fraction(0)", "+= 1": "= (self.mistakes >> 0) + 1"},
}


def proved(folder, edits):
    text = HALVING
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.py").write_text(text)
    return main(["prove", f"{folder / 'mine.py'}:Mine"]) == 0


@pytest.mark.parametrize("fault", FALSE)
def test_a_wrong_learner_is_not_proved(fault, tmp_path):
    assert not proved(tmp_path, FALSE[fault])


def test_a_proof_that_needs_pythons_own_booleans_says_so(tmp_path, capsys):
    assert proved(tmp_path, {"h(x) == y": "h(x) is y"})
    assert "assuming" in capsys.readouterr().out


def test_a_learner_that_flips_a_coin_has_no_worst_case():
    flip = random.Random(0).random

    class Coin:
        def predict_one(self, x):
            return flip() < 0.5

        def learn_one(self, x, y):
            pass

    for _ in range(12):
        with pytest.raises(mb.InvalidInput, match="deterministic"):
            mb.worst_case(Coin(), mb.classes.from_table(["11"]))
