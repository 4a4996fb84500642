"""Writes what the tests of this folder compare with. Run it only with commit 6a6dc7a installed:

    PYTHONPATH=tests python -P tests/release/record.py

A later release adds files of its own, and never writes these again.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from release import sequels, surface
from release.sequels import SAVED
from saving.saved_samples import space

import mbformal as mb


def write(name, table):
    """One line to an entry, so that a change is easy to see."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items()]
    Path(__file__).with_name(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def save_all():
    for name, (make, stream) in sequels.LEARNERS.items():
        mb.run(learner := make(), stream[:2])
        mb.save(learner, SAVED / f"{name}.json")
    for name, (arguments, stream) in sequels.CLASSES.items():
        mb.save(getattr(mb.classes, name)(*arguments).given(*stream[0]), SAVED / f"class-{name}.json")
    mb.save(space(), SAVED / "space.json")
    inquiry = mb.Inquiry(mb.classes.thresholds(6), lies=1, seed=3)
    inquiry.tell(4, False)
    mb.save(inquiry, SAVED / "inquiry.json")
    sequels.write_tables()
    for name, (words, _) in sequels.RUNS.items():
        assert sequels.command("learn", *words.split(), "--save", SAVED / f"{name}.json")[0] == 0


if __name__ == "__main__":
    SAVED.mkdir()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        save_all()
        results = {path.stem: sequels.sequel(path.stem) for path in sorted(SAVED.iterdir())}
        sys.executable = "python3"  # the state holds the command, which must name no path of this machine
        results["diagnosis"] = sequels.diagnose(4, "--state", SAVED / "diagnosis.json")[2]
    write("results.json", results)
    write("surface.json", surface.surface())
