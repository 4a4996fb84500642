"""Writing a file so that it holds either its old bytes or all of the new ones."""

import contextlib
import os
import re
import secrets
import stat
import sys
import time
from collections.abc import Iterator

from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import Path, name_of

if sys.platform != "win32":
    import fcntl

_IDLE_SECONDS = 60  # Windows has no such locks, so there a draft's age decides
_DRAFT = re.compile(r"\.mbformal-[0-9a-f]{16}\.draft")


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step, and keep its permissions."""
    with _draft(path) as (target, draft):
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)


def check_writable(path: Path) -> None:
    """Raise now the `InvalidInput` that writing to `path` would raise after a long run."""
    with _draft(path):
        pass


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[tuple[str, str]]:
    """The real file behind `path`, and a new one beside it that is gone afterwards."""
    name, given = name_of(path), os.fsdecode(path)
    target = os.path.realpath(given)
    folder = os.path.dirname(target)
    if given and os.path.isdir(target):
        raise InvalidInput(f"cannot save to {name}: it is a folder")
    if given == "-" or not os.path.basename(given) or (os.path.exists(target) and not os.path.isfile(target)):
        raise InvalidInput(f"cannot save to {short_repr(given)}: give the name of an ordinary file")
    if not os.path.isdir(folder):
        raise InvalidInput(f"cannot save to {name}: there is no folder {os.path.dirname(given) or folder}")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise InvalidInput(f"cannot save to {name}: it is read-only")
    draft = os.path.join(folder, f".mbformal-{secrets.token_hex(8)}.draft")
    try:
        _remove_abandoned(folder)
        with _held(draft):
            yield target, draft
    except OSError as error:
        raise InvalidInput(f"cannot save to {name}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


@contextlib.contextmanager
def _held(draft: str) -> Iterator[None]:
    """Make the draft, and lock it. The system drops a lock with its process, however that ends."""
    while True:
        with open(draft, "xb") as file:
            if sys.platform == "win32":
                break  # there an open file cannot be renamed
            with contextlib.suppress(OSError):  # a file system without locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.exists(draft):  # else another save took it for abandoned, just before the lock
                yield
                return
    yield


def _remove_abandoned(folder: str) -> None:
    """Remove the drafts of saves that were killed."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _DRAFT.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with contextlib.suppress(OSError):
                    if sys.platform != "win32":
                        with open(entry, "r+b") as file:
                            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                            os.remove(entry)
                    elif time.time() - entry.stat().st_mtime > _IDLE_SECONDS:
                        os.remove(entry)
