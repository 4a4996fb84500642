"""The envelope of every saved file: JSON with a version and a checksum, written atomically."""

import contextlib
import hashlib
import json
import os
import secrets
import stat
from collections.abc import Iterator
from typing import Any

from mbformal.errors import InvalidInput, LimitExceeded, shown
from mbformal.formats.text import Path, name_of, read_text
from mbformal.space.plain_data import fields, typed

VERSION = 1
MAX_SAVED_BYTES = 2**30


def checksum(record: dict[str, Any]) -> str:
    """SHA-256 of all but the checksum itself. It ignores layout, so changed line ends do no harm."""
    rest = {key: value for key, value in record.items() if key != "sha256"}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode("ascii")).hexdigest()


def write_file(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Replace the file in one step: whatever happens, it holds either the old text or all of the new."""
    record = {"format": "mbformal", "version": VERSION, "kind": kind, "sha256": "", "content": content}
    record["sha256"] = checksum(record)
    # A lone surrogate has no UTF-8, and its backslash form is the JSON escape.
    data = (json.dumps(record, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")
    if len(data) > MAX_SAVED_BYTES:
        raise LimitExceeded(
            f"{name_of(path)} would be larger than the limit of {MAX_SAVED_BYTES >> 20:,} MiB"
        )
    with _draft(path) as (target, draft):
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)


def check_writable(path: Path) -> None:
    """Raise now the `InvalidInput` that saving to `path` would raise after a long run."""
    with _draft(path):
        pass


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[tuple[str, str]]:
    """The real file behind `path`, and a new one beside it that is gone afterwards."""
    name = name_of(path)
    target = os.path.realpath(os.fsdecode(path))
    if os.fspath(path) == "-" or (os.path.exists(target) and not os.path.isfile(target)):
        raise InvalidInput(f"cannot save to {shown(os.fspath(path))}: give the name of an ordinary file")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise InvalidInput(f"cannot save to {name}: it is read-only")
    draft = os.path.join(os.path.dirname(target), f".mbformal-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb"):
            pass
        yield target, draft
    except OSError as error:
        raise InvalidInput(f"cannot save to {name}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


@contextlib.contextmanager
def read_file(path: Path) -> Iterator[tuple[str, Any]]:
    """The kind and content of an intact file. An `InvalidInput` about the content gets the file's name."""
    name, text = name_of(path), read_text(path, MAX_SAVED_BYTES)
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        ours = text.lstrip().startswith("{") or not text.strip()
        problem = "is cut short or damaged" if ours else "is not a file that mbformal saved"
        raise InvalidInput(f"{name} {problem}: it is not valid JSON ({error})") from None
    if not isinstance(record, dict) or record.get("format") != "mbformal":
        raise InvalidInput(f"{name} is not a file that mbformal saved")
    version = record.get("version")
    if type(version) is int and version > VERSION:
        raise InvalidInput(
            f"{name} has the newer format version {shown(version)}, and this mbformal reads up to "
            f"version {VERSION}: upgrade mbformal"
        )
    try:
        intact = record.get("sha256") == checksum(record)
    except (ValueError, RecursionError):
        intact = False
    if not intact:
        raise InvalidInput(f"{name} was altered or damaged after it was saved: its checksum does not match")
    try:
        _, _, kind, _, content = fields(record, "the file", "format", "version", "kind", "sha256", "content")
        if typed(version, int, "the version") < 1:
            raise InvalidInput(f"there is no format version {shown(version)}")
        yield typed(kind, str, "the kind"), content
    except InvalidInput as error:
        raise InvalidInput(f"cannot load {name}: {error}") from None
