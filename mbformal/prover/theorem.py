"""Theorems and their verdicts. Only `Theorem.check` and `Derivation.check` say "proved"."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from types import CodeType
from typing import Any, Literal

import z3

from mbformal.circuit.solver import conjunction, disjunction
from mbformal.errors import LimitExceeded
from mbformal.limits import DEFAULT_MEMORY, within
from mbformal.prover.cases import HISTORY, SIZE, Symbolic
from mbformal.prover.interpreter import Interpreter
from mbformal.prover.paths import PathExplorer, Unmet
from mbformal.prover.replay import MAX_REPLAYED, Replay, replay
from mbformal.prover.source import Refused
from mbformal.prover.values import Fault

TIMEOUT = 60.0
Status = Literal["proved", "refuted", "undecided", "vacuous"]


@dataclass(frozen=True)
class Verdict:
    """`example` is the witness of a proof, or the smallest counterexample. `read` is the code that
    was interpreted. `obligation` is a Z3 formula that is unsatisfiable just if no case fails.
    """

    status: Status
    notes: tuple[str, ...] = ()
    example: Replay | None = None
    read: tuple[CodeType, ...] = ()
    obligation: Any = None


@dataclass(frozen=True)
class Theorem:
    """`body(case, *args)` draws a case, assumes premises, runs code and returns the conclusion."""

    statement: str
    body: Callable[..., bool]
    args: tuple[Any, ...] = ()

    def about(self, *args: Any, given: str = "") -> "Theorem":
        return replace(self, args=args, statement=f"{given}, {self.statement}" if given else self.statement)

    def check(self, timeout: float = TIMEOUT) -> Verdict:
        """Decide it for every case. Code that is not modelled raises `Refused`."""
        runs = _Runs(self)

        def decide() -> Verdict:
            runs.explore()
            obligation = disjunction(runs.search.closed + [facts for facts, _ in runs.failed])
            return replace(runs.refutation() if runs.failed else runs.proof(), obligation=obligation)

        try:
            verdict = within(timeout, DEFAULT_MEMORY, decide)
        except LimitExceeded as limit:
            verdict = Verdict("undecided", (str(limit),))
        except RecursionError:
            verdict = Verdict("undecided", ("the code is nested too deeply",))
        return replace(verdict, read=tuple(runs.read))


def theorem(statement: str) -> Callable[[Callable[..., bool]], Theorem]:
    return lambda body: Theorem(statement, body)


@dataclass
class _Runs:
    theorem: Theorem
    search: PathExplorer = field(default_factory=PathExplorer)
    passed: list[list[Any]] = field(default_factory=list)
    failed: list[tuple[Any, str]] = field(default_factory=list)
    symbols: dict[str, Any] = field(default_factory=dict)
    read: dict[CodeType, None] = field(default_factory=dict)
    guessed: set[str] = field(default_factory=set)

    def explore(self) -> None:
        for path in self.search:
            interpreter = Interpreter(path)
            case = Symbolic(interpreter)
            try:
                holds = interpreter.call(self.theorem.body, case, *self.theorem.args) is True
                failure = None if holds else "the claim is false"
            except Unmet:
                continue
            except Fault as fault:
                failure = "the code raises " + " at ".join(fault.args)
            except Refused as refused:
                raise self._blamed(refused, interpreter.left) from None
            finally:
                self.read |= interpreter.read
            self.symbols |= path.symbols
            self.guessed.update(case.guessed)
            if failure is None:
                self.passed.append(path.facts)
            elif self.search.possible(path.facts):
                self.failed.append((conjunction(path.facts), failure))

    def _blamed(self, refused: Refused, left: list[CodeType]) -> Refused:
        """Where a theorem cannot use what the learner gave it, name the method that ran last."""
        scripts = Path(self.theorem.body.__code__.co_filename).parent
        others = [code for code in left if Path(code.co_filename).parent != scripts]
        if Path(refused.file).parent != scripts or not others:
            return refused
        what = f"a value from {others[-1].co_qualname}, which leads to {refused.what}"
        return Refused(others[-1].co_filename, others[-1].co_firstlineno, what)

    def proof(self) -> Verdict:
        """No path fails. That counts once CPython has run a case that meets the premises."""
        small = self._measure(SIZE) + self._measure(f"{HISTORY}removed") <= MAX_REPLAYED
        for facts in self.passed:
            if (model := self.search.model([*facts, small])) is not None:
                witness = self._replay(model)
                if witness.holds:
                    return Verdict("proved", example=witness)
                return Verdict("undecided", ("CPython does not confirm the solver's witness:",), witness)
        if any(self.search.model(facts) is not None for facts in self.passed):
            return Verdict("undecided", ("every case that meets the premises is too large to run",))
        return Verdict("vacuous", ("no case meets the premises",))

    def refutation(self) -> Verdict:
        facts = [disjunction([facts for facts, _ in self.failed])]
        history = self._minimise(facts, self._measure(HISTORY))
        self._minimise(facts, self._measure(SIZE))
        model = self.search.model(facts)
        if history and self.guessed:
            names = ", ".join(f"self.{name}" for name in sorted(self.guessed))
            return Verdict(
                "undecided", (f"fails in a state that may never occur: no invariant ties in {names}",)
            )
        example = self._replay(model)
        if example.holds is False:
            return Verdict("refuted", example=example)
        if example.size > MAX_REPLAYED:
            why = next(why for facts, why in self.failed if z3.is_true(model.eval(facts, True)))
            return Verdict("refuted", (f"{why} in this case, which is too large to replay:",), example)
        return Verdict("undecided", ("CPython does not confirm the solver's counterexample:",), example)

    def _measure(self, prefix: str) -> Any:
        return z3.Sum(
            [z3.IntVal(0)] + [z3.Abs(s) for name, s in self.symbols.items() if name.startswith(prefix)]
        )

    def _minimise(self, facts: list[Any], measure: Any) -> int:
        """Add to satisfiable facts that the measure is as small as they allow, and return it."""
        low, high = 0, self.search.model(facts).eval(measure, True).as_long()
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high)
                if self.search.model([*facts, measure <= middle]) is None
                else (low, middle)
            )
        facts.append(measure == low)
        return low

    def _replay(self, model: Any) -> Replay:
        values = {name: _python(model.eval(symbol, True)) for name, symbol in self.symbols.items()}
        return replay(self.theorem.body, self.theorem.args, values)


def _python(value: Any) -> bool | int | Fraction:
    if z3.is_bool(value):
        return bool(z3.is_true(value))
    if z3.is_int_value(value):
        return int(value.as_long())
    return (value.approx(30) if z3.is_algebraic_value(value) else value).as_fraction()


@dataclass(frozen=True)
class Derivation:
    """`derive()` returns two SymPy expressions: what follows from a proved step, and what we publish."""

    statement: str
    derive: Callable[[], tuple[Any, Any]]

    def check(self, timeout: float = TIMEOUT) -> Verdict:
        import sympy

        derived, published = self.derive()
        gap = derived - published
        equal = sympy.cancel(sympy.expand_log(gap)) == 0 or gap.equals(0)
        if equal is True:
            return Verdict("proved")
        return Verdict(
            "refuted" if equal is False else "undecided", (f"SymPy derives {derived}, not {published}",)
        )


@dataclass(frozen=True)
class Proof:
    """The claims about one learner. Those of a `model` say nothing of shipped source, and `false`
    claims are there to be refuted.
    """

    name: str
    title: str
    claims: tuple[Theorem | Derivation, ...]
    model: bool = False
    false: bool = False
