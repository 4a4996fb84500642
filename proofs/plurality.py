"""Halving's bound holds for any number of labels: the theorems of halving.py on `reference.Plurality`.

The true label has no more votes than the predicted one, so on a mistake it has at most half.
"""

import sys

from mbformal.proofs import halving

from mbformal import reference
from mbformal.prover.report import report
from mbformal.prover.theorem import Proof

PROOFS = [
    Proof(
        "plurality",
        "reference.Plurality, on any number of ordered labels",
        halving.theorems(reference.Plurality, several=True),
    ),
    Proof("plurality-boolean", "reference.Plurality, on Booleans", halving.theorems(reference.Plurality)),
]

if __name__ == "__main__":
    sys.exit(report(PROOFS))
