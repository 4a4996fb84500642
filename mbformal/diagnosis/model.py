"""The options of a failing configuration, and the space of the rules that could explain it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import z3

from mbformal.circuit.solver import conjunction, disjunction
from mbformal.space.hypothesis import Hypothesis, parts_of
from mbformal.space.space import Space

# A rule is the positions of some options, in order. It says: with those set as in the failing
# configuration, the command fails.
Rule = tuple[int, ...]


@dataclass(frozen=True)
class Options:
    """Named switches, their values in a failing configuration, and which configurations are valid.

    The clauses are DIMACS clauses. Option i is variable i + 1; later variables are helpers, which
    may take any value that makes the clauses true.
    """

    names: tuple[str, ...]
    failing: tuple[bool, ...]
    clauses: tuple[tuple[int, ...], ...] = ()

    @cached_property
    def kept(self) -> list[z3.BoolRef]:
        """For each option, the constant that says it is set as in the failing configuration."""
        return [z3.Bool(f"kept{position}") for position in range(len(self.names))]

    @cached_property
    def suspects(self) -> list[z3.BoolRef]:
        """For each option, the parameter that says it is in the rule."""
        return [z3.Bool(f"suspect{position}") for position in range(len(self.names))]

    @cached_property
    def valid(self) -> z3.BoolRef:
        """The clauses, as a formula over `kept`."""
        count = len(self.names)
        numbers = sorted({abs(literal) for clause in self.clauses for literal in clause})
        helpers = {number: z3.Bool(f"helper{number}") for number in numbers if number > count}

        def term(literal: int) -> z3.BoolRef:
            if abs(literal) > count:
                return helpers[literal] if literal > 0 else z3.Not(helpers[-literal])
            kept = self.kept[abs(literal) - 1]
            return kept if (literal > 0) == self.failing[abs(literal) - 1] else z3.Not(kept)

        formula = conjunction([disjunction([term(literal) for literal in clause]) for clause in self.clauses])
        return z3.Exists(list(helpers.values()), formula) if helpers else formula

    def space(self, max_size: int) -> Space:
        """Every rule of at most `max_size` settings."""
        fails = conjunction([z3.Implies(*pair) for pair in zip(self.suspects, self.kept, strict=True)])
        small = z3.AtMost(*self.suspects, min(max_size, len(self.names)))
        domain = self.valid if self.clauses else True
        return Space(self.suspects, inputs=self.kept, rule=fails, where=small, domain=domain, engine="bdd")

    def rule(self, hypothesis: Hypothesis) -> Rule:
        """The rule that a hypothesis of `space` stands for."""
        return tuple(position for position, suspect in enumerate(parts_of(hypothesis)[1]) if suspect)

    def instance(self, changed: Iterable[int]) -> tuple[int, ...]:
        """The instance of `space` that differs from the failing configuration at these positions."""
        positions = set(changed)
        return tuple(int(position not in positions) for position in range(len(self.names)))

    def configuration(self, changed: Iterable[int]) -> dict[str, bool]:
        """The same, by name."""
        triples = zip(self.names, self.failing, self.instance(changed), strict=True)
        return {name: value == bool(kept) for name, value, kept in triples}

    def settings(self, rule: Iterable[int]) -> dict[str, bool]:
        """Some options with their values in the failing configuration."""
        return {self.names[position]: self.failing[position] for position in rule}
