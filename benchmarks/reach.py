"""Which named classes are in reach: Halving on 300 random instances, with an adversary's labels."""

import random
import time

import mbformal as mb
from mbformal import classes

ROUNDS = 300
SECONDS = 15
CLASSES = [
    (classes.thresholds, 2**200),
    (classes.boxes, (2**16,) * 8),
    (classes.conjunctions, 2000),
    (classes.disjunctions, 1000, 5),
    (classes.parities, 1000),
    (classes.k_cnf, 12, 3),
    (classes.dnf, 50, 2),
    (classes.dnf, 20, 3),
    (classes.dnf, 50, 3),
    (classes.decision_lists, 20, 5),
    (classes.decision_lists, 100, 10),
    (classes.decision_trees, 20, 2),
    (classes.decision_trees, 20, 3),
    (classes.halfspaces, 8, 3),
    (classes.halfspaces, 16, 3),
]


def played(space: mb.Space) -> str:
    """A random member of these classes is nearly constant, so an adversary gives the labels.

    It contradicts the prediction whenever a tenth of the survivors, or more, allow that.
    """
    draw = random.Random(0)
    start = time.perf_counter()
    learner = mb.Halving(space)
    sizes = [variable.size for variable in space._problem.input_variables]
    for done in range(ROUNDS):
        x = [draw.randrange(size) for size in sizes]
        try:
            votes = learner.space.votes(x)
            minority = min(votes, key=votes.get)
            learner.learn_one(x, minority if 10 * votes[minority] >= sum(votes.values()) else not minority)
        except mb.LimitExceeded:
            return f"no: a limit in round {done + 1}"
        if time.perf_counter() - start > SECONDS:
            return f"no: {done + 1} rounds in {SECONDS} s"
    return f"yes: {learner.mistakes} mistakes, {time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    print("| Class | Bits | In reach |\n|---|---|---|")
    for family, *sizes in CLASSES:
        space = family(*sizes, engine="bdd", timeout=SECONDS)
        call = f"{family.__name__}({', '.join(map(str, sizes))})"
        call = call.replace(str(2**200), "2**200").replace(str((2**16,) * 8), "(2**16,) * 8")
        print(f"| `{call}` | {space.count().bit_length() - 1} | {played(space)} |", flush=True)
