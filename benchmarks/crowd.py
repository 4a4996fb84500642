"""Small spaces alive together under a limit of 6 GB on the address space. Prints one JSON line.

Each has a learner, and they take their rounds in turn. Every count is checked against its closed form.
"""

import json
import os
import random
import resource
import sys
import time

SPACES, ROUNDS, LIMIT = 2000, 10, 6 * 10**9


def crowd(spaces: int) -> dict[str, float]:
    import psutil
    import z3

    import mbformal as mb

    lo, hi, x = z3.BitVecs("lo hi x", 32)
    terms = {"inputs": [x], "rule": z3.And(z3.ULE(lo, x), z3.ULE(x, hi)), "where": z3.ULE(lo, hi)}
    process, draw, learners = psutil.Process(os.getpid()), random.Random(0), []
    before, start = process.memory_info().rss, time.perf_counter()
    try:
        while len(learners) < spaces:
            learners.append(mb.Halving(mb.Space([lo, hi], **terms), eager=True))
    except mb.LimitExceeded as error:
        print(error, file=sys.stderr)
    ends = [(2**32, 0)] * len(learners)
    for _ in range(ROUNDS):
        for i, learner in enumerate(learners):
            learner.learn_one(point := draw.getrandbits(32), True)
            low, high = ends[i] = min(ends[i][0], point), max(ends[i][1], point)
            assert learner.space.count() == (low + 1) * (2**32 - high)
    memory = process.memory_info()
    return {
        "spaces": len(learners),
        "seconds": time.perf_counter() - start,
        "each": (memory.rss - before) / len(learners),
        "address": memory.vms,
        "threads": process.num_threads(),
    }


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))
    print(json.dumps(crowd(int(sys.argv[1]) if sys.argv[1:] else SPACES)))
