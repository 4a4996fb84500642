"""`mbformal verify`: replay a saved run, and certify its counts."""

import argparse
from collections.abc import Iterator
from typing import Any

from mbformal.certify.count import verify
from mbformal.cli.progress import Progress
from mbformal.errors import InvalidInput, Unrealizable, decimal_string
from mbformal.inquiry.inquiry import Inquiry
from mbformal.learners.con import Con
from mbformal.learners.halving import Halving
from mbformal.learners.standard_optimal import StandardOptimal
from mbformal.learners.weighted_majority import WeightedMajority
from mbformal.saving.kinds import load
from mbformal.saving.learners import heard
from mbformal.space.space import Space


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
    certified_start = certified("start", saved._start)
    if isinstance(saved, Inquiry):
        for number, space in enumerate(_after_answers(saved), 1):
            certified(f"answer {number}", space)
        return "the count after each answer is certified"
    if isinstance(saved, Con):
        # Its draws in the rounds that it got right were not saved, so its predictions cannot be replayed.
        for number, space in enumerate(_after_facts(saved), 1):
            certified(f"{'example' if saved._eager else 'mistake'} {number}", space)
        return "the count after each change is certified; Con's random predictions are not replayed"

    learner, before, at = _fresh(saved), certified_start, saved._start
    halves = isinstance(saved, Halving) and not saved._lies
    for x, y in map(saved._start._decoded, heard(saved._start, saved._state[0])):
        mistakes, space = learner.mistakes, learner.space
        learner.learn_one(x, y)
        if learner.mistakes == mistakes:
            _require(not saved._conservative, f"the replay predicts saved mistake {mistakes + 1} correctly")
            continue
        if halves and space is not at:  # an eager learner has shrunk since
            before = verify(space, timeout=timeout)
        at = learner.space
        if isinstance(saved, WeightedMajority):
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
    if learner.space is not at:
        certified("end", learner.space)
    each = "every count is certified" + (", and every mistake at least halved it" if halves else "")
    bound = "" if saved.mistake_bound is None else f" (bound: {saved.mistake_bound})"
    return f"{saved.mistakes} mistake{'s' * (saved.mistakes != 1)} replayed{bound}; {each}"


def _fresh(saved: Any) -> Any:
    if isinstance(saved, Halving):
        return Halving(saved._start, tie=saved._tie, eager=saved._eager, lies=saved._lies)
    if isinstance(saved, WeightedMajority):
        return WeightedMajority(saved._start, beta=saved._beta)
    return StandardOptimal(saved._start)


def _after_answers(saved: Inquiry) -> Iterator[Space]:
    inquiry = Inquiry(saved._start, lies=saved._lies, seed=0)
    for answer in saved._state[1]:
        inquiry._accepts(answer)
        yield inquiry.space


def _after_facts(saved: Con) -> Iterator[Space]:
    space = saved._start
    for fact in saved.space._facts()[len(space._facts()) :]:
        space = space._with(fact)
        yield space


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
