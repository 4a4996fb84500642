from fractions import Fraction

import pytest
import z3
from mbformal.proofs import halving, lies, perceptron, standard_optimal, winnow
from mbformal.proofs.recurrences import steps_until

from mbformal import reference
from mbformal.errors import LimitExceeded
from mbformal.prover import operators, paths
from mbformal.prover.report import report
from mbformal.prover.theorem import Derivation, Proof, Theorem


def contradictory(case):
    n = case.integer("n")
    case.assume(n > 3 and n < 4)
    return n == 0


def no_such_mistake(case):
    learner = case.learner(reference.Halving)
    case.assume(len(learner.alive) == 1)
    case.assume(halving.play(case, learner, case.token("x"), case.label()))
    return True


def only_when_huge(case):
    case.assume(len(case.hypotheses()) > 10**9)
    return True


def three_cubes(case):
    a, b, c = case.integer("a"), case.integer("b"), case.integer("c")
    return a * a * a + b * b * b + c * c * c != 33


def says_nothing(case):
    case.integer("n")


def one_more_is_more(case):
    n = case.integer("n")
    return n + 1 > n


def one_more_is_less(case):
    n = case.integer("n")
    return n + 1 < n


def status(body, timeout=60):
    return report([Proof("test", "test", (Theorem("claim", body),))], timeout=timeout)


@pytest.mark.parametrize("body", [contradictory, no_such_mistake])
def test_a_contradictory_premise_is_vacuous_and_fails(body, capsys):
    assert status(body) == 1
    assert "vacuous" in capsys.readouterr().out


def test_a_premise_without_a_witness_that_can_run_is_not_success():
    assert status(only_when_huge) == 3


def test_a_time_out_is_undecided(capsys):
    assert status(three_cubes, timeout=0.3) == 3
    assert "undecided" in capsys.readouterr().out


def test_an_unknown_from_the_solver_is_undecided(monkeypatch):
    def gives_up(solver):
        raise LimitExceeded("Z3 could not decide a query")

    monkeypatch.setattr(z3.Solver, "check", lambda *_: z3.unknown)
    monkeypatch.setattr(paths, "satisfiable", gives_up)
    assert status(one_more_is_more) == 3


def test_too_many_paths_are_undecided(monkeypatch):
    monkeypatch.setattr(paths, "MAX_PATHS", 2)
    assert halving.halves.about(halving.any_state(reference.Halving)).check().status == "undecided"


def test_only_true_is_a_conclusion_and_no_claim_is_no_success():
    assert status(says_nothing) == 1
    assert report([]) != 0


def test_a_false_claim_that_proves_is_a_failure():
    assert report([Proof("test", "test", (Theorem("claim", one_more_is_more),), false=True)]) == 1


@pytest.mark.parametrize("body", [one_more_is_more, one_more_is_less])
def test_a_verdict_that_cpython_contradicts_is_undecided(body, monkeypatch):
    monkeypatch.setitem(operators._RING, operators.ast.Add, lambda a, b: a - b)
    assert status(body) == 3


def test_a_wrong_closed_form_is_not_proved():
    import sympy

    size = sympy.Symbol("size", positive=True)
    third = Derivation("", lambda: (steps_until(size, lambda n: n * Fraction(1, 3), 1), sympy.log(size, 2)))
    square = Derivation("", lambda: (steps_until(size, lambda n: n * n, 1), sympy.log(size, 2)))
    assert third.check().status == "refuted"
    assert square.check().status != "proved"


def minority(yes, no):
    return yes < no


def lenient(wx):
    return wx >= -1


def tripled(weight, y):
    return weight * (3 if y else Fraction(1, 2))


def timid(weight, y):
    return weight * (2 if y else Fraction(2, 3))


@pytest.mark.parametrize(
    ("model", "name", "wrong"),
    [
        (lies, "predict", minority),
        (standard_optimal, "predict", minority),
        (perceptron, "predict", lenient),
        (winnow, "update", tripled),
        (winnow, "update", timid),
    ],
)
def test_a_wrong_model_is_refuted(model, name, wrong, monkeypatch):
    monkeypatch.setattr(model, name, wrong)
    assert report(model.PROOFS) == 1
