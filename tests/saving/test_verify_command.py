import json
from pathlib import Path

import pytest

import mbformal as mb
from mbformal.cli import main
from mbformal.saving.envelope import checksum
from mbformal.space.core import Core

FROZEN = Path(__file__).parent / "version1"


@pytest.fixture
def run(tmp_path):
    learner = mb.Halving(mb.classes.thresholds(99))
    mb.run(learner, [(70, False), (0, False), (80, True), (76, False)])
    mb.save(learner, tmp_path / "run.json")
    return tmp_path / "run.json"


def test_each_mistake_is_replayed_and_certified(run, capsys):
    assert main(["verify", str(run)]) == 0
    # Of the thresholds 0..99: 71..99, then 71..80, then 77..80.
    assert capsys.readouterr().out.splitlines() == [
        "start: 100",
        "mistake 1: 29",
        "mistake 2: 10",
        "mistake 3: 4",
        "verified: 3 mistakes replayed (bound: 6); "
        "every count is certified, and every mistake at least halved it",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mistakes": 2}, "the replay makes 3 mistakes, but the file says 2"),
        ({"mistakes": 1, "examples": [[[70], True]]}, "predicts saved mistake 1 correctly"),
    ],
)
def test_a_run_that_did_not_happen_is_refuted(run, capsys, change, message):
    record = json.loads(run.read_text())
    record["content"]["object"] |= change
    run.write_text(json.dumps(record | {"sha256": checksum(record)}))
    assert main(["verify", str(run)]) == 1
    assert message in capsys.readouterr().out


@pytest.mark.parametrize("eager", [False, True])
def test_a_wrong_majority_is_caught_by_the_certified_counts(eager, tmp_path, monkeypatch, capsys):
    majority = Core.majority
    monkeypatch.setattr(Core, "majority", lambda core, x, tie: majority(core, x, tie) ^ (x == (20,)))
    learner = mb.Halving(mb.classes.thresholds(99), eager=eager)
    # When eager, the first example leaves 61, and the mistake 40: under half of the start, but not of 61.
    mb.run(learner, [(60, True), (20, False)])
    mb.save(learner, tmp_path / "run.json")
    assert main(["verify", str(tmp_path / "run.json")]) == 1
    assert "mistake 1 did not halve" in capsys.readouterr().out


def test_a_wrong_count_is_refuted(run, monkeypatch, capsys):
    count = mb.Space.count
    monkeypatch.setattr(mb.Space, "count", lambda space: 9 if count(space) == 10 else count(space))
    assert main(["verify", str(run)]) == 1
    assert "the certified count is 10" in capsys.readouterr().out


def test_an_undecided_count_is_no_success(run):
    assert main(["verify", str(run), "--timeout", "1e-9"]) == 3


@pytest.mark.parametrize("path", sorted(FROZEN.iterdir()), ids=lambda path: path.stem)
def test_every_kind_with_a_space_verifies_and_the_rest_is_refused(path):
    refused = path.stem in ("diagnosis", "perceptron", "winnow", "elimination")
    assert main(["verify", str(path)]) == (2 if refused else 0)
