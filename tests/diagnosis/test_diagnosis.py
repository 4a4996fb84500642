import itertools
import random

import pytest

from benchmarks.diagnose import Model, bits, find, simulate
from mbformal.diagnosis.model import Options
from mbformal.diagnosis.report import report
from mbformal.diagnosis.runner import Outcome
from mbformal.diagnosis.runs import Purpose, Verdict
from mbformal.diagnosis.search import MAX_SKIPS, Diagnosis
from mbformal.formats.dimacs import read_dimacs

FREE = Model("abcdefghijkl")
ALL_ON = Options(FREE.names, (True,) * 12)


def model_of(path):
    dimacs = read_dimacs(path)
    return Model(dimacs.names, dimacs.clauses)


@pytest.mark.parametrize("seed", range(6))
def test_under_random_constraints_the_rule_is_equivalent_to_the_planted_one(seed):
    chance = random.Random(seed)
    # A positive literal in each clause keeps the model satisfiable.
    triples = [chance.sample(range(1, 15), 3) for _ in range(8)]
    clauses = [(a, -b, chance.choice((c, -c)))[: chance.choice((2, 3))] for a, b, c in triples]
    model = Model("abcdefghijklmn", clauses)
    runs, _ = find(model, *model.plant(seed, 1 + seed % 3), 3)
    assert runs <= bits(14, 3) + 7


def test_jhipster_takes_at_most_four_runs_more_than_its_bits(shared):
    model = model_of(shared / "data/cnf/JHipster.dimacs")
    runs = [find(model, *model.plant(seed, 1 + seed % 3), 3)[0] for seed in range(3)]
    assert sum(runs) / len(runs) <= bits(45, 3) + 4


def test_on_busybox_a_cause_of_four_is_not_passed_off_as_three(shared):
    model = model_of(shared / "data/cnf/busybox.dimacs")
    options, cause = model.plant(0, 4)
    diagnosis, ending = simulate(model, options, cause.isdisjoint, 3)
    assert (ending.verdict, ending.rules) == (Verdict.NOT_SUFFICIENT, ())
    assert "--max-size 4" in report(diagnosis, ending)


def test_the_runs_serve_again_under_a_larger_size():
    cause = {1, 4, 6, 9}
    small, ending = simulate(FREE, ALL_ON, cause.isdisjoint, 3)
    assert (ending.verdict, small.count()) == (Verdict.NOT_SUFFICIENT, 0)
    larger = Diagnosis(ALL_ON, 4, runs=small.runs)
    rules = [rule for size in range(5) for rule in itertools.combinations(range(12), size)]
    for run in small.runs:
        rules = [
            rule for rule in rules if run.trial.changed.isdisjoint(rule) == (run.outcome is Outcome.FAIL)
        ]
    assert tuple(sorted(cause)) in rules
    assert larger.count() == len(rules)


@pytest.mark.parametrize("causes", [({0}, {5}), ({0, 1}, {5, 6}), ({0, 1}, {0, 7}), ({3}, {8, 9, 10})])
def test_one_of_several_causes_is_never_given_as_the_cause(causes):
    diagnosis, ending = simulate(FREE, ALL_ON, lambda changed: any(map(changed.isdisjoint, causes)), 3)
    assert ending.rules == ()
    assert "several causes" in report(diagnosis, ending)


def lying_at(number, cause):
    outcomes = []

    def test(changed):
        outcomes.append(changed.isdisjoint(cause) != (len(outcomes) == number))
        return outcomes[-1]

    return test


@pytest.mark.parametrize("number", [0, 3, 7, 11])
def test_one_wrong_outcome_never_gives_a_wrong_rule_and_lies_overcomes_it(number):
    _, ending = simulate(FREE, ALL_ON, lying_at(number, {2, 7}), 3)
    assert ending.rules in ((), ((2, 7),))
    diagnosis, ending = simulate(FREE, ALL_ON, lying_at(number, {2, 7}), 3, lies=1)
    assert ending.rules == ((2, 7),)
    assert f"as --lies allows: run {number + 1}." in report(diagnosis, ending)


def test_a_configuration_that_both_passes_and_fails_is_called_flaky():
    honest, _ = simulate(FREE, ALL_ON, {2}.isdisjoint, 3)
    diagnosis, ending = simulate(FREE, ALL_ON, lying_at(len(honest.runs) - 1, {2}), 3)
    assert ending.verdict is Verdict.FLAKY
    assert "--lies 1" in report(diagnosis, ending)


def test_further_rounds_change_each_setting_alone():
    diagnosis, ending = simulate(FREE, ALL_ON, {2, 7, 8}.isdisjoint, 3, rounds=2)
    trials = [run.trial for run in diagnosis.runs]
    assert ending.rules == ((2, 7, 8),)
    assert sorted(o for t in trials if t.purpose is Purpose.BREAK for o in t.changed) == [2, 2, 7, 7, 8, 8]
    assert sum(trial.purpose is Purpose.KEEP for trial in trials) == 3
    assert report(diagnosis, ending).endswith("check again with --confirm 5.")


def test_an_option_that_makes_runs_untestable_is_left_alone_and_named():
    diagnosis, ending = simulate(
        FREE, ALL_ON, lambda changed: Outcome.SKIP if 4 in changed else 9 not in changed, 3
    )
    assert (ending.rules, diagnosis.held()) == (((9,),), [4])
    assert "No run could be tested without e=true" in report(diagnosis, ending)


def test_a_culprit_that_cannot_be_changed_is_not_taken_for_no_cause():
    _, ending = simulate(FREE, ALL_ON, lambda changed: Outcome.SKIP if 4 in changed else True, 3)
    assert ending.verdict is Verdict.UNTESTABLE


def test_the_search_gives_up_where_nothing_can_be_tested():
    diagnosis, ending = simulate(FREE, ALL_ON, lambda changed: Outcome.SKIP if changed else True, 3)
    assert (ending.verdict, len(diagnosis.runs)) == (Verdict.UNTESTABLE, 1 + MAX_SKIPS)
