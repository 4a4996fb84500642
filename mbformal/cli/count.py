"""`mbformal count`: the exact number of models of a constraint file."""

import argparse

from mbformal.cli.options import add_limits, memory
from mbformal.cli.output import remark
from mbformal.cli.progress import Progress
from mbformal.errors import decimal_string
from mbformal.formats.constraints import read_space
from mbformal.limits import within
from mbformal.space.space import Space


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="DIMACS or SMT-LIB, plain or compressed; - is standard input"
    )
    add_limits(parser)


def run(args: argparse.Namespace) -> int:
    def counted() -> tuple[Space, int]:
        space = read_space(args.file, engine=args.engine or "auto", max_memory=memory(args))
        progress.text = "counting"
        return space, space.count()

    with Progress("reading") as progress:
        space, count = within(args.timeout, memory(args), counted)
    print(decimal_string(count))
    remark(f"engine: {space.engine}")
    return 0
