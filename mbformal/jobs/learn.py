"""A session's rounds, and their result."""

import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mbformal.errors import InvalidInput, LimitExceeded, Unrealizable
from mbformal.game.run import Trace
from mbformal.game.run import run as play
from mbformal.jobs.request import Request
from mbformal.jobs.session import Session
from mbformal.protocol import settings_of
from mbformal.space.explain import simplest
from mbformal.space.space import core_of
from mbformal.tables.binding import Row
from mbformal.tables.columns import FEWER_CUTS


def ordered(session: Session, request: Request) -> Iterable[Row]:
    if request.shuffle is None:
        return session.examples
    rows: list[Row] = []
    for row in session.examples:
        rows.append(row)
        if len(rows) * (150 + 8 * len(row.x)) > request.memory:
            raise LimitExceeded("--shuffle holds all rows, and they need more than --max-memory; raise it")
    random.Random(request.shuffle).shuffle(rows)
    return rows


def learn(session: Session, rows: Iterable[Row], source: str, show: Callable[[str], None]) -> Trace:
    learner = session.learner
    current: Row | None = None

    def stream() -> Iterator[tuple[Any, Any]]:
        nonlocal current
        for number, current in enumerate(rows, 1):
            show(f"row {number:,} of {session.examples.rows:,}, {learner.mistakes:,} mistakes")
            yield current.x, current.y
            current = None

    try:
        return play(learner, stream())
    except Unrealizable as error:
        assert current is not None
        raise Unrealizable(_no_fit(session, error, source, current.line), error.conflict) from None
    except InvalidInput as error:
        if current is None:
            raise
        raise InvalidInput(f"{source}, line {current.line}: {error}") from None


def _no_fit(session: Session, error: Unrealizable, source: str, line: int) -> str:
    space, lies = session.learner.space, settings_of(session.learner)["lies"]
    wanted = [(core_of(space).codec.instance(x), y) for x, y in error.conflict]
    lines = []
    for row in session.examples:
        example = core_of(space).codec.instance(row.x), row.y
        if example in wanted:
            wanted.remove(example)
            lines.append(str(row.line))
    found = [f"line{'s' * (len(lines) != 1)} {', '.join(lines)}"] * bool(lines)
    found += [f"{len(wanted)} of the rows learned before"] * bool(wanted)
    return (
        f"{source}, line {line}: no hypothesis fits the rows so far"
        f"{f' with at most {lies} wrong' if lies else ''}. A minimal conflict: {' and '.join(found)}. "
        f"If labels can be wrong, try --lies {lies + 1} or more; otherwise try a larger class"
        + ", or more --cuts"
        * (FEWER_CUTS in str(session.summary.get("numeric")))
    )


def result(session: Session) -> dict[str, Any]:
    learner = session.learner
    best = (
        next(layer for layer in learner.layers if layer.count())
        if settings_of(learner)["lies"]
        else learner.space
    )
    rule = simplest(best)
    return {
        "rounds": session.schema.rounds,
        "mistakes": learner.mistakes,
        "mistake_bound": learner.mistake_bound,
        "initial_count": settings_of(learner)["space"].count(),
        "final_count": learner.space.count(),
        "rule": str(rule),
        "rule_errors": sum(rule(row.x) != row.y for row in session.examples),
    }
