"""The theorems, one script for each learner. Each runs alone, and `mbformal prove` runs them all."""

from collections.abc import Iterator
from importlib import import_module

from mbformal.prover.theorem import Proof

SCRIPTS = (
    "halving",
    "symbolic_halving",
    "eager_halving",
    "plurality",
    "con",
    "weighted_majority",
    "folk",
    "counting",
    "lies",
    "standard_optimal",
    "perceptron",
    "winnow",
    "elimination",
    "longest_survivor",
)


def shipped() -> Iterator[Proof]:
    for name in SCRIPTS:
        yield from import_module(f"mbformal.proofs.{name}").PROOFS
