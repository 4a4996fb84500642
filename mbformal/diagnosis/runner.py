"""Runs the user's test command on one configuration."""

import contextlib
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path

from mbformal.errors import InvalidInput, short_repr
from mbformal.processes import run_child

_UNTESTABLE = 125
_STOP = {126: "could not be executed", 127: "was not found"}


class Outcome(Enum):
    """What one run showed."""

    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"


@contextlib.contextmanager
def configuration_file(configuration: Mapping[str, bool]) -> Iterator[str]:
    """The path of a temporary JSON file that holds the configuration, one option to a line."""
    with tempfile.TemporaryDirectory(prefix="mbformal-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "configuration.json")
        path.write_text(json.dumps(configuration, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        yield str(path)


def run_command(
    command: Sequence[str], configuration: Mapping[str, bool], timeout: float | None
) -> tuple[Outcome | None, str]:
    """Run `command`, with no shell and `{}` as the configuration's path.

    Gives the outcome, which is `None` after a time-out, and its reason.
    """
    with configuration_file(configuration) as path:
        try:
            child = run_child(
                [word.replace("{}", path) for word in command], timeout=timeout, show_output=True
            )
        except OSError as error:
            raise InvalidInput(
                f"cannot run the test command {short_repr(command[0])}: {error.strerror}"
            ) from None
    if child.cut:
        return None, f"timed out after {timeout:g} s"
    if child.status in _STOP:
        raise InvalidInput(f"the test command ended with {child}: something in it {_STOP[child.status]}")
    return {0: Outcome.PASS, _UNTESTABLE: Outcome.SKIP}.get(child.status, Outcome.FAIL), str(child)
