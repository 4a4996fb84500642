"""A pipe that stays open, as a file that grows."""

import io
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import IO, Any

from mbformal.limits import check

_CHUNK = 2**16


class Pipe(io.RawIOBase):
    """The whole lines that have arrived, which can be read again. `keep` adds bytes to `copy`.

    While `follow` is set, a read at the end waits for more.
    """

    def __init__(self, descriptor: int, copy: IO[bytes], keep: Callable[[bytes], None]) -> None:
        self.follow = self.ended = False
        self._copy, self._keep = copy, keep
        self._position = self._whole = self._size = 0
        self._chunks: queue.Queue[bytes | OSError] = queue.Queue(16)
        # A thread, as Windows cannot wait for a pipe with a time limit. It may outlive the caller's file.
        threading.Thread(target=self._receive, args=[os.dup(descriptor)], daemon=True).start()

    def _receive(self, descriptor: int) -> None:
        try:
            while not self.closed and (chunk := os.read(descriptor, _CHUNK)):
                self._chunks.put(chunk)
            self._chunks.put(b"")
        except OSError as error:
            self._chunks.put(error)
        finally:
            os.close(descriptor)

    def wait(self, seconds: float = 0) -> None:
        """Take in what comes until there is another line, and for `seconds` more, or until the end."""
        known, deadline = self._whole, None
        while not self.ended and (deadline is None or time.monotonic() < deadline):
            check()
            try:
                chunk = self._chunks.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(chunk, OSError):
                raise chunk
            self._copy.seek(self._size)
            self._keep(chunk)
            if b"\n" in chunk or not chunk:
                self._whole = self._size + chunk.rfind(b"\n") + 1
            self._size += len(chunk)
            self.ended = not chunk
            if deadline is None and self._whole > known:
                deadline = time.monotonic() + seconds

    def readinto(self, buffer: Any) -> int:
        if self.follow and self._position == self._whole:
            self.wait()
        self._copy.seek(self._position)
        data = self._copy.read(min(len(buffer), self._whole - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._whole)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
