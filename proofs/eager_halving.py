"""Eager Halving has Halving's bound: the theorems of halving.py on `reference.EagerHalving`."""

import sys

from mbformal.proofs import halving

from mbformal import reference
from mbformal.prover.report import report
from mbformal.prover.theorem import Proof

PROOFS = [
    Proof("eager-halving", "reference.EagerHalving", halving.theorems(reference.EagerHalving, is_eager=True))
]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
