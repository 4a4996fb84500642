"""The state file of `mbformal diagnose`: the problem, and every run so far."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, TypeVar

from mbformal.diagnosis.model import Options
from mbformal.diagnosis.runner import Outcome
from mbformal.diagnosis.runs import Purpose, Run, Trial
from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import Path
from mbformal.saving.data import between, fields, typed
from mbformal.saving.envelope import read_file, write_file

KIND = "diagnosis"

E = TypeVar("E", bound=Enum)


def write_state(path: Path, options: Options, command: Sequence[str], runs: Sequence[Run]) -> None:
    """Save the runs. `--max-size` and `--lies` are left out, so that the runs serve again under others."""
    records = [
        {
            "changed": sorted(run.trial.changed),
            "purpose": run.trial.purpose.value,
            "subject": list(run.trial.subject),
            "outcome": run.outcome.value,
            "timed_out": run.timed_out,
        }
        for run in runs
    ]
    write_file(path, KIND, _problem(options) | {"command": list(command), "runs": records})


def read_state(path: Path, options: Options) -> tuple[list[str], list[Run]]:
    """The command and the runs of a state that was saved for these same options."""
    with read_file(path) as (kind, content):
        if kind != KIND:
            raise InvalidInput(f"it holds a saved {short_repr(kind)}, not the state of a diagnosis")
        *_, command, records = fields(
            content, "the state", "options", "failing", "clauses", "command", "runs"
        )
        for key, expected in _problem(options).items():
            if content[key] != expected:
                other = "another --failing configuration" if key == "failing" else "other --options"
                raise InvalidInput(f"it was saved for {other}; give those, or a new --state file")
        words = [typed(word, str, "a word of the command") for word in typed(command, list, "the command")]
        return words, [_run(record, len(options.names)) for record in typed(records, list, "the runs")]


def _problem(options: Options) -> dict[str, Any]:
    clauses = [list(clause) for clause in options.clauses]
    return {"options": list(options.names), "failing": list(options.failing), "clauses": clauses}


def _run(record: object, count: int) -> Run:
    keys = "changed", "subject", "purpose", "outcome", "timed_out"
    *lists, purpose, outcome, timed_out = fields(record, "a run", *keys)
    changed, subject = (
        [between(option, 0, count - 1, "an option") for option in typed(items, list, "a run's options")]
        for items in lists
    )
    trial = Trial(frozenset(changed), _member(Purpose, purpose), tuple(subject))
    if trial.purpose is Purpose.PROBE and len(subject) != 1:
        raise InvalidInput("a probe must have one option as its subject")
    return Run(trial, _member(Outcome, outcome), typed(timed_out, bool, "timed_out"))


def _member(kind: type[E], value: object) -> E:
    try:
        return kind(value)
    except ValueError:
        raise InvalidInput(f"{short_repr(value)} is not a run's {kind.__name__.lower()}") from None
