"""Making a large class keeps to the time limit."""

import pytest

import mbformal as mb
from mbformal.classes import builder


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("decision_lists", (300, 300)),
        ("dnf", (300, 150)),
        ("k_cnf", (200, 2)),
        ("decision_trees", (2000, 14)),
    ],
)
def test_the_timeout_ends_the_making_of_the_terms(name, sizes, monkeypatch):
    monkeypatch.setattr(builder, "Space", lambda *args, **options: pytest.fail("all the terms were made"))
    with pytest.raises(mb.LimitExceeded, match="timeout=0"):
        getattr(mb.classes, name)(*sizes, timeout=0.01)
