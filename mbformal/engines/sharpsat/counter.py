"""A projected model counter in a child process, since none can be limited or interrupted in ours."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from mbformal import limits
from mbformal.errors import LimitExceeded

INSTALL = 'install the sharpsat extra: pip install ".[sharpsat]" in a clone of mbformal'


def installed(projected: bool = False) -> list[str]:
    """The counters at hand, the faster first: d4 on plain formulas, Ganak on projected ones."""
    modules = ("pyganak", "py_d4") if projected else ("py_d4", "pyganak")
    return [module for module in modules if find_spec(module) is not None]


def count_models(module: str, variables: int, clauses: Sequence[Sequence[int]], shown: Sequence[int]) -> int:
    """The assignments to the `shown` variables, at least one, that extend to a model of the clauses."""
    import tempfile

    from mbformal.processes import run_child

    max_memory = limits.current().max_memory
    with tempfile.TemporaryDirectory(prefix="mbformal-") as folder:
        problem, answer = Path(folder, "problem.cnf"), Path(folder, "answer")
        lines = [f"p cnf {variables} {len(clauses)}"]
        if len(shown) < variables:
            lines.append(f"c p show {' '.join(map(str, shown))} 0")
        lines += [" ".join(map(str, clause)) + " 0" for clause in clauses]
        problem.write_text("\n".join(lines) + "\n")
        script = Path(__file__).with_name("counter_child.py")
        ended = run_child([sys.executable, "-P", script, module, problem, answer], max_memory=max_memory)
        if ended.cut:
            raise LimitExceeded(
                f"the model counter needs more than {limits.memory_limit(max_memory)}; "
                "raise it, or try a smaller class"
            )
        if ended.status or not answer.exists():
            raise LimitExceeded(f'the model counter {module} failed; try engine="bdd". It ended with {ended}')
        return int(answer.read_text(), 16)
