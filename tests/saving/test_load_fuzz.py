"""Whatever a file holds, `load` gives an object that works or one of our own errors."""

import contextlib
import json
import os
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mbformal as mb
from mbformal.saving.envelope import checksum

FILES = sorted(path for path in (Path(__file__).parent / "version1").iterdir() if path.stem != "diagnosis")
ROUNDS = int(os.environ.get("MBFORMAL_FUZZ_ROUNDS", 30))
VALUES = [
    None,
    True,
    False,
    0,
    1,
    2,
    3,
    5,
    -1,
    2**31,
    10**30,
    0.5,
    "",
    "1/0",
    "-7/2",
    "\0",
    "\ud800",
    [],
    {},
    [[]],
]
VALUES += [
    "and",
    "not",
    "=",
    "ite",
    "extract",
    "bvadd",
    "div",
    "^",
    "at-most",
    "bound",
    "exists",
    "lambda",
    "Real",
]


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def mutate(content, chance):
    spots = list(places(content))
    # Most places lie in the table of terms, so the shallow ones get a second chance.
    holder, key = chance.choice(
        spots if chance.random() < 0.6 else [s for s in spots if isinstance(s[0], dict)]
    )
    donor, other = chance.choice(spots)
    match chance.randrange(5):
        case 0:
            del holder[key]
        case 1:
            holder[key] = json.loads(json.dumps(donor[other]))
        case 2 if type(holder[key]) is int:
            holder[key] += chance.choice((-1, 1))
        case _:
            holder[key] = json.loads(json.dumps(chance.choice(VALUES)))


@pytest.mark.sampled
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_changed_content_under_a_right_checksum(path, tmp_path):
    chance, refused = random.Random(path.stem), 0
    for _ in range(ROUNDS):
        record = json.loads(path.read_bytes())
        mutate(record["content"], chance)
        (tmp_path / "fuzz.json").write_text(json.dumps(record | {"sha256": checksum(record)}))
        try:
            loaded = mb.load(tmp_path / "fuzz.json")
        except mb.Error as error:
            assert "checksum" not in str(error)
            refused += 1
            continue
        mb.save(loaded, tmp_path / "again.json")
        space = getattr(loaded, "space", loaded)
        if isinstance(space, mb.Space):
            with contextlib.suppress(mb.Error):
                assert space.count() >= len([str(h) for h, _ in zip(space, range(2), strict=False)])
    assert refused


@pytest.mark.filterwarnings("ignore:.*seems to mix UTF-8")
@settings(max_examples=150)
@given(st.sampled_from(FILES), st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=3))
def test_changed_bytes_are_noticed_unless_the_meaning_is_the_same(tmp_path_factory, path, at, cut, new):
    data, copy = path.read_bytes(), tmp_path_factory.getbasetemp() / "bytes.json"
    at %= len(data)
    copy.write_bytes(data[:at] + new + data[at + cut :])
    with contextlib.suppress(mb.InvalidInput):
        mb.load(copy)
        assert json.loads(copy.read_bytes()) == json.loads(data)


@pytest.mark.thorough
@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.dictionaries(st.text() | st.integers(), st.fractions(), max_size=3), st.booleans()),
        max_size=5,
    )
)
def test_any_keys_and_numbers_survive(tmp_path_factory, examples):
    learner, path = mb.Perceptron(), tmp_path_factory.getbasetemp() / "any.json"
    mb.run(learner, examples)
    mb.save(learner, path)
    assert vars(mb.load(path)) == vars(learner)
