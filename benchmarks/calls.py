"""How many calls of the library's own functions one mistake on the README's interval takes."""

import sys
from pathlib import Path
from typing import Any

import z3

import mbformal as mb


def calls() -> list[str]:
    """Closures, comprehensions and properties count too."""
    lo, hi, x = z3.BitVecs("lo hi x", 32)
    space = mb.Space([lo, hi], inputs=[x], rule=z3.And(z3.ULE(lo, x), z3.ULE(x, hi)), where=z3.ULE(lo, hi))
    learner, package, seen = mb.Halving(space), str(Path(mb.__file__).parent), []
    learner.predict_one(5)  # the first round also builds the rule's closures

    def note(frame: Any, event: str, argument: Any) -> None:
        if event == "call" and frame.f_code.co_filename.startswith(package):
            seen.append(frame.f_code.co_qualname)

    sys.setprofile(note)
    learner.learn_one(7, True)
    sys.setprofile(None)
    assert learner.mistakes == 1
    return seen


if __name__ == "__main__":
    print(*(seen := calls()), f"{len(seen)} calls", sep="\n")
