"""A space's count, certified without trusting the engine, the circuit or OxiDD."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mbformal import limits
from mbformal.certify.bits import in_turns
from mbformal.certify.check import Certificate, certified_count
from mbformal.certify.find import finders
from mbformal.errors import LimitExceeded, decimal_string
from mbformal.space.space import Space, core_of
from mbformal.space.spec import seconds

DEFAULT_SECONDS = 60.0


def verify(space: Space, *, timeout: Any = None) -> int:
    """The number of hypotheses, after Z3 has proved a certificate of it equal to `space.formula`.

    Raises `AssertionError` if the certificate is false or the number differs from `space.count()`,
    and `LimitExceeded` if Z3 does not decide in time. `timeout` is in seconds: by default the
    space's own, or else 60. `math.inf` sets no limit. An example of which the engine says that it
    removes no hypothesis is not in `space.formula`, so that word is not checked.

    >>> import mbformal as mb
    >>> mb.verify(mb.classes.conjunctions(30).given([True] * 30, True))
    1073741824
    """
    spec = core_of(space).spec

    def counts() -> tuple[int, int]:
        try:
            return space.count(), _certified(space)
        except LimitExceeded as error:
            active = limits.current()
            late = (left := active.seconds_left()) is not None and left < 0.05
            cause = f"it took longer than timeout={active.timeout:g} seconds; raise that" if late else error
            raise LimitExceeded(f"the count is undecided, neither certified nor refuted: {cause}") from None

    limit = spec.timeout or DEFAULT_SECONDS if timeout is None else seconds(timeout)
    claimed, certified = limits.within(limit, spec.max_memory, counts)
    if certified != claimed:
        raise AssertionError(
            f"count() gives {decimal_string(claimed)}, but the certified count is {decimal_string(certified)}"
        )
    return certified


def _certified(space: Space) -> int:
    formula = space.formula

    def checked(find: Callable[[], Certificate]) -> int:
        return certified_count(find(), space.params, formula)

    return in_turns(*((3 / 4, partial(checked, find)) for find in finders(space, formula)))
