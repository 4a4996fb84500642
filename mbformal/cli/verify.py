"""`mbformal verify`: replay a saved run, and certify its counts."""

import argparse
from collections.abc import Iterator
from typing import Any

from mbformal.certify.count import verify
from mbformal.cli.progress import Progress
from mbformal.errors import InvalidInput, Unrealizable, decimal_string
from mbformal.protocol import Inside, inside
from mbformal.saving.kinds import load
from mbformal.space.space import Space, core_of, space_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file from mbformal learn --save, or from mb.save")
    parser.add_argument(
        "--timeout", type=float, metavar="S", help="seconds for each count (default: the space's, or 60)"
    )


def run(args: argparse.Namespace) -> int:
    saved = load(args.file)
    if not isinstance(saved, Space) and not hasattr(saved, "space"):
        raise InvalidInput(f"{args.file} holds a {type(saved).__name__}, which has no space and no counts")
    with Progress("certifying"):
        try:
            print(f"verified: {_verified(saved, args.timeout)}")
        except (AssertionError, Unrealizable) as error:
            print(f"REFUTED: {error}")
            return 1
    return 0


def _verified(saved: Any, timeout: float | None) -> str:
    def certified(when: str, space: Space) -> int:
        count = verify(space, timeout=timeout)
        print(f"{when}: {decimal_string(count)}", flush=True)
        return count

    if isinstance(saved, Space):
        certified("count", saved)
        return "the count is certified"
    view = inside(saved)
    assert view is not None
    at = view.settings["space"]
    before, start = certified("start", at), core_of(at)
    examples = list(map(start.codec.decoded, view.progress["examples"]))
    if not view.replays:
        inquiry = hasattr(saved, "tell")
        word = "answer" if inquiry else "example" if view.settings["eager"] else "mistake"
        for number, space in enumerate(_after_each(saved, view, examples), 1):
            certified(f"{word} {number}", space)
        if inquiry:
            return "the count after each answer is certified"
        return "the count after each change is certified; Con's random predictions are not replayed"

    learner, halves = type(saved)(**view.settings), view.halves
    for x, y in examples:
        mistakes, space = learner.mistakes, learner.space
        learner.learn_one(x, y)
        if learner.mistakes == mistakes:
            _require(not view.conservative, f"the replay predicts saved mistake {mistakes + 1} correctly")
            continue
        if halves and space is not at:  # an eager learner has shrunk since
            before = verify(space, timeout=timeout)
        at = learner.space
        if "beta" in view.settings:
            for errors, layer in enumerate(learner.layers):
                certified(f"mistake {learner.mistakes}, layer {errors}", layer)
            continue
        after = certified(f"mistake {learner.mistakes}", at)
        _require(not halves or 2 * after <= before, f"mistake {learner.mistakes} did not halve the count")
        before = after
    _require(
        learner.mistakes == saved.mistakes,
        f"the replay makes {learner.mistakes} mistakes, but the file says {saved.mistakes}",
    )
    if learner.space is not at and verify(learner.space, timeout=timeout) != at.count():
        certified("end", learner.space)
    each = "every count is certified" + (", and every mistake at least halved it" if halves else "")
    bound = "" if saved.mistake_bound is None else f" (bound: {saved.mistake_bound})"
    return f"{saved.mistakes} mistake{'s' * (saved.mistakes != 1)} replayed{bound}; {each}"


def _after_each(saved: Any, view: Inside, examples: list[Any]) -> Iterator[Space]:
    if hasattr(saved, "tell"):
        inquiry = type(saved)(**view.settings)
        for x, y in examples:
            inquiry.tell(x, y)
            yield inquiry.space
    else:
        core = core_of(view.settings["space"])
        for fact in core_of(saved.space).facts()[len(core.facts()) :]:
            yield space_of(core := core.spec.run(core.given, fact))


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
