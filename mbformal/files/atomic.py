"""Writing a file so that it holds either its old bytes or all of the new ones."""

import contextlib
import os
import secrets
import stat
from collections.abc import Iterator

from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import Path, name_of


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
    draft = os.path.join(folder, f".mbformal-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb"):
            pass
        yield target, draft
    except OSError as error:
        raise InvalidInput(f"cannot save to {name}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
