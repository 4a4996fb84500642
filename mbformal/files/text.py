"""A user's file as text, whatever its compression, encoding and line ends."""

import codecs
import contextlib
import io
import lzma
import os
import re
import sys
import tempfile
import warnings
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
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Accented letters and punctuation in UTF-8. As Windows-1252 they are pairs such as "Ã©", which no one types.
_UTF8 = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")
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
        encoding = _encoding(copy, name)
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


def _encoding(data: IO[bytes], name: str) -> str:
    head = data.read(4096)
    if head.startswith(_WORKBOOKS):
        raise InvalidInput(f"{name} is a workbook or a zip archive, not text: save it as CSV, or unpack it")
    candidates = [encoding for mark, encoding in _MARKS.items() if head.startswith(mark)][:1]
    if not candidates and b"\0" in head:
        # UTF-16 without a mark: every ASCII character has a zero byte on the same side.
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) * 8 > len(head):
            candidates = ["utf-16-be" if even > odd else "utf-16-le"]
    for encoding in candidates or ["utf-8", "cp1252"]:
        data.seek(0)
        if _is_text(data, encoding):
            if encoding == "cp1252":
                _warn_if_mixed(data, name)
            return encoding
    raise InvalidInput(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or holds NUL characters: save it as UTF-8"
    )


def _warn_if_mixed(data: IO[bytes], name: str) -> None:
    data.seek(0)
    tail = b""
    while chunk := data.read(_CHUNK):
        if match := _UTF8.search(tail + chunk):
            warnings.warn(
                f"{name} seems to mix UTF-8 and Windows-1252: {short_repr(match[0].decode())} is read as "
                f"{short_repr(match[0].decode('cp1252'))}. Save all of it as UTF-8",
                stacklevel=1,
            )
            return
        tail = chunk[-2:]


def _is_text(data: IO[bytes], encoding: str) -> bool:
    chunks = iter(lambda: data.read(_CHUNK), b"")
    try:
        return not any("\0" in text for text in codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        return False
