"""A sign of life on standard error while a command works. A quick command shows none."""

import contextlib
import sys
import threading
import time
from typing import Self

_FIRST, _ON_TERMINAL, _IN_LOG = 2.0, 0.5, 10.0  # seconds


class Progress:
    """While entered, shows `text` and the time taken. A thread does it, as one count can take minutes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._print, daemon=True)

    def show(self, text: str) -> None:
        self.text = text

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _print(self) -> None:
        stream, start, pause, width = sys.stderr, time.monotonic(), _FIRST, 0
        if stream is None:
            return
        with contextlib.suppress(OSError):
            terminal = stream.isatty()
            while not self._done.wait(pause):
                line = f"{self.text} ({time.monotonic() - start:.0f} s)"
                width = max(width, len(line))
                # The cursor rests at the start of the line, so that a warning overwrites it.
                print(
                    line.ljust(width) if terminal else line,
                    end="\r" if terminal else "\n",
                    file=stream,
                    flush=True,
                )
                pause = _ON_TERMINAL if terminal else min(time.monotonic() - start, _IN_LOG)
            if terminal and width:
                print(" " * width, end="\r", file=stream, flush=True)
