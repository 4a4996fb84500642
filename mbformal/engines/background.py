"""Running native code that cannot be interrupted, while still answering the deadline and Ctrl-C."""

import atexit
import contextvars
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from mbformal import limits
from mbformal.errors import LimitExceeded

T = TypeVar("T")

_NAME = "mbformal diagram"


@atexit.register
def _hold_back() -> None:
    """Keep abandoned threads from returning into an interpreter that is shutting down.

    CPython ends such a thread by unwinding its stack, which crashes OxiDD's binding. Joining it
    could take a minute, so it is sent a signal whose handler is C's `sleep`: it then sleeps for as
    many seconds as the signal's number, and the process ends meanwhile.
    """
    for thread in threading.enumerate():
        if thread.name == _NAME and sys.platform != "win32":
            thread.join(0.2)
            if thread.is_alive() and thread.ident is not None:
                import ctypes

                libc = ctypes.CDLL(None)
                libc.signal(int(signal.SIGURG), libc.sleep)
                signal.pthread_kill(thread.ident, signal.SIGURG)


def wait_for(thread: threading.Thread) -> None:
    """Wait for a thread to end, within the deadline."""
    while thread.is_alive():
        limits.check()
        thread.join(0.05)


def on_thread(work: Callable[[], T], stack_bytes: int, abandoned: list[threading.Thread]) -> T:
    """The result of `work`, run on a thread of its own. It must not touch Z3.

    If the wait ends early, the thread is added to `abandoned` and stops at its next `limits.check`.
    """
    outcome: list[Any] = []
    done = threading.Lock()
    done.acquire()

    def run() -> None:
        try:
            outcome.extend((work(), None))
        except BaseException as error:  # raised again below
            outcome.extend((None, error))
        done.release()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name=_NAME, daemon=True)
    try:
        usual = threading.stack_size(stack_bytes)
        try:
            thread.start()
        except RuntimeError as error:
            raise LimitExceeded(f"the system refused a thread ({error}); raise its limits") from None
        finally:
            threading.stack_size(usual)
        while not done.acquire(timeout=0.05):
            limits.check()
    except BaseException:
        limits.current().cancelled = True
        abandoned.append(thread)
        raise
    if outcome[1] is not None:
        raise outcome.pop()
    return outcome.pop(0)
