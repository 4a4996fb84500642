import copy
import json
import os
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import z3
from saving.saved_samples import STREAM, learners, samples, space, stream

import mbformal as mb
from mbformal.saving import kinds as saved

# Written by the first release. Never write these again: add files for a new version instead.
FROZEN = Path(__file__).parent / "version1"
LEARNERS = list(learners())


def reloaded(obj, path):
    mb.save(obj, path / "saved.json")
    return mb.load(path / "saved.json")


def future(learner, examples):
    seen = [learner.mistakes, learner.mistake_bound]
    for x, y in examples:
        seen.append([learner.predict_one(other) for other, _ in examples])
        learner.learn_one(x, y)
        seen += [learner.mistakes, [layer.count() for layer in getattr(learner, "layers", ())]]
        seen.append(sorted(map(str, getattr(learner, "space", ()))))
    return seen


def check_sample_space(loaded):
    expected = [{"t": t, "w": w, "c": "blue"} for t in (2, 4, 6) for w in range(4)]
    assert sorted((h.params for h in loaded), key=lambda params: (params["t"], params["w"])) == expected
    assert loaded.votes({"größe": Fraction(9, 2), "n": 0}) == {"red": 4, "blue": 8}
    assert mb.simplest(loaded).params == {"t": 2, "w": 3, "c": "blue"}
    for outside in (-1, 5):
        with pytest.raises(mb.InvalidInput, match="outside the domain"):
            loaded.votes((0, outside))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_loaded_pickled_or_copied_learner_goes_on_as_the_original(name, tmp_path):
    learner = learners()[name]
    mb.run(learner, stream(name)[:3])
    copies = [reloaded(learner, tmp_path), pickle.loads(pickle.dumps(learner)), copy.deepcopy(learner)]
    expected = future(learner, stream(name))
    assert [(type(each), future(each, stream(name))) for each in copies] == [(type(learner), expected)] * 3


def test_a_space_keeps_its_arguments_facts_and_limits(tmp_path):
    original = space()
    for loaded in (reloaded(original, tmp_path), pickle.loads(pickle.dumps(original))):
        check_sample_space(loaded)
        assert loaded.formula.eq(original.formula)
        assert (loaded._core.spec.timeout, loaded._core.spec.max_memory) == (600, 2**30)


def test_saving_what_was_loaded_gives_the_same_file(tmp_path):
    for obj in samples().values():
        mb.save(reloaded(obj, tmp_path), tmp_path / "again.json")
        assert (tmp_path / "again.json").read_bytes() == (tmp_path / "saved.json").read_bytes()


def test_files_of_version_1_still_open():
    assert {json.loads(path.read_bytes())["kind"] for path in FROZEN.iterdir()} <= {
        *saved.KINDS,
        "diagnosis",
    }
    check_sample_space(mb.load(FROZEN / "space.json"))
    fresh = samples()
    for name in set(LEARNERS) - {"con", "con-eager"}:
        assert future(mb.load(FROZEN / f"{name}.json"), stream(name)) == future(fresh[name], stream(name))
    # Which hypotheses a seed draws is no promise across releases.
    lazy, eager = mb.load(FROZEN / "con.json"), mb.load(FROZEN / "con-eager.json")
    assert (lazy.mistakes, lazy.space.count()) == (1, 36)
    # Big, and either dark blue or wet or both.
    assert sorted(len(h.literals) for h in eager.space) == [2, 2, 3]
    inquiry = mb.load(FROZEN / "inquiry.json")
    # Of 3 * 4 * 3 + 1 conjunctions, 2 ** 3 accept one positive.
    assert [layer.count() for layer in inquiry.layers] == [8, 29]
    assert inquiry.ask([STREAM[1][0]]) is None


def test_con_on_numbers_keeps_the_hypotheses_that_it_dropped(tmp_path):
    t, x = z3.Ints("t x")
    for start in (mb.classes.intervals(5), mb.Space([t], inputs=[x], rule=x >= t, where=[t >= -3, t <= 9])):
        learner = mb.Con(start, seed=1)
        for _ in range(4):
            learner.learn_one(2, not learner.predict_one(2))
        assert set(reloaded(learner, tmp_path).space) == set(learner.space) < set(start)


def test_a_hypothesis_pickles_and_copies():
    hypothesis = mb.simplest(
        mb.classes.conjunctions({"sky": ["sun", "rain"]}).given("sun", True).given("rain", False)
    )
    for other in (pickle.loads(pickle.dumps(hypothesis)), copy.deepcopy(hypothesis)):
        assert (other, other.literals, other("sun"), other("rain")) == (
            hypothesis,
            {"sky": "sun"},
            True,
            False,
        )


def test_a_term_that_only_enumeration_takes(tmp_path):
    n = z3.BitVec("n", 4)
    halves = z3.fpUnsignedToFP(z3.RNE(), n, z3.Float16()) * 0.5
    assert reloaded(mb.Space([n], where=halves < 2.25), tmp_path).count() == 5


def test_enjoysport_saved_after_two_examples(known, tmp_path):
    data = known["examples"]["enjoysport"]
    learner = mb.Halving(
        mb.classes.conjunctions(dict(zip("abcdef", data["attributes"], strict=True))), eager=True
    )
    counts = [learner.space.count()]
    for number, (x, y) in enumerate(data["examples"]):
        if number == 2:
            learner = reloaded(learner, tmp_path)
        learner.learn_one(x.split(), y)
        counts.append(learner.space.count())
    assert counts == [973, 64, 32, 28, 6]


def test_a_file_loads_twice_in_a_process_that_declared_its_sort():
    program = """if True:
        import sys, z3, mbformal as mb
        paint, (red, green, blue) = z3.EnumSort("paint", ["red", "green|ish", "blue"])
        z3.EnumSort("colour", ["something else"])
        for _ in range(2):
            print(mb.load(sys.argv[1]).restrict(z3.Const("c", paint) == blue).count())
            print(mb.load(sys.argv[2]).space.count())
    """
    words = [sys.executable, "-c", program, FROZEN / "space.json", FROZEN / "halving.json"]
    assert subprocess.run(words, capture_output=True, text=True).stdout.split() == ["12", "3"] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: text.replace('"eager": true', '"eager": false'), "altered"),
        (lambda text: text.replace('"halving"', '"con"'), "altered"),
        (lambda text: text.replace('"lies": 0', '"lies": NaN'), "altered"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer format version 2"),
        (lambda text: "[" * 100_000, "not a file that mbformal saved"),
        (lambda text: '{"a": true}', "not a file that mbformal saved"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(change, message, tmp_path):
    (tmp_path / "bad.json").write_text(change((FROZEN / "halving.json").read_text("utf-8")), "utf-8")
    with pytest.raises(mb.InvalidInput, match=f"bad.json.* {message}"):
        mb.load(tmp_path / "bad.json")


def test_another_layout_is_no_damage(tmp_path):
    text = json.dumps(json.loads((FROZEN / "space.json").read_bytes()), indent=1, sort_keys=True)
    (tmp_path / "pretty.json").write_text(text, "utf-16", newline="\r\n")
    check_sample_space(mb.load(tmp_path / "pretty.json"))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    class Mine(mb.Perceptron):
        pass

    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "old.json"
    path.write_text("old")
    for obj, target in [
        (Mine(), path),
        ([1], path),
        (mb.Perceptron(), tmp_path),
        (mb.Perceptron(), path / "x"),
    ]:
        with pytest.raises(mb.InvalidInput, match="cannot save"):
            mb.save(obj, target)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(mb.InvalidInput, match="No space left"):
        mb.save(mb.Perceptron(), path)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.skipif(os.name != "posix", reason="uses links and modes")
def test_saving_keeps_a_link_and_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    saved.write(mb.Perceptron(), tmp_path / "link", {"mine": ["\ud800", 1.5]})
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert saved.read(tmp_path / "real")[1] == {"mine": ["\ud800", 1.5]}
