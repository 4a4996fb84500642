"""M_A(C): the most mistakes into which a learner can be forced."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from mbformal.errors import InvalidInput, LimitExceeded, whole_number
from mbformal.game import players
from mbformal.game.black_box import Outside, copied
from mbformal.game.search import Play, Player, longest_play
from mbformal.game.unread import Read
from mbformal.learners.con import Con
from mbformal.learners.elimination import Elimination
from mbformal.learners.halving import Halving
from mbformal.learners.perceptron import Perceptron
from mbformal.learners.standard_optimal import StandardOptimal
from mbformal.learners.weighted_majority import WeightedMajority
from mbformal.learners.winnow import Winnow
from mbformal.limits import check
from mbformal.space.listing import Listing, SearchBudget, positions
from mbformal.space.require import require_hypotheses
from mbformal.space.space import Space

MAX_STREAM = 10**6


@dataclass(frozen=True)
class WorstCase:
    """The most `mistakes` still to come, and a `stream` of `(x, y)` that brings them about."""

    mistakes: int
    stream: list[tuple[dict[str, Any], Any]]


def worst_case(
    learner: Any,
    space: Space | None = None,
    *,
    lies: int = 0,
    max_rounds: int | None = None,
    timeout: float | None = None,
) -> WorstCase:
    """The exact worst case over every target in `space` and every stream that the target labels.

    The search starts from the learner's present state and leaves it alone. `space` is by default
    the learner's. Any deterministic learner that `copy.deepcopy` can copy works; it is given dicts.
    For `Con` the result is the worst over every draw. The stream may hold up to `lies` wrong labels,
    and is at most `max_rounds` long. If some stream leaves the learner no hypothesis, its
    `Unrealizable` is raised.

    The search is exponential. Past `timeout` seconds (default: the space's, or else 60), or where
    the learner's states never end, `LimitExceeded` gives the best `lower` and `upper` found.

    >>> import mbformal as mb
    >>> mb.worst_case(mb.Halving(mb.classes.thresholds(3)))
    WorstCase(mistakes=2, stream=[({'x': 1}, False), ({'x': 2}, False)])
    >>> mb.worst_case(mb.Elimination(3), mb.classes.conjunctions(3)).mistakes
    4
    """
    learner, lies = copied(learner), whole_number("lies", lies)
    max_rounds = None if max_rounds is None else whole_number("max_rounds", max_rounds)
    own = getattr(learner, "space", None)
    if space is None and own is None:
        raise InvalidInput(
            f"this {type(learner).__name__} has no space of its own; give the targets as space="
        )
    targets: Any = own if space is None else space
    require_hypotheses(targets)
    with SearchBudget("the worst case", targets, timeout) as search:
        if type(learner) in (Halving, Con, StandardOptimal) and targets is own and not lies:
            search.upper = learner.mistake_bound - learner.mistakes
        game = _Game(targets, lies, max_rounds, search)
        if type(learner) is Con:
            return game.against_con(learner)
        play = game.against(learner)
        stream = game.named(play.stream())
        if _replayed(learner, stream) != play.mistakes or play.state is None:
            raise InvalidInput(
                f"this {type(learner).__name__} answered one stream in two ways; "
                "it must be deterministic, and keep its state where copy.deepcopy copies it"
            )
        return WorstCase(play.mistakes, stream)


def _replayed(learner: Any, stream: list[tuple[dict[str, Any], Any]]) -> int:
    mistakes = 0
    for x, y in stream:
        mistakes += bool(learner.predict_one(dict(x)) != y)
        learner.learn_one(dict(x), y)
    return mistakes


class _Game:
    def __init__(self, space: Space, lies: int, max_rounds: int | None, search: SearchBudget) -> None:
        self.space, self.lies, self.max_rounds, self.search = space, lies, max_rounds, search
        self.targets = Listing(space)
        self.instances = [space._named(instance) for instance in self.targets.instances]

    def named(self, rounds: list[tuple[int, Any]]) -> list[tuple[dict[str, Any], Any]]:
        return [(dict(self.instances[i]), y) for i, y in rounds]

    def against(self, learner: Any) -> Play:
        # A subclass may act in any way, and a label of another sort is for the learner itself to judge.
        if type(learner) in (Halving, StandardOptimal, WeightedMajority) and self._same_labels(learner.space):
            player = self._machine(learner)
            return self._longest(player, player.columns)
        if type(learner) in (Winnow, Perceptron, Elimination) and self.space._labels.kind == "bool":
            machine = players.Eliminating if type(learner) is Elimination else players.Linear
            return self._longest(machine(learner, self.instances))
        read: set[str] = set()
        while True:
            try:
                return self._longest(Outside(learner, self.instances, read))
            except Read as error:
                read.add(error.args[0])

    def against_con(self, learner: Con) -> WorstCase:
        own = self._listed(learner.space)
        twins = self._twins(own.columns, own.everything)
        if self.lies or not all(twins):
            raise InvalidInput("Con can be left with no hypothesis by lies, or by a target outside its space")
        if learner._eager:
            play = self._longest(players.eager_con(own), own.columns)
            return WorstCase(play.mistakes, self.named(play.stream()))
        # Every hypothesis that differs from the target can be drawn, and shown up, in turn.
        target = min(twins, key=lambda twin: own.weights[twin.bit_length() - 1])
        most = sum(own.weights) - own.weight(target)
        most = most if self.max_rounds is None else min(most, self.max_rounds)
        self.search.lower = self.search.upper = most
        if most > MAX_STREAM:
            raise LimitExceeded(f"its stream has over {MAX_STREAM:,} rounds, the limit")
        rounds: list[tuple[int, Any]] = []
        left = own.everything
        for i, column in enumerate(own.columns):
            label = next(y for y, voters in column.items() if voters & target)
            rounds += [(i, label)] * min(own.weight(left & ~column[label]), most - len(rounds))
            left &= column[label]
        return WorstCase(most, self.named(rounds))

    def _machine(self, learner: Any) -> players.Shrinking | players.Layered:
        """The learner on bit sets. Its bound may cut the search only if no stream can leave it empty."""
        if type(learner) is StandardOptimal:
            solved = learner._solved
            columns, alive = [solved.column(x) for x in self.instances], solved.within(learner.space)
            safe = not self.lies and (learner.space is self.space or all(self._twins(columns, alive)))
            return players.optimal(solved, alive, columns, safe)
        listings = [self._listed(layer) for layer in learner.layers]
        if type(learner) is Halving and len(listings) == 1:
            safe = not self.lies and all(self._twins(listings[0].columns, listings[0].everything))
            return players.halving(learner, listings[0], safe)
        layered = players.Layered(learner, listings)
        if type(learner) is Halving:
            spare = layered.start[0][: max(0, len(listings) - self.lies)]
            layered.safe = all(self._twins(layered.columns, sum(spare)))
        return layered

    def _same_labels(self, other: Space) -> bool:
        ours, theirs = self.space._labels, other._labels
        return (ours.kind, ours.values, ours.high) == (theirs.kind, theirs.values, theirs.high)

    def _listed(self, space: Space) -> Listing:
        if space is self.space:
            return self.targets
        return Listing(space, [space._instance(x) for x in self.instances])

    def _twins(self, columns: list[dict[Any, int]], functions: int) -> list[int]:
        """For each target, the set of `functions` that agree with it on every instance."""
        if columns is self.targets.columns:
            return [1 << f for f in positions(functions)]
        cells = [(self.targets.everything, functions)]
        for theirs, ours in zip(self.targets.columns, columns, strict=True):
            check()
            cells = [
                (t & voters, f & ours.get(y, 0))
                for t, f in cells
                for y, voters in theirs.items()
                if t & voters
            ]
        return [same for _, same in cells]

    def _wrong_labels(self, own: list[dict[Any, int]] | None) -> list[Any]:
        """The labels that a lie can give."""
        sort = self.space._labels
        if sort.kind == "bool" or (sort.kind == "enum" and own is None):
            return list(map(sort.decode, range(sort.size or 0)))
        given = dict.fromkeys(y for column in self.targets.columns + (own or []) for y in column)
        if own is None:
            return list(given)
        # To a learner on a space, all labels that no hypothesis gives are alike.
        others = (y for y in map(sort.decode, range(sort.size or len(given) + 1)) if y not in given)
        return [*given, *islice(others, 1)]

    def _longest(self, player: Player, own: list[dict[Any, int]] | None = None) -> Play:
        """`own` is all that the player sees of each instance, if known: equal ones are tried once."""
        columns = self.targets.columns
        if self.lies:
            unused = dict.fromkeys(self._wrong_labels(own), 0)
            columns = [unused | column for column in columns]
        first: dict[Any, int] = {}
        for i, column in enumerate(columns):
            first.setdefault(i if own is None else (*column.items(), None, *own[i].items()), i)
        different = {i: columns[i] for i in first.values()}
        return longest_play(
            player, different, self.targets.everything, self.lies, self.max_rounds, self.search
        )
