"""Meets wishes under clauses by unit propagation. On feature models that is far quicker than Z3."""

from collections.abc import Iterable

Clause = tuple[int, ...]

_MAX_DEAD_ENDS = 40


class Clauses:
    """DIMACS clauses over `variables`. Lists are indexed by literal, the negative ones from the end."""

    def __init__(self, clauses: Iterable[Clause], variables: int) -> None:
        self._variables = variables
        self._units: list[int] = []
        self._shortened_by: list[list[Clause]] = [[] for _ in range(2 * variables + 1)]
        for clause in clauses:
            self._add(clause)

    def _add(self, clause: Clause) -> None:
        if len(clause) == 1:
            self._units += clause
        for literal in clause:
            self._shortened_by[-literal].append(clause)

    def met(self, wishes: list[int]) -> list[int] | None:
        """Each wish, or its negation if those before it forbid it. `None` if this method does not find out.

        The wishes are about the first variables, one for each. The others take any value.
        """
        for _ in range(_MAX_DEAD_ENDS):
            true = [False] * len(self._shortened_by)
            if any(true[-unit] or self._assume(true, unit) is not None for unit in self._units):
                return None
            for wish in [*wishes, *range(len(wishes) + 1, self._variables + 1)]:
                if true[wish] or true[-wish] or (against := self._assume(true, wish)) is None:
                    continue
                if (also := self._assume(true, -wish)) is not None:
                    # Neither value is left, so the clauses imply this one. It keeps us from this dead end.
                    self._add(tuple(against | also))
                    break
            else:
                return [wish if true[wish] else -wish for wish in wishes]
        return None

    def _assume(self, true: list[bool], wish: int) -> set[int] | None:
        """Make a literal true with all that follows. If that breaks a clause, undo it, and give the reason.

        The reason is literals that were false before, and of which one must be true for the wish to be.
        """
        true[wish], trail = True, [wish]
        reasons: dict[int, Clause] = {wish: ()}
        for literal in trail:
            for clause in self._shortened_by[literal]:
                free = 0
                for other in clause:
                    if not true[-other]:
                        if free or true[other]:
                            break
                        free = other
                else:
                    if not free:
                        return _undone(true, reasons, set(clause))
                    true[free], reasons[free] = True, clause
                    trail.append(free)
        return None


def _undone(true: list[bool], reasons: dict[int, Clause], false: set[int]) -> set[int]:
    """Take back each literal, and resolve a broken clause with the one that made it true."""
    for literal, reason in reversed(reasons.items()):
        true[literal] = False
        if -literal in false:
            false.update(reason)
            false -= {literal, -literal}
    return false
