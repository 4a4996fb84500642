"""How many runs `mbformal diagnose` needs for planted faults.

    python benchmarks/diagnose.py                 # beside delta debugging, on 1,000 free options
    python benchmarks/diagnose.py MODEL.dimacs    # beside log2 of the candidates, on a feature model

Every run counts, the first and the confirmations too. A wrong rule or an invalid configuration
stops the benchmark.
"""

import argparse
import math
import random
import statistics
import time

import z3

from mbformal.diagnosis.model import Options
from mbformal.diagnosis.runner import Outcome
from mbformal.diagnosis.runs import Run, Trial, Verdict
from mbformal.diagnosis.search import Diagnosis
from mbformal.formats.dimacs import read_dimacs


class Model:
    """Options under clauses, with checks that use none of the code under test."""

    def __init__(self, names, clauses=()):
        self.names, self.clauses = tuple(names), tuple(clauses)
        self.variables = z3.BoolVector("v", len(self.names))
        self.solver = z3.Solver()
        self.solver.add([z3.Or([self.literal(abs(n) - 1, n > 0) for n in clause]) for clause in self.clauses])

    def literal(self, option, value):
        return self.variables[option] if value else z3.Not(self.variables[option])

    def plant(self, seed, size):
        """A random valid configuration, and `size` of its settings of which none implies another."""
        chance = random.Random(seed)
        values = {}
        self.solver.push()
        for option in chance.sample(range(len(self.names)), len(self.names)):
            wish = chance.random() < 0.5
            possible = not self.clauses or self.solver.check(self.literal(option, wish)) == z3.sat
            values[option] = wish == possible
            self.solver.add(self.literal(option, values[option]))
        self.solver.pop()
        options = Options(self.names, tuple(values[i] for i in range(len(self.names))), self.clauses)
        while True:
            cause = set(chance.sample(range(len(self.names)), size))
            if not any(self.implies(options, cause - {option}, {option}) for option in cause):
                return options, cause

    def implies(self, options, some, others):
        held = [self.literal(option, options.failing[option]) for option in some]
        return all(
            self.solver.check(*held, self.literal(o, not options.failing[o])) == z3.unsat for o in others
        )

    def equivalent(self, options, one, other):
        return self.implies(options, one, other) and self.implies(options, other, one)

    def is_valid(self, configuration):
        values = [configuration[name] for name in self.names]
        return all(any(values[abs(n) - 1] == (n > 0) for n in clause) for clause in self.clauses)


def simulate(model, options, test, max_size, lies=0, rounds=0):
    """Diagnose with `test`, which maps the set of changed options to an outcome or to whether it fails."""
    diagnosis = Diagnosis(options, max_size, lies, rounds)
    while isinstance(step := diagnosis.step(), Trial):
        assert model.is_valid(options.configuration(step.changed))
        outcome = test(step.changed)
        diagnosis.record(Run(step, {True: Outcome.FAIL, False: Outcome.PASS}.get(outcome, outcome)))
    return diagnosis, step


def find(model, options, cause, max_size):
    """The runs, and the processor seconds, that it takes to find the cause."""
    start = time.process_time()
    diagnosis, ending = simulate(model, options, cause.isdisjoint, max_size)
    seconds = time.process_time() - start
    assert ending.verdict is Verdict.CONFIRMED
    assert all(model.equivalent(options, cause, rule) for rule in ending.rules)
    return len(diagnosis.runs), seconds


def delta_debugging(count, cause):
    """The different configurations that picire runs, with its default settings."""
    import picire

    tried = set()

    def test(kept, _):
        tried.add(frozenset(kept))
        return picire.Outcome.FAIL if cause <= set(kept) else picire.Outcome.PASS

    assert set(picire.DD(test)(list(range(count)))) == cause
    return len(tried)


def bits(count, max_size):
    return math.log2(sum(math.comb(count, size) for size in range(max_size + 1)))


def beside_delta_debugging(seeds):
    model = Model(f"option{i}" for i in range(1000))
    print("culprits  bits  median runs  picire  ratio  seconds a run")
    for size in (3, 5):
        faults = [model.plant(seed, size) for seed in range(seeds)]
        runs, seconds = zip(*(find(model, options, cause, size) for options, cause in faults), strict=True)
        ours = statistics.median(runs)
        theirs = statistics.median(delta_debugging(1000, cause) for _, cause in faults)
        each = sum(seconds) / sum(runs)
        print(f"{size:8}  {bits(1000, size):4.1f}  {ours:11}  {theirs:6}  {ours / theirs:5.2f}  {each:13.2f}")


def on_feature_models(paths, seeds):
    print("options  bits  culprits  mean runs  most  seconds a run  model")
    for path in paths:
        dimacs = read_dimacs(path)
        model = Model(dimacs.names, dimacs.clauses)
        for label, sizes in (("1 to 3", (1, 2, 3)), ("3", (3,))):
            faults = [model.plant(seed, sizes[seed % len(sizes)]) for seed in range(seeds)]
            runs, seconds = zip(*(find(model, *fault, 3) for fault in faults), strict=True)
            print(
                f"{len(model.names):7}  {bits(len(model.names), 3):4.1f}  {label:>8}  "
                f"{statistics.mean(runs):9.2f}  {max(runs):4}  {sum(seconds) / sum(runs):13.2f}  {path}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="MODEL.dimacs")
    parser.add_argument("--seeds", type=int, default=20, help="planted faults for each line (default: 20)")
    arguments = parser.parse_args()
    if arguments.models:
        on_feature_models(arguments.models, arguments.seeds)
    else:
        beside_delta_debugging(arguments.seeds)
