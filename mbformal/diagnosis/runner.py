"""Runs the user's test command on one configuration."""

import contextlib
import json
import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mbformal.diagnosis.model import Configuration, Options
from mbformal.diagnosis.runs import Outcome
from mbformal.errors import InvalidInput, short_repr
from mbformal.processes import run_child

FORMS = ("json", "args", "lines", "env")

_UNTESTABLE = 125
_STOP = {126: "could not be executed", 127: "was not found"}
# A command reaches a worker as a copy, so what stops its runs there is found by its token.
_stops: dict[str, threading.Event] = {}


def text_of(value: Any) -> str:
    """A value as a command gets it: text as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _words(configuration: Configuration) -> list[str]:
    if isinstance(configuration, list):
        return configuration
    return [f"{name}={text_of(value)}" for name, value in configuration.items()]


@contextlib.contextmanager
def configuration_file(configuration: Configuration, form: str) -> Iterator[str]:
    """The path of a temporary file that holds the configuration, one option or item to a line."""
    with tempfile.TemporaryDirectory(prefix="mbformal-", ignore_cleanup_errors=True) as folder:
        if form == "lines":
            name, lines = "configuration.txt", _words(configuration)
        else:
            name, lines = "configuration.json", [json.dumps(configuration, ensure_ascii=False, indent=2)]
        Path(folder, name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        yield str(Path(folder, name))


@dataclass(frozen=True)
class Command:
    """A test that runs with no shell. `form` is how it gets the configuration.

    The variables `unset` are taken out of its environment, unless the configuration sets them.
    """

    words: tuple[str, ...]
    form: str = "json"
    timeout: float | None = None
    unset: frozenset[str] = frozenset()
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __call__(self, configuration: Configuration) -> tuple[Outcome | None, str]:
        """The outcome, which is `None` if the run was cut short, and its reason."""
        environment = None
        if self.form == "env":
            environment = {name: value for name, value in os.environ.items() if name not in self.unset}
            for name, equals, value in (word.partition("=") for word in _words(configuration)):
                environment[name] = value if equals else "true"
        with configuration_file(configuration, self.form) as path:
            if self.form == "args":
                words = [
                    new for old in self.words for new in (_words(configuration) if old == "{}" else [old])
                ]
            else:
                words = [word.replace("{}", path) for word in self.words]
            try:
                stop = _stop(self.token)
                child = run_child(
                    words, environment=environment, timeout=self.timeout, stop=stop, show_output=True
                )
            except OSError as error:
                raise InvalidInput(
                    f"cannot run the test command {short_repr(words[0])}: {error.strerror}"
                ) from None
        if child.cut:
            return None, f"timed out after {self.timeout:g} s" if child.cut == "timeout" else child.cut
        if child.status in _STOP:
            raise InvalidInput(f"the test command ended with {child}: something in it {_STOP[child.status]}")
        return {0: Outcome.PASS, _UNTESTABLE: Outcome.SKIP}.get(child.status, Outcome.FAIL), str(child)


def _stop(token: str) -> threading.Event:
    return _stops.setdefault(token, threading.Event())


def stop_runs(token: str) -> None:
    """End this process's runs of a command, and any that start later."""
    _stop(token).set()


def command_for(words: list[str], form: str, timeout: float | None, options: Options) -> Command:
    """The command, once it is clear that every configuration can reach it whole."""
    if form == "args" and "{}" not in words[1:]:
        raise InvalidInput("with --as args, the command needs an argument that is just {}")
    names = [str(name) for name in options.names]
    texts = [*names, *(text_of(value) for values in options.values for value in values)]
    forbidden = {"json": "", "lines": "\n\r"}.get(form, "\0")
    odd = [text for text in texts if any(letter in text for letter in forbidden)]
    if form == "env":
        odd += [name for name in names if not name.split("=")[0] or ("=" in name and options.items is None)]
    if odd:
        raise InvalidInput(f"--as {form} cannot pass on {short_repr(odd[0])}; use --as json")
    unset = frozenset(name.split("=")[0] for name in names if form == "env")
    return Command(tuple(words), form, timeout, unset)
