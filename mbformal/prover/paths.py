"""Every path through a piece of code, found by running it again for each fork."""

from collections.abc import Callable, Iterator
from typing import Any

import z3

from mbformal.circuit.solver import conjunction, satisfiable, solver_for
from mbformal.errors import LimitExceeded
from mbformal.limits import check

MAX_PATHS = 2000


def remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """Every path builds the same terms again, and that is slow. The arguments are kept for their ids."""
    results: dict[Any, Any] = {}

    def recall(*args: Any) -> Any:
        key = tuple([a.get_id() if isinstance(a, z3.AstRef) else (type(a), a) for a in args])
        if key not in results:
            results[key] = function(*args), args
        return results[key][0]

    return recall


applied = remembered(lambda function, *args: function(*args))


class Unmet(Exception):
    """The theorem's premise does not hold here."""


class Path:
    """One run: the `facts` assumed or decided so far, and the `flags`, which no fact mentions.

    Each branch that is not taken is either queued in `search.pending`, or shown impossible by Z3
    and filed in `search.closed`. So the paths and the closed branches cover every case. No proof
    uses `exact`: it picks the cases in which each symbol has the value that CPython would compute.
    """

    def __init__(self, search: "PathExplorer", script: list[bool]) -> None:
        self.facts: list[Any] = []
        self.flags: dict[Any, bool] = {}
        self.exact: list[Any] = []
        self.symbols: dict[str, Any] = {}
        self.assumed: dict[str, None] = {}
        self.known: dict[Any, Any] = {}  # what has a symbol or a value already
        self._search, self._script, self._turn = search, script, 0

    def flag(self, name: Any) -> bool:
        """Either value, and the same for the same name."""
        if name not in self.flags:
            self.flags[name] = self._next(self._fork)
        return self.flags[name]

    def decide(self, condition: Any) -> bool:
        """The value of a Z3 formula on this path. Where Z3 cannot tell quickly, both are tried."""
        sides = applied(z3.Not, condition), condition
        if (key := ("decided", id(sides[0]))) not in self.known:
            possible = (self._search.possible([*self.facts, side], thorough=False) for side in sides)
            self.known[key] = self._next(lambda: not next(possible) or (next(possible) and self._fork()))
            self.facts.append(sides[self.known[key]])
        return self.known[key]

    def surely(self, condition: Any) -> bool:
        """Whether the facts imply the formula. This never forks."""
        if isinstance(condition, bool):
            return condition
        if not self.known.get(key := ("sure", id(other := applied(z3.Not, condition)))):
            self.known[key] = self._next(lambda: not self._search.possible([*self.facts, other]))
        return self.known[key]

    def _next(self, answer: Callable[[], bool]) -> bool:
        if self._turn == len(self._script):
            self._script.append(answer())
        self._turn += 1
        return self._script[self._turn - 1]

    def _fork(self) -> bool:
        self._search.pending.append([*self._script, False])
        return True


class PathExplorer:
    """Iterating gives a fresh `Path` for each run that is still needed."""

    def __init__(self) -> None:
        self.pending: list[list[bool]] = [[]]
        self.closed: list[Any] = []
        self._answers: dict[frozenset[int], Any] = {}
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
        for seed in range(8):  # on products of symbols, Z3 is either quick or lost, by luck
            check()
            (solver := solver_for(*facts)).set("random_seed", seed, "rlimit", 300_000, "ctrl_c", False)
            if (answer := solver.check()) != z3.unknown:
                return solver.model() if answer == z3.sat else None
        solver = solver_for(*facts)
        return solver.model() if satisfiable(solver) else None

    def possible(self, facts: list[Any], thorough: bool = True) -> bool:
        key = frozenset(map(id, facts))  # each answer keeps its facts, so that their ids stay theirs
        answer = known = self._answers.get(key, [None])[0]
        if answer is None:
            whole = conjunction(facts)
            self._quick.push()
            try:
                z3.Z3_solver_assert(self._quick.ctx.ref(), self._quick.solver, whole.ast)
                answer = {z3.Z3_L_TRUE: "sat", z3.Z3_L_FALSE: "unsat"}.get(self._quick.check().r, "unknown")
            finally:
                self._quick.pop()
        if answer == "unknown" and thorough:
            answer = "unsat" if self.model(facts) is None else "sat"
        if answer == "unsat" and known != "unsat":
            self.closed.append(conjunction(facts))
        self._answers[key] = answer, facts
        return answer != "unsat"
