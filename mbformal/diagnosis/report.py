"""What a diagnosis saw and what to try, in words."""

import json
import re
from collections.abc import Iterable, Mapping

from mbformal.diagnosis.runner import Outcome
from mbformal.diagnosis.runs import Ending, Purpose, Verdict
from mbformal.diagnosis.search import MAX_EQUIVALENTS, MAX_SKIPS, Diagnosis


def spelled(settings: Mapping[str, bool], most: int | None = None) -> str:
    """Settings on one line. A name that could be misread, or could steer a terminal, is quoted."""
    words = [f"{_name(name)}={json.dumps(value)}" for name, value in settings.items()]
    if most is not None and len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    return ", ".join(words)


def changes(diagnosis: Diagnosis, changed: Iterable[int], most: int = 12) -> str:
    """A configuration, by how it differs from the failing one."""
    flipped = {name: not value for name, value in diagnosis.options.settings(sorted(changed)).items()}
    return "the failing configuration" + (f" but for {spelled(flipped, most)}" if flipped else "")


def report(diagnosis: Diagnosis, ending: Ending) -> str:
    """The ending, as lines of text."""
    lines = (
        _confirmed(diagnosis, ending) if ending.verdict is Verdict.CONFIRMED else _failed(diagnosis, ending)
    )
    if held := diagnosis.held():
        lines.append(
            f"No run could be tested without {spelled(diagnosis.options.settings(held))}, "
            "so that may be part of the cause."
        )
    return "\n".join(lines)


def _confirmed(diagnosis: Diagnosis, ending: Ending) -> list[str]:
    rule, *others = (spelled(diagnosis.options.settings(rule)) for rule in ending.rules)
    outcomes = [run.outcome for run in diagnosis.runs]
    fresh = [
        run.trial.purpose
        for run in diagnosis.runs
        if run.trial.subject == ending.rules[0]
        and (run.trial.purpose, run.outcome) in ((Purpose.KEEP, Outcome.FAIL), (Purpose.BREAK, Outcome.PASS))
    ]
    if not rule:
        return [
            f"The test fails whatever the options are ({_runs(len(outcomes))}).",
            "Check that it can pass at all, and that it reads the configuration it is given.",
        ]
    lines = [
        f"The test fails with: {rule}",
        f"Found in {_runs(len(outcomes))}. To confirm it, {_runs(fresh.count(Purpose.KEEP))} kept it and "
        f"failed, and {_runs(fresh.count(Purpose.BREAK))} changed a part of it and passed.",
    ]
    if others:
        usable = "valid, testable" if Outcome.SKIP in outcomes else "valid"
        lines.append(f"No {usable} configuration tells this apart from:")
        lines += [f"  {other}" for other in others[:MAX_EQUIVALENTS]]
        lines += ["  and more"] * (len(others) > MAX_EQUIVALENTS)
    wrong = [
        str(number)
        for number, run in enumerate(diagnosis.runs, 1)
        if run.outcome is (Outcome.PASS if run.trial.changed.isdisjoint(ending.rules[0]) else Outcome.FAIL)
    ]
    if wrong:
        lines.append(f"Taken as wrong outcomes, as --lies allows: run {', '.join(wrong)}.")
    lines.append(
        "There may be other causes too. If the test can be flaky, "
        f"check again with --confirm {diagnosis.rounds + 3}."
    )
    return lines


def _failed(diagnosis: Diagnosis, ending: Ending) -> list[str]:
    run, size = diagnosis.runs[ending.run], diagnosis.max_size
    which = f"Run {ending.run + 1}, {changes(diagnosis, run.trial.changed)},"
    if run.trial.purpose is Purpose.KEEP:
        kept = spelled(diagnosis.options.settings(run.trial.subject)) or "no setting"
        which = f"Run {ending.run + 1}, which kept {kept} and changed {len(run.trial.changed):,} options,"
    lies = f"--lies {diagnosis.lies + 1}"
    match ending.verdict:
        case Verdict.NOT_REPRODUCED if run.outcome is Outcome.SKIP:
            seen = "The failing configuration could not be tested."
            advice = (
                "Give one on which the test runs and fails. If a hang is the failure, use --on-timeout fail."
            )
        case Verdict.NOT_REPRODUCED:
            seen = "The failing configuration passed the test."
            advice = f"Check that the test exits with a status other than 0. If it is flaky, try {lies}."
        case Verdict.UNTESTABLE:
            skips = sum(run.outcome is Outcome.SKIP for run in diagnosis.runs)
            seen = f"{_runs(skips)} could not be tested, and the others do not show the cause."
            advice = (
                "Add the constraints that those runs break to --options, or raise --run-timeout. "
                f"The search stops after {MAX_SKIPS} such runs in a row."
            )
        case Verdict.FLAKY:
            seen = f"The test is flaky. {which} both passed and failed."
            advice = f"Try {lies}, or have the test repeat itself and fail if any try does."
        case Verdict.NOT_SUFFICIENT:
            seen = f"{which} passed. No rule of up to {size} settings fits all the runs."
            advice = (
                f"The cause may be larger: try --max-size {size + 1}. "
                "If there are several causes, have the test fail on only one error message. "
                f"If it is flaky, try {lies}."
            )
        case _:
            seen = f"{which} failed. No rule of up to {size} settings fits all the runs."
            advice = (
                "There may be several causes: start again with that configuration as --failing, or have the "
                f"test fail only on one error message. If the test is flaky, try {lies}."
            )
    return [f"No cause was confirmed in {_runs(len(diagnosis.runs))}.", seen, advice]


def _name(name: str) -> str:
    return (
        name if re.fullmatch(r"[\w./:+-]+", name) else json.dumps(name, ensure_ascii=not name.isprintable())
    )


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"
