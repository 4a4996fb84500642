"""Which named classes are in reach: Halving on 300 uniform instances, labelled by a planted member."""

import random
import time

import mbformal as mb
from mbformal import classes

ROUNDS = 300
SECONDS = 20


def terms(count):
    return lambda x: any(x[3 * t] and x[3 * t + 1] and not x[3 * t + 2] for t in range(count))


def chain(length):
    return lambda x: next((i % 2 == 0 for i in range(length) if x[i]), False)


def tree(depth):
    def label(x):
        node = 0
        for _ in range(depth):
            node = 2 * node + 1 + x[node]
        return node % 2 == 0

    return label


def weighted(x):
    return sum((1 + i // 2 % 3) * (-1) ** i * value for i, value in enumerate(x)) >= 0


# The class, its arguments (the first is the number of features), and the target.
CLASSES = [
    (classes.disjunctions, (1000, 5), lambda x: x[1] or not x[500]),
    (classes.parities, (1000,), lambda x: sum(x[::3]) % 2 == 1),
    (classes.k_cnf, (20, 2), lambda x: (x[0] or x[1]) and (x[2] or not x[3])),
    (classes.k_cnf, (12, 3), lambda x: not terms(3)(x)),
    (classes.dnf, (50, 2), terms(2)),
    (classes.dnf, (20, 3), terms(3)),
    (classes.dnf, (50, 3), terms(3)),
    (classes.dnf, (20, 5), terms(5)),
    (classes.decision_lists, (20, 5), chain(5)),
    (classes.decision_lists, (100, 10), chain(10)),
    (classes.decision_trees, (20, 3), tree(3)),
    (classes.decision_trees, (20, 4), tree(4)),
    (classes.halfspaces, (8, 3), weighted),
    (classes.halfspaces, (16, 3), weighted),
]


def played(space, features, target):
    draw = random.Random(0)
    start = time.perf_counter()
    learner = mb.Halving(space)
    for done in range(ROUNDS):
        x = [draw.random() < 0.5 for _ in range(features)]
        try:
            learner.learn_one(x, target(x))
        except mb.LimitExceeded:
            return f"no: round {done + 1} passes {SECONDS // 2} s or 2 GiB"
        if time.perf_counter() - start > SECONDS:
            return f"no: {done + 1} rounds in {SECONDS} s"
    return f"yes: {learner.mistakes} mistakes, {time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    print("| Class | Bits | In reach |\n|---|---|---|")
    for family, sizes, target in CLASSES:
        space = family(*sizes, engine="bdd", timeout=SECONDS / 2)
        call = f"{family.__name__}({', '.join(map(str, sizes))})"
        print(
            f"| `{call}` | {space.count().bit_length() - 1} | {played(space, sizes[0], target)} |", flush=True
        )
