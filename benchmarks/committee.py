"""Mistakes and CPU time of `Committee` with its defaults, against a hand-written sampler and eager Halving.

    python benchmarks/committee.py [PROTOTYPE.py] [--seed N]

The argument is the prototype, which writes each class by hand in NumPy. It also supplies the tic-tac-toe
table. Without it, that row and the time ratios are left out.
"""

import argparse
import random
import runpy
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import reach
import workloads

import mbformal as mb
from mbformal import limits

ROUNDS = 1000


def timed(work, *arguments, **keywords):
    start = time.process_time()
    return work(*arguments, **keywords), time.process_time() - start


def mistakes(kind, space, stream, **settings):
    return mb.run(kind(space, **settings), stream).mistakes


def planted(features, target):
    draw = random.Random(0)
    instances = [[draw.random() < 0.5 for _ in range(features)] for _ in range(ROUNDS)]
    return [(x, bool(target(x))) for x in instances]


def out_of_reach(prototype):
    """Each class with its stream, and the prototype's like of it as a function of the Boolean columns."""

    def like(terms, slots):
        return lambda columns: prototype["dnf"](terms, slots, np.hstack([columns, ~columns]))

    if prototype:
        rows = [(x, y == "positive") for x, y in prototype["load"]("tic-tac-toe")]
        space = mb.classes.dnf({name: list("xob") for name in rows[0][0]}, terms=8, max_size=3)
        yield "tic-tac-toe, dnf(terms=8, max_size=3)", space, rows, like(8, 3)
    yield "dnf(50, 3)", mb.classes.dnf(50, 3), planted(50, reach.terms(3)), like(3, 4)
    yield "dnf(20, 5)", mb.classes.dnf(20, 5), planted(20, reach.terms(5)), like(5, 4)
    stream = planted(16, reach.weighted)
    yield "halfspaces(16, 3)", mb.classes.halfspaces(16, 3), stream, prototype.get("halfspace")


def columns_of(x):
    return [cell == mark for cell in x.values() for mark in "xob"] if isinstance(x, dict) else x


def main(path, seed):
    prototype = {}
    if path:
        sys.path.insert(0, str(path.resolve().parent))
        prototype = runpy.run_path(str(path))
    print("| Class | Mistakes | CPU s | Prototype's mistakes | Its CPU s | Time ratio |\n" + "|---" * 6 + "|")
    for name, space, stream, like in out_of_reach(prototype):
        wrong, seconds = timed(mistakes, mb.Committee, space, stream, seed=seed)
        peer = "| | |"
        if prototype:
            columns, labels = np.array([columns_of(x) for x, _ in stream]), np.array([y for _, y in stream])
            (theirs, *_), spent = timed(prototype["play"], *like(columns), labels, beta=0.02)
            peer = f"{theirs} | {spent:.1f} | {seconds / spent:.1f} |"
        print(f"| {name} | {wrong} | {seconds:.1f} | {peer}", flush=True)

    print("\n| Workload | Mistakes | CPU s | Eager Halving's mistakes | Ratio |\n" + "|---" * 5 + "|")
    for name in ("sparse", "interval", "box", "dnf", "conj100", "conj1000"):
        workload = workloads.SMALL[name]
        space, stream = mb.Space(**workload.terms()), workload.stream(ROUNDS)
        wrong, seconds = timed(mistakes, mb.Committee, space, stream, seed=seed)
        try:
            exact = limits.within(
                30, limits.DEFAULT_MEMORY, partial(mistakes, eager=True), mb.Halving, space, stream
            )
            peer = f"{exact} | {wrong / exact:.2f}"
        except mb.LimitExceeded:
            peer = "no result in 30 s |"
        print(f"| {name} | {wrong} | {seconds:.1f} | {peer} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
