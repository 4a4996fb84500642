"""One member of a space."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import z3

from mbformal.circuit.evaluate import Evaluator, bit_sets
from mbformal.circuit.solver import conjunction
from mbformal.circuit.sorts import Instance, Row, Variable
from mbformal.engines.enumerate import plugged, value_of
from mbformal.errors import decimal_string

if TYPE_CHECKING:
    from mbformal.space.space import Space


class Description(Protocol):
    """How a named class reads its parameters. It is plain data, so that it can be saved."""

    def text(self, params: Mapping[str, Any]) -> str: ...

    def literals(self, params: Mapping[str, Any]) -> dict[Any, Any] | None: ...


class Hypothesis:
    """One assignment to a space's parameters. Call it on an instance for its label.

    Get one from `iter(space)` or `space.sample()`. Two are equal if rule and parameters are.

    >>> import z3, mbformal as mb
    >>> t, x = z3.Ints("t x")
    >>> (h,) = mb.Space([t], inputs=[x], rule=x >= t, where=t == 3)
    >>> str(h), h.params, h(5)
    ('t=3', {'t': 3}, True)
    """

    def __init__(self, space: "Space", row: Row) -> None:
        self._space, self._row = space, row

    @property
    def params(self) -> dict[str, Any]:
        """Each parameter's name and value."""
        variables = self._space._problem.variables
        return {v.name: v.decode(code) for v, code in zip(variables, self._row, strict=True)}

    @property
    def literals(self) -> dict[Any, Any] | None:
        """For a conjunction or disjunction from `mb.classes`, each tested feature and its value."""
        description = self._space._description
        return None if description is None else description.literals(self.params)

    @cached_property
    def _rule(self) -> Callable[[Instance], int]:
        problem = self._space._problem
        rule, label = problem.task.rule, problem.label
        assert rule is not None and label is not None
        if problem.chooser.name == "enumerate" or rule.quantifiers:
            term = plugged(rule.term, problem.variables, self._row)
            return lambda instance: value_of(plugged(term, problem.input_variables, instance), label)
        codes = dict(zip(problem.variables, self._row, strict=True))

        def bits(variable: Variable) -> list[int]:
            return [codes[variable] - variable.offset >> i & 1 for i in range(variable.width)]

        evaluator = Evaluator(bit_sets(1), bits, problem.input_variables)
        function = evaluator.function(rule.root)
        if label.kind == "bool":
            return function

        def number(instance: Instance) -> int:
            *low, sign = evaluator.words.bits(function(instance))
            return sum(bit << i for i, bit in enumerate(low)) - (sign << len(low))

        return number

    def _formula(self) -> z3.BoolRef:
        """That the parameters have this hypothesis's values."""
        with self._space._problem.budget():
            return conjunction(
                (v.term if code else z3.Not(v.term)) if v.kind == "bool" else v.term == v.constant(code)
                for v, code in zip(self._space._problem.variables, self._row, strict=True)
            )

    def __call__(self, x: Any) -> Any:
        space = self._space
        with space._problem.budget():
            instance = space._instance(x)
            return space._labels.decode(self._rule(instance))

    def __str__(self) -> str:
        if self._space._description is not None:
            return self._space._description.text(self.params)
        params = self.params.items()
        return (
            ", ".join(f"{name}={decimal_string(v) if type(v) is int else v}" for name, v in params)
            or "no parameters"
        )

    def __repr__(self) -> str:
        return f"<Hypothesis {self}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hypothesis):
            return NotImplemented
        mine, theirs = self._space._problem, other._space._problem
        if mine is theirs:
            return self._row == other._row
        if mine.rule is None or theirs.rule is None:
            return mine.rule is theirs.rule and self.params == other.params
        return bool(mine.rule.eq(theirs.rule)) and self.params == other.params

    def __hash__(self) -> int:
        return hash(frozenset(self.params.items()))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Hypothesis":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Hypothesis, (self._space, self._row)
