"""`mbformal diagnose`: find which options make a command fail."""

import argparse
import json

from mbformal.cli.options import at_least, seconds
from mbformal.cli.output import remark
from mbformal.diagnosis.cluster import workers
from mbformal.diagnosis.context import Context
from mbformal.diagnosis.job import Job, as_json
from mbformal.diagnosis.reading import read_problem
from mbformal.diagnosis.report import result, so_far
from mbformal.diagnosis.runner import FORMS, command_for
from mbformal.diagnosis.runs import Verdict
from mbformal.diagnosis.search import Search
from mbformal.errors import InvalidInput, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--failing",
        required=True,
        metavar="FILE",
        help="what fails: one item to a line, or JSON from option to value",
    )
    add(
        "--options",
        metavar="FILE",
        help="JSON from option to its values, DIMACS, SMT-LIB, or a name to a line",
    )
    add(
        "--passing", metavar="FILE", help="a configuration that passes; only what differs from it is searched"
    )
    add("--history", metavar="TABLE", help="past runs: the options, and a last column that says if it failed")
    add(
        "--as",
        dest="form",
        choices=FORMS,
        default="json",
        help="how the test gets a configuration (default: json)",
    )
    add("--all", action="store_true", help="find every cause, not just one")
    add("--flaky", action="store_true", help="the test fails at unknown rates, with the cause and without")
    add(
        "--confidence", type=float, metavar="P", help="with --flaky, stop at this probability (default: 0.99)"
    )
    add("--lies", type=at_least(0), default=0, metavar="K", help="allow up to K runs with a wrong outcome")
    add("--confirm", type=at_least(0), default=0, metavar="N", help="confirm with N more rounds of runs")
    add("--max-size", type=at_least(1), metavar="N", help="accept no cause of more than N options")
    add("--jobs", type=at_least(1), metavar="N", help="runs at once (default: 1, or the cluster's threads)")
    add("--scheduler", metavar="ADDRESS", help="make the runs on this Dask cluster")
    add("--run-timeout", type=seconds, metavar="S", help="end a run and its child processes after S seconds")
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
        help="the test; {} becomes the configuration, as --as says. Without it, you are asked",
    )
    parser.epilog = (
        "The test's status: 0 good; 125 cannot be tested; 126 and 127 stop the search; "
        "anything else, a crash included, is the failure."
    )


def run(args: argparse.Namespace) -> int:
    words = args.command[1:] if args.command[:1] == ["--"] else args.command
    _check(args, words)
    problem = read_problem(args.failing, args.options, args.passing, args.history)
    command = command_for(words, args.form, args.run_timeout, problem.options)
    patient = args.flaky or args.lies > 0
    job = Job(problem.options, command, remark, on_timeout=args.on_timeout, state=args.state, patient=patient)
    with workers(command, args.jobs, args.scheduler) as (executor, jobs):
        confidence = 0.99 if args.confidence is None else args.confidence
        log = job.log(executor, jobs)
        search = Search(
            Context(problem, log, args.flaky, confidence, args.all, args.lies, args.confirm, args.max_size)
        )
        try:
            search.finish()
        except BaseException:
            if log.runs:
                remark(so_far(search))
            raise
    diagnosis = result(search)
    if diagnosis.verdict == Verdict.ALWAYS_FAILS.value:
        job.forget()
    print(json.dumps(as_json(search, diagnosis)) if args.json else diagnosis)
    if args.json and not diagnosis.causes:
        remark(diagnosis.message)
    return 0 if diagnosis.causes else 1


def _check(args: argparse.Namespace, words: list[str]) -> None:
    if args.flaky and (args.lies or args.confirm):
        raise InvalidInput("--flaky takes the place of --lies and --confirm; to be surer, raise --confidence")
    if args.confidence is not None and not args.flaky:
        warn("--confidence has no effect without --flaky")
    if not words and (args.scheduler or args.jobs not in (None, 1) or args.form == "args"):
        raise InvalidInput("--jobs, --scheduler and --as args need a test to run: add -- COMMAND {}")
    if words and args.form in ("json", "lines") and not any("{}" in word for word in words):
        warn("the command has no {}, so it is not told which configuration to test")
