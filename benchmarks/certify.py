"""Certify the count at the start and after each mistake of Halving on the six small workloads.

Run it from the repository's root: python -m benchmarks.certify [NAME ...]
"""

import argparse
import time
from collections.abc import Callable

import mbformal as mb
from benchmarks.workloads import SMALL, Workload


def certify(workload: Workload, rounds: int, verify: Callable[[mb.Space], int] = mb.verify) -> list[int]:
    """The certified counts. Raises unless each mistake at least halved the one before."""
    learner = mb.Halving(mb.Space(**workload.terms()))
    counts = [verify(learner.space)]
    for x, y in workload.stream(rounds):
        learner.learn_one(x, y)
        if learner.mistakes == len(counts):
            counts.append(verify(learner.space))
            if 2 * counts[-1] > counts[-2]:
                raise AssertionError(f"mistake {learner.mistakes} did not halve the count")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SMALL)}; default: all")
    parser.add_argument("--rounds", type=int, default=1000)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SMALL):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")
    seconds: list[float] = []

    def timed(space: mb.Space) -> int:
        start = time.process_time()
        count = mb.verify(space)
        seconds.append(time.process_time() - start)
        return count

    print("| Workload | Counts certified | CPU seconds in all | Slowest |\n|---|---|---|---|")
    for name in arguments.names or SMALL:
        seconds.clear()
        counts = certify(SMALL[name], arguments.rounds, timed)
        print(f"| {name} | {len(counts)} | {sum(seconds):.1f} | {max(seconds):.2f} |", flush=True)


if __name__ == "__main__":
    main()
