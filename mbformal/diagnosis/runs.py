"""The runs of a diagnosis, and how it ends."""

from dataclasses import dataclass
from enum import Enum

from mbformal.diagnosis.model import Rule
from mbformal.diagnosis.runner import Outcome


class Purpose(Enum):
    """Why a configuration is run. The values stand in saved files."""

    FIRST = "first"  # the failing configuration itself
    SEARCH = "search"  # splits the rules that are left
    PROBE = "probe"  # changes one option, which may be what makes runs untestable
    KEEP = "keep"  # keeps the rule and changes the rest, so it should fail
    BREAK = "break"  # changes one setting of the rule and keeps the rest, so it should pass
    REPEAT = "repeat"  # a run that no rule explains, again


@dataclass(frozen=True)
class Trial:
    """A configuration to run, as the positions where it differs from the failing one.

    `subject` is the rule that it confirms, or the one option that it probes.
    """

    changed: frozenset[int]
    purpose: Purpose
    subject: Rule = ()


@dataclass(frozen=True)
class Run:
    """A trial and its outcome."""

    trial: Trial
    outcome: Outcome
    timed_out: bool = False


class Verdict(Enum):
    """How a diagnosis ends. The values stand in the command's JSON output."""

    CONFIRMED = "confirmed"
    NOT_REPRODUCED = "not-reproduced"
    FLAKY = "flaky"
    NOT_SUFFICIENT = "not-sufficient"
    NOT_NECESSARY = "not-necessary"
    UNTESTABLE = "untestable"


@dataclass(frozen=True)
class Ending:
    """The verdict, and the position of the run that decided a negative one.

    `rules` is empty unless the verdict is `CONFIRMED`. It then holds a smallest rule, and after it
    the others that no testable configuration tells from it.
    """

    verdict: Verdict
    run: int = 0
    rules: tuple[Rule, ...] = ()
