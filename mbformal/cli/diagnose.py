"""`mbformal diagnose`: find which options make a command fail."""

import argparse
import contextlib
import json
import math
import os
import sys
import warnings
from collections.abc import Sequence

from mbformal.diagnosis.model import Options
from mbformal.diagnosis.reading import read_options
from mbformal.diagnosis.report import changes, report
from mbformal.diagnosis.runner import Outcome, configuration_file, run_command
from mbformal.diagnosis.runs import Ending, Purpose, Run, Trial, Verdict
from mbformal.diagnosis.search import MAX_EQUIVALENTS, Diagnosis
from mbformal.diagnosis.state import read_state, write_state
from mbformal.errors import InvalidInput, LimitExceeded, decimal_string, short_repr, whole_number
from mbformal.files.atomic import check_writable

_ANSWERS = {
    **dict.fromkeys(("y", "yes", "f", "fail", "fails", "bad"), Outcome.FAIL),
    **dict.fromkeys(("n", "no", "p", "pass", "passes", "good"), Outcome.PASS),
    **dict.fromkeys(("s", "skip"), Outcome.SKIP),
}
_AIMS = {
    Purpose.FIRST: "confirming the failure",
    Purpose.PROBE: "looking for what makes runs untestable",
    Purpose.KEEP: "confirming that the rule is enough",
    Purpose.BREAK: "confirming that the rule is needed",
    Purpose.REPEAT: "repeating a run that no rule explains",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--options", required=True, metavar="FILE", help="DIMACS with names in comments, or a name to a line")
    add(
        "--failing",
        required=True,
        metavar="FILE",
        help="a failing configuration: JSON, name to true or false",
    )
    add("--max-size", type=int, default=3, metavar="N", help="the most settings in the cause (default: 3)")
    add("--lies", type=int, default=0, metavar="K", help="allow up to K runs with a wrong outcome")
    add("--confirm", type=int, default=0, metavar="N", help="confirm the answer with N more rounds of runs")
    add("--run-timeout", type=float, metavar="S", help="end a run, and its child processes, after S seconds")
    add(
        "--on-timeout",
        choices=("fail", "skip"),
        help="what a time-out means (default: fail if the failing configuration times out, else skip)",
    )
    add("--state", metavar="FILE", help="save after every run, and resume from this file if it exists")
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "command",
        nargs=argparse.REMAINDER,
        metavar="-- COMMAND...",
        help="the test; {} becomes the path of a configuration. Without it, you are asked",
    )
    parser.epilog = (
        "The test's status: 0 good; 125 cannot be tested; 126 and 127 stop the search; "
        "anything else, a crash included, is the failure."
    )


def run(args: argparse.Namespace) -> int:
    max_size, lies = whole_number("--max-size", args.max_size, 1), whole_number("--lies", args.lies)
    rounds = whole_number("--confirm", args.confirm)
    if args.run_timeout is not None and not 0 < args.run_timeout < math.inf:
        raise InvalidInput(f"--run-timeout {args.run_timeout} must be a positive number of seconds")
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if command and not any("{}" in word for word in command):
        warnings.warn("the command has no {}, so it is not told which configuration to test", stacklevel=1)
    options = read_options(args.options, args.failing)
    runs = [] if args.state is None else _resumed(args.state, options, command)
    try:
        diagnosis = Diagnosis(options, max_size, lies, rounds, runs)
        if runs and not diagnosis.count() and all(run.outcome is not Outcome.FAIL for run in runs):
            diagnosis = Diagnosis(options, max_size, lies, rounds)
        ending = _search(diagnosis, command, args)
    except LimitExceeded as error:
        raise LimitExceeded(f"{error}; for diagnose, try a smaller --max-size or --lies") from None
    text = report(diagnosis, ending)
    if args.json:
        print(json.dumps(_result(diagnosis, ending, text)))
        if ending.verdict is not Verdict.CONFIRMED:
            _say(text)
    else:
        print(text)
    return 0 if ending.verdict is Verdict.CONFIRMED else 1


def _resumed(path: str, options: Options, command: Sequence[str]) -> list[Run]:
    check_writable(path)
    if not os.path.exists(path):
        return []
    earlier, runs = read_state(path, options)
    if earlier != list(command):
        warnings.warn(
            f"{path} holds runs of another test, {short_repr(earlier)}; they still count", stacklevel=1
        )
    _say(f"resuming from {path}, after run {len(runs)}")
    return runs


def _search(diagnosis: Diagnosis, command: Sequence[str], args: argparse.Namespace) -> Ending:
    reproduced = any(run.outcome is Outcome.FAIL for run in diagnosis.runs)
    while isinstance(trial := diagnosis.step(), Trial):
        aim = _AIMS.get(trial.purpose) or (
            f"{math.log2(diagnosis.count()):.1f} bits left, about {diagnosis.runs_left()} runs to go"
        )
        _say(f"run {len(diagnosis.runs) + 1}: {aim}")
        if command:
            configuration = diagnosis.options.configuration(trial.changed)
            outcome, reason = run_command(command, configuration, args.run_timeout)
        else:
            outcome, reason = _ask(diagnosis, trial), "your answer"
        timed_out = outcome is None
        if outcome is None:
            hangs = not reproduced or any(run.timed_out and not run.trial.changed for run in diagnosis.runs)
            outcome = Outcome(args.on_timeout or ("fail" if hangs else "skip"))
        finished = Run(trial, outcome, timed_out)
        reproduced |= outcome is Outcome.FAIL
        # The run is saved before any thinking. One that cannot start a search is not worth keeping.
        if args.state is not None and (reproduced or (outcome is Outcome.PASS and diagnosis.lies)):
            write_state(args.state, diagnosis.options, command, [*diagnosis.runs, finished])
        _say(f"  {outcome.value} ({reason})")
        diagnosis.record(finished)
    return trial


def _ask(diagnosis: Diagnosis, trial: Trial) -> Outcome:
    with configuration_file(diagnosis.options.configuration(trial.changed)) as path:
        _say(f"Try {changes(diagnosis, trial.changed, 100)}.\nAll of it is in {path}")
        while True:
            _say("Does it fail? [y]es, [n]o, [s]kip, [q]uit: ", end="")
            line = sys.stdin.readline() if sys.stdin else ""
            answer = line.strip().lower()
            if not line:
                raise InvalidInput("no answer on standard input; to run a test instead, add -- COMMAND {}")
            if answer in ("q", "quit"):
                raise KeyboardInterrupt
            if answer in _ANSWERS:
                return _ANSWERS[answer]


def _result(diagnosis: Diagnosis, ending: Ending, text: str) -> dict[str, object]:
    options = diagnosis.options
    rules = [options.settings(rule) for rule in ending.rules]
    return {
        "runs": len(diagnosis.runs),
        "rule": rules[0] if rules else None,
        "final_count": decimal_string(diagnosis.count()),
        "verdict": ending.verdict.value,
        "equivalent": rules[1 : MAX_EQUIVALENTS + 1],
        "untested": options.settings(diagnosis.held()),
        "witness": None if rules else options.configuration(diagnosis.runs[ending.run].trial.changed),
        "message": text,
    }


def _say(text: str, end: str = "\n") -> None:
    # A closed terminal is no reason to lose a long search.
    with contextlib.suppress(OSError):
        print(text, end=end, file=sys.stderr, flush=True)
