"""What the proofs leave out of reference.py: aliasing, tie rules, and the learner with wrong labels."""

import ast
import copy
import itertools
import sys
from math import comb
from pathlib import Path

import pytest

from mbformal import reference

LEARNERS = [
    getattr(reference, name) for name in ("Con", "EagerHalving", "Halving", "Plurality", "WeightedMajority")
]


def constants(*labels):
    return [lambda x, label=label: label for label in labels]


def test_it_imports_only_the_standard_library():
    tree = ast.parse(Path(reference.__file__).read_text(encoding="utf-8"))
    modules = [n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    modules += [alias.name for n in ast.walk(tree) if isinstance(n, ast.Import) for alias in n.names]
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names


@pytest.mark.parametrize("cls", LEARNERS)
def test_a_learner_has_its_own_list_and_takes_any_iterable(cls):
    hypotheses = constants(True, False)
    learner, other = cls(hypotheses), cls(iter(hypotheses))
    hypotheses.clear()
    assert len(learner.alive) == len(other.alive) == 2


@pytest.mark.parametrize("cls", [cls for cls in LEARNERS if cls is not reference.Con])
def test_ties_go_to_true(cls):
    assert cls(constants(False, True)).predict_one(0) is True


def test_other_ties_go_to_the_least_label():
    assert reference.Plurality(constants(2, 1, 0)).predict_one(0) == 0
    assert reference.Plurality(constants("c", "b", "a", "b", "c")).predict_one(0) == "b"


def worst_case(learner, seen):
    """The most mistakes that any advice can force. An instance is the set of experts who say True."""
    key = (tuple(sorted(learner.errors)), learner.mistakes)
    if key not in seen:
        seen[key] = learner.mistakes
        experts = list(zip(learner.alive, learner.errors, strict=True))
        groups = [[h(None) for h, e in experts if e == errors] for errors in range(learner.lies + 1)]
        for sizes in itertools.product(*(range(len(group) + 1) for group in groups)):
            x = {i for group, size in zip(groups, sizes, strict=True) for i in group[:size]}
            after = copy.copy(learner)
            after.learn_one(x, not learner.predict_one(x))
            if after.alive:
                seen[key] = max(seen[key], worst_case(after, seen))
    return seen[key]


def experts(size):
    return [lambda x, i=i: i if x is None else i in x for i in range(size)]


@pytest.mark.parametrize(("size", "lies"), [(5, 0), (1, 1), (8, 1), (9, 1), (15, 1), (4, 2), (6, 2), (3, 3)])
def test_no_adversary_forces_more_than_the_volume_bound(size, lies):
    volume_bound = max(q for q in range(50) if 2**q <= size * sum(comb(q, j) for j in range(lies + 1)))
    learner = reference.HalvingWithLies(experts(size), lies)
    assert worst_case(learner, {}) <= volume_bound == learner.mistake_bound


def test_the_known_worst_cases_with_wrong_labels(known):
    for row in known["examples"]["k_lies"]["rows"]:
        learner = reference.HalvingWithLies(experts(row["N"]), row["k"])
        assert (learner.mistake_bound, worst_case(learner, {})) == (
            row["volume_bound"],
            row["binomial_weights"],
        )
