"""Runs the user's test command on one configuration."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path

from mbformal.errors import InvalidInput, short_repr

_UNTESTABLE = 125
_STOP = {126: "could not be executed", 127: "was not found"}
# The command writes to the process's own standard error, whatever has become of `sys.stderr`.
_STDERR = 2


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
        status = _status([word.replace("{}", path) for word in command], timeout)
    if status is None:
        return None, f"timed out after {timeout:g} s"
    if status in _STOP:
        raise InvalidInput(f"the test command ended with status {status}: something in it {_STOP[status]}")
    reason = f"signal {-status}" if status < 0 else f"status {status}"
    return {0: Outcome.PASS, _UNTESTABLE: Outcome.SKIP}.get(status, Outcome.FAIL), reason


def _status(words: list[str], timeout: float | None) -> int | None:
    try:
        # In a session of its own the command can be ended whole, and a Ctrl-C cannot pass for a crash.
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=_STDERR, start_new_session=True)
    except OSError as error:
        raise InvalidInput(f"cannot run the test command {short_repr(words[0])}: {error.strerror}") from None
    try:
        with _watched(process.pid):
            return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.returncode is None:
            _end_tree(process.pid)
            process.wait()


@contextlib.contextmanager
def _watched(group: int) -> Iterator[None]:
    """End the process group if this process is killed, so that a resumed search never runs beside it."""
    if os.name != "posix" or not os.path.exists("/bin/sh"):
        yield
        return
    # `read` returns only when our end of the pipe closes.
    script = f"read _; kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _end_tree(leader: int) -> None:
    """End a child that has not been waited for, so that its id is still its own, and all it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
        return
    # Stopped processes start no others, and keep their children where a search can find them.
    stopped: set[int] = set()
    try:
        _send(-leader, signal.SIGSTOP)
        while found := _offspring(leader, stopped):
            stopped |= found
            for pid in found:
                _send(pid, signal.SIGSTOP)
    finally:
        for pid in (-leader, *stopped):
            _send(pid, signal.SIGKILL)


def _offspring(leader: int, known: set[int]) -> set[int]:
    """Further processes of the command. `timeout`, `ninja` and the like leave its process group."""
    found = set()
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            _, parent, _, session = status.read_bytes().rpartition(b")")[2].split()[:4]
            if int(session) == leader or int(parent) in known or int(session) in known:
                found.add(int(status.parent.name))
    return found - known


def _send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)
