"""A user's file as text, whatever its compression, encoding and line ends."""

import contextlib
import io
import lzma
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

from mbformal.errors import InvalidInput, LimitExceeded, short_repr

Path = str | os.PathLike[str]

MAX_CONSTRAINT_BYTES = 64 * 2**20

_CHUNK = 2**20
_COMPRESSED = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "lzma"} | {
    b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)
}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "ascii"]
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def name_of(path: Path) -> str:
    """The path as messages spell it."""
    try:
        name = os.fsdecode(path)
    except TypeError:
        raise InvalidInput(f"path={short_repr(path)} must be a str or a path") from None
    if "\0" in name:
        raise InvalidInput(f"path={short_repr(path)} holds a NUL character")
    return "standard input" if name == "-" else name


def read_text(path: Path, limit: int = MAX_CONSTRAINT_BYTES) -> str:
    """The whole text of a file, with `\\n` for every line end."""
    with open_text(path, limit) as text:
        return text.read()


@contextlib.contextmanager
def open_text(path: Path, limit: int) -> Iterator[IO[str]]:
    """A rewindable stream of the text of a file of at most `limit` bytes, unpacked. `-` is standard input.

    It reads a temporary copy, so that a pipe can be read twice and every pass sees the same text.
    """
    name = name_of(path)
    if os.fspath(path) == "-" and not hasattr(sys.stdin, "buffer"):
        raise InvalidInput("cannot read standard input: it is closed")
    with contextlib.ExitStack() as stack:
        try:
            source = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(open(path, "rb"))
            copy = stack.enter_context(_copied(source, limit, name))
            head = copy.read(10)
            copy.seek(0)
            for magic, module in _COMPRESSED.items():
                if head.startswith(magic):
                    unpacked = stack.enter_context(import_module(module).open(copy))
                    copy = stack.enter_context(_copied(unpacked, limit, name))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InvalidInput(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
        encoding = _encoding(copy.read(), name)
        copy.seek(0)
        yield stack.enter_context(io.TextIOWrapper(copy, encoding))


@contextlib.contextmanager
def _copied(source: IO[bytes], limit: int, name: str) -> Iterator[Any]:
    with tempfile.SpooledTemporaryFile(4 * _CHUNK) as copy:
        while chunk := source.read(_CHUNK):
            copy.write(chunk)
            if copy.tell() > limit:
                raise LimitExceeded(f"{name} is larger than the limit of {limit >> 20:,} MiB, unpacked")
        copy.seek(0)
        yield copy


def _encoding(data: bytes, name: str) -> str:
    import chardet

    if data.startswith(_WORKBOOKS):
        raise InvalidInput(f"{name} is a workbook or a zip archive, not text: save it as CSV, or unpack it")
    # All of it, since the first accent may stand in the last line. DOS ends a text with Ctrl-Z.
    data = data.rstrip(b"\x1a")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    with contextlib.suppress(UnicodeError):
        if found["encoding"] and "\0" not in data.decode(found["encoding"]):
            return found["encoding"]
    raise InvalidInput(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or holds NUL characters: save it as UTF-8"
    )
