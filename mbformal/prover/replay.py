"""Runs a theorem in CPython on one case from the solver, and puts that case into words."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mbformal.prover.cases import HISTORY, SIZE
from mbformal.prover.concrete import Concrete
from mbformal.prover.paths import Unmet

MAX_REPLAYED = 10_000
_MAX_LISTED = 12


@dataclass(frozen=True)
class Replay:
    """`holds` is `None` where the case was too large to run, or did not meet the premises."""

    values: dict[str, Any]
    size: int
    holds: bool | None
    lines: tuple[str, ...]


def replay(body: Callable[..., bool], args: tuple[Any, ...], values: dict[str, Any]) -> Replay:
    size = sum(v for name, v in values.items() if name.startswith((SIZE, f"{HISTORY}removed")))
    size += "the first says" in values
    if size > MAX_REPLAYED:
        return Replay(values, size, None, tuple(_described(values)))
    case, holds = Concrete(values), None
    try:
        holds = body(case, *args) is True
        outcome = f"the claim is {str(holds).lower()}"
    except Unmet:
        outcome = "the premises do not hold"
    except Exception as error:
        holds, outcome = False, f"the code raises {error!r}"
    with suppress(Exception):  # a wrong learner can end in any state
        learner = case.learner_seen
        outcome += f"; it ends with len(alive) = {len(learner.alive)} and mistakes = {learner.mistakes}"
    return Replay(values, size, holds, (*_described(case.used), f"replayed in CPython: {outcome}"))


def _described(values: dict[str, Any]) -> list[str]:
    values = {name: value for name, value in values.items() if name != "labels"}
    groups = [(values.pop("the first says"), 1)] if "the first says" in values else []
    groups += [
        (name.rpartition("say ")[2], values.pop(name)) for name in list(values) if name.startswith(SIZE)
    ]
    lines = []
    if groups:
        size = sum(count for _, count in groups)
        if size <= _MAX_LISTED:
            answers = ", ".join(str(label) for label, count in groups for _ in range(count))
        else:
            answers = ", then ".join(f"{label} ({count:,} of them)" for label, count in groups if count)
        lines += [f"hypotheses: {size:,}, whose answers h(x) are {answers}", "instance: x = 0"]
    if "y" in values:
        lines.append(f"label: y = {values.pop('y')}")
    history = {
        name.removeprefix(HISTORY): values.pop(name) for name in list(values) if name.startswith(HISTORY)
    }
    if any(history.values()):
        lines.append("before this round: " + ", ".join(f"{name} = {v}" for name, v in history.items() if v))
    if values:
        lines.append("where: " + ", ".join(f"{name} = {value}" for name, value in values.items()))
    return lines
