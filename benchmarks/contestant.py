"""One contestant on one workload, in a process of its own so that its peak memory is its own.

Prints a JSON line for each report: rounds done, seconds, peak MiB, and each new mistake with the
count after it. Building the Z3 terms and the stream, and importing, are not timed.
"""

import json
import random
import resource
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import workloads
from experts import EXPERTS, TABLES
from workloads import Stream, Terms, Workload

Mistakes = list[tuple[int, str]]


def report(rounds: int, seconds: float, mistakes: Mistakes) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"rounds": rounds, "seconds": seconds, "peak": peak, "mistakes": mistakes}), flush=True)


def peer(name: str, workload: Workload, stream: Stream) -> tuple[float, Mistakes]:
    if name == "table":
        import numpy  # noqa: F401
    start = time.perf_counter()
    rounds: Iterable[tuple[bool, int]] = (TABLES if name == "table" else EXPERTS)[workload.kind](
        workload.size, stream
    )
    wrong = [(i, count) for i, (prediction, count) in enumerate(rounds) if prediction != stream[i][1]]
    return time.perf_counter() - start, [(i, hex(count)) for i, count in wrong]


def ours(terms: Terms, stream: Stream) -> tuple[float, Mistakes]:
    from mbformal import Halving, Space, run

    start = time.perf_counter()
    trace = run(Halving(Space(**terms)), stream)
    return time.perf_counter() - start, [(step.index, hex(step.after or 0)) for step in trace.steps]


def by_solver(name: str, terms: Terms, stream: Stream) -> None:
    """Ganak or Z3 enumeration in every round. They may be cut off, so they report as they go.

    Ganak runs in this process, and only the time inside it counts, not the writing of its clauses.
    """
    import pyganak

    from mbformal import Halving, Space
    from mbformal.engines.sharpsat import counter

    inside = 0.0

    def ganak(module: str, variables: int, clauses: list[list[int]], shown: range) -> int:
        nonlocal inside
        start = time.perf_counter()
        solver = pyganak.Counter()
        solver.new_vars(variables)
        solver.add_clauses(clauses)
        count = solver.count()
        inside += time.perf_counter() - start
        return count

    counter.count_models = ganak
    start = time.perf_counter()
    learner = Halving(Space(**terms, engine="sharpsat" if name == "ganak" else "enumerate"))
    mistakes: Mistakes = []
    for i, (x, y) in enumerate(stream):
        learner.learn_one(x, y)
        if learner.mistakes > len(mistakes):
            mistakes.append((i, hex(learner.space.count())))
        report(i + 1, inside if name == "ganak" else time.perf_counter() - start, mistakes)


def main(which: str, name: str, rounds: str, repeats: str, data: str) -> None:
    workload = (workloads.SMALL | workloads.OTHERS).get(which) or workloads.mushroom(
        Path(data), int(which.removeprefix("mushroom"))
    )
    stream = workload.stream(int(rounds))
    if name in ("expert", "table"):
        results = [peer(name, workload, stream) for _ in range(int(repeats))]
    else:
        terms = workload.terms()
        if name in ("ganak", "enumerate"):
            return by_solver(name, terms, stream)
        if name == "reversed":
            terms["params"].reverse()
        elif name == "shuffled":
            random.Random(0).shuffle(terms["params"])
        results = [ours(terms, stream) for _ in range(int(repeats))]
    return report(len(stream), *sorted(results)[len(results) // 2])


if __name__ == "__main__":
    main(*sys.argv[1:])
