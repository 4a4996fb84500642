"""`mbformal learn`: Halving over the rows of a table."""

import argparse
import json
import os
from dataclasses import fields
from typing import Any

from mbformal.cli import output, picture
from mbformal.cli.options import add_limits, at_least, memory
from mbformal.cli.progress import Progress
from mbformal.errors import Error, InvalidInput, decimal_string
from mbformal.files.atomic import check_writable
from mbformal.jobs import learn, named_class
from mbformal.jobs.request import Request
from mbformal.jobs.session import Session, prepare, save
from mbformal.limits import within
from mbformal.protocol import settings_of
from mbformal.saving.kinds import check_intact
from mbformal.tables.table import DELIMITERS, open_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s DATA --label COL (--class NAME[:key=value,...] | --space FILE | --resume FILE) [options]"
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = f"COL is a name or a 1-based number.\n\nclasses:\n{named_class.all_usages()}"
    parser.add_argument("data", metavar="DATA", help="the table; - is standard input")

    add = parser.add_argument_group("the table").add_argument
    add("--label", required=True, metavar="COL", help="the column to predict")
    add("--positive", metavar="VALUE", help="the label that counts as true; all others are false")
    add("--no-header", action="store_true", help="the first row is data")
    for option, text in {
        "--ignore": "leave a column out",
        "--numeric": "test a column by thresholds",
        "--categorical": "take a column's cells as categories, exactly as written",
    }.items():
        add(option, action="append", default=[], metavar="COL", help=f"{text} (repeatable)")
    add(
        "--cuts",
        type=at_least(1),
        default=256,
        metavar="N",
        help="most thresholds for a column (default: 256)",
    )
    add("--delimiter", choices=DELIMITERS, help="what separates cells (default: detected)")
    add("--decimal", choices=["point", "comma"], help="the decimal mark (default: detected)")
    add("--shuffle", type=int, metavar="SEED", help="order the rows as random.Random(SEED).shuffle does")

    group = parser.add_argument_group("the learner")
    add = group.add_mutually_exclusive_group().add_argument
    add("--class", dest="named_class", metavar="NAME[:key=value,...]", help="one of the classes below")
    add("--space", metavar="FILE", help="an SMT-LIB file that defines a function `rule`, or a saved space")
    add = group.add_argument
    add("--eager", action="store_true", help="shrink the space every round, not only on mistakes")
    add("--lies", type=at_least(0), metavar="K", help="keep a bound when up to K labels are wrong")
    add("--resume", metavar="FILE", help="go on with a saved run")

    add = parser.add_argument_group("results").add_argument
    add("--save", metavar="FILE", help="save the run, for --resume and mbformal verify")
    add("--plot", metavar="FILE", help=picture.HELP)
    add("--json", action="store_true", help="print the result as one JSON object")
    add_limits(parser)


def run(args: argparse.Namespace) -> int:
    # An unset shell variable must not start a run afresh.
    for option, value in {
        "--class": args.named_class,
        "--space": args.space,
        "--resume": args.resume,
    }.items():
        if value == "":
            raise InvalidInput(f"{option} is empty")
    if not (args.named_class or args.space or args.resume):
        raise InvalidInput("say what to learn with --class, --space or --resume (see mbformal learn --help)")
    request = Request(**{field.name: getattr(args, field.name) for field in fields(Request)})
    layout: dict[str, Any] = {"header": not args.no_header, "delimiter": DELIMITERS.get(args.delimiter)}

    def job() -> tuple[Session, Any, int, dict[str, Any]]:
        _check_outputs(args)
        with open_table(args.data, known=args.label, **layout) as table:
            session = prepare(request, table)
            earlier = session.learner.mistakes
            try:
                trace = learn.learn(session, learn.ordered(session, request), table.source, progress.show)
            except Error:
                output.remark(output.table(session.summary))
                raise
            session.schema.rounds += trace.rounds
            # Saved first: the search for a rule can still run into a limit.
            if args.save:
                save(session, args.save)
            progress.text = "choosing a rule"
            return session, trace, earlier, learn.result(session)

    with Progress("reading") as progress:
        session, trace, earlier, result = within(args.timeout, memory(args), job)
    if args.plot:
        picture.draw(trace, args.plot, earlier)
    _report(session, result, as_json=args.json)
    return 0


def _check_outputs(args: argparse.Namespace) -> None:
    if args.plot is not None:
        picture.check_picture(args.plot)
        _refuse_overwrite("--plot", args.plot, args.data, args.space, args.resume, args.save)
    if args.save is not None:
        check_writable(args.save)
        _refuse_overwrite("--save", args.save, args.space)
        # An empty file is what mktemp leaves.
        if args.save != args.resume and os.path.exists(args.save) and os.path.getsize(args.save):
            try:
                check_intact(args.save)
            except InvalidInput as error:
                raise InvalidInput(f"--save replaces only an intact saved file. {error}") from None


def _refuse_overwrite(option: str, target: str, *used: str | None) -> None:
    if os.path.realpath(target) in [os.path.realpath(path) for path in used if path]:
        raise InvalidInput(f"{option} would overwrite {target}, which this run uses")


def _report(session: Session, result: dict[str, Any], *, as_json: bool) -> None:
    setting = session.summary | {"engine": session.learner.space.engine}
    if as_json:
        output.remark(output.table(setting))
        print(
            json.dumps(
                result | {key: decimal_string(result[key]) for key in ("initial_count", "final_count")}
            )
        )
        return
    outcome = {
        "rounds": f"{result['rounds']:,}",
        "mistakes": f"{result['mistakes']:,}, against a bound of {result['mistake_bound']:,}",
        "hypotheses": output.size(result["initial_count"]),
        "survivors": output.size(result["final_count"]),
        "rule": result["rule"],
        "rule errors": f"{result['rule_errors']:,} of {session.examples.rows:,} rows",
    }
    if (
        result["rule_errors"] > settings_of(session.learner)["lies"]
        and not settings_of(session.learner)["eager"]
    ):
        outcome["rule errors"] += " (without --eager, rows that the vote got right remove no rule)"
    print(output.table(setting | outcome))
