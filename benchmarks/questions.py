"""Questions and thinking time of `Inquiry` on classes whose votes or proofs are hard.

    python benchmarks/questions.py FILE.py [NAME ...] [--seed N]

The file defines a function for each name, which gives a space and its target's parameters.
"""

import argparse
import runpy
import time

import z3

import mbformal as mb

MOST_QUESTIONS = {"pricing": 25, "crc32": 3, "crc8": 10, "automaton": 100}


def value(constant, code):
    return z3.BoolVal(code) if z3.is_bool(constant) else constant.sort().cast(code)


def plugged(term, constants, codes):
    return z3.substitute(term, *((constant, value(constant, codes[str(constant)])) for constant in constants))


def label(rule, space, x):
    """By Z3 alone, so that the answers owe nothing to the library."""
    result = z3.simplify(plugged(rule, space.inputs, x))
    return z3.is_true(result) if z3.is_bool(result) else result.as_long()


def same(space, one, other):
    """By Z3, or for one narrow bit-vector, where a CRC stalls it, on every value."""
    first, *more = space.inputs
    if not more and z3.is_bv(first) and first.size() <= 16:
        differ = z3.simplify(one != other)
        cases = () if z3.is_false(differ) else range(2 ** first.size())
        return not any(label(differ, space, {str(first): x}) for x in cases)
    solver = z3.Solver()
    solver.add(space.domain, one != other)
    return solver.check() == z3.unsat


def play(space, target, seed):
    truth, waits = plugged(space.rule, space.params, target), []
    start = time.process_time()
    inquiry = mb.Inquiry(space, seed=seed)
    while True:
        x = inquiry.ask()
        waits.append(time.process_time() - start)
        if x is None:
            break
        y = label(truth, space, x)
        start = time.process_time()
        inquiry.tell(x, y)
    found = next(iter(inquiry.space))
    return waits, same(space, truth, plugged(space.rule, space.params, found.params))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classes")
    parser.add_argument("names", nargs="*", default=list(MOST_QUESTIONS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    classes = runpy.run_path(arguments.classes)
    print(
        "| Class | Questions | At most | Right | Thinking, CPU s | Longest wait |\n|---|---|---|---|---|---|"
    )
    for name in arguments.names:
        waits, right = play(*classes[name](), arguments.seed)
        cells = name, len(waits) - 1, MOST_QUESTIONS.get(name, ""), "yes" if right else "NO"
        print("|", " | ".join(map(str, cells)), f"| {sum(waits):.1f} | {max(waits):.1f} |", flush=True)
