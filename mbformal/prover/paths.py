"""Every path through a piece of code, found by running it again for each fork."""

from collections.abc import Iterator
from typing import Any

import z3

from mbformal.circuit.solver import conjunction, satisfiable, solver_for
from mbformal.errors import LimitExceeded

MAX_PATHS = 2000


class Unmet(Exception):
    """The theorem's premise does not hold here."""


class Path:
    """One run: the `facts` assumed or decided so far.

    Each branch that is not taken is either queued in `search.pending`, or shown impossible by Z3
    and filed in `search.closed`. So the paths and the closed branches cover every case.
    """

    def __init__(self, search: "PathExplorer", script: list[bool]) -> None:
        self.facts: list[Any] = []
        self.symbols: dict[str, Any] = {}
        self._search = search
        self._script = script
        self._decided: dict[int, tuple[Any, bool]] = {}  # holds each term, so that its id stays its own

    def decide(self, condition: Any, *, free: bool = False) -> bool:
        """The value of a Z3 formula on this path. If it is `free`, both are tried without asking Z3."""
        key, turn = condition.get_id(), len(self._decided)
        if key not in self._decided:
            if turn == len(self._script):
                self._script.append(self._fork(condition, free))
            self._decided[key] = condition, self._script[turn]
            self.facts.append(condition if self._script[turn] else _negated(condition))
        return self._decided[key][1]

    def _fork(self, condition: Any, free: bool) -> bool:
        if not (free or self._search.possible([*self.facts, condition])):
            return False
        if free or self._search.possible([*self.facts, _negated(condition)]):
            self._search.pending.append([*self._script, False])
        return True


def _negated(condition: Any) -> Any:
    """`z3.Not` without its slow checks."""
    return z3.BoolRef(z3.Z3_mk_not(condition.ctx.ref(), condition.ast), condition.ctx)


class PathExplorer:
    """Iterating gives a fresh `Path` for each run that is still needed."""

    def __init__(self) -> None:
        self.pending: list[list[bool]] = [[]]
        self.closed: list[Any] = []
        # Most queries are tiny. A time-out would cost each a thread, so they get a limit on steps.
        self._quick = z3.Solver()
        self._quick.set("rlimit", 20_000, "ctrl_c", False)

    def __iter__(self) -> Iterator[Path]:
        for _ in range(MAX_PATHS):
            yield Path(self, self.pending.pop())
            if not self.pending:
                return
        raise LimitExceeded(f"the code has more than {MAX_PATHS} paths")

    def model(self, facts: list[Any]) -> Any:
        """Values that satisfy the facts, or `None`. `LimitExceeded` if Z3 cannot tell."""
        solver = solver_for(*facts)
        return solver.model() if satisfiable(solver) else None

    def possible(self, facts: list[Any]) -> bool:
        branch = conjunction(facts)
        self._quick.push()
        try:
            z3.Z3_solver_assert(branch.ctx.ref(), self._quick.solver, branch.ast)
            answer = self._quick.check()
        finally:
            self._quick.pop()
        if answer == z3.sat or (answer == z3.unknown and self.model(facts) is not None):
            return True
        self.closed.append(branch)
        return False
