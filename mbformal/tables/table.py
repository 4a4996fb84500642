"""The layout of a table as people save it: its delimiter, its header and its rows."""

import contextlib
import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from mbformal.errors import InvalidInput, LimitExceeded, short_repr
from mbformal.files.text import Path, name_of, open_text
from mbformal.limits import check
from mbformal.tables.cells import is_number, tidy

MAX_TABLE_BYTES = 2**30
MAX_LINE = 2**20
_SAMPLE = 200
_PADDING = re.compile(" ?([\t;|,]) ?")
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}

Row = tuple[int, list[str]]


@contextlib.contextmanager
def open_table(
    path: Path, *, header: bool = True, delimiter: str | None = None, known: str = ""
) -> Iterator["Table"]:
    """Open a table. `known` is what the user calls one of its columns, which helps to find the header."""
    with open_text(path, MAX_TABLE_BYTES) as text:
        yield Table(text, name_of(path), header, delimiter, known)


class Table:
    """Rows of equal width, which can be read any number of times, one pass at a time."""

    def __init__(self, text: IO[str], source: str, header: bool, delimiter: str | None, known: str) -> None:
        self._text = text
        self.source = source
        self.has_header = header
        self.delimiter = delimiter or self._find_delimiter(known)
        sample = list(islice(self._records(self.delimiter), _SAMPLE))
        start = self._find_start(sample, known)
        for line, cells in sample[:start]:
            title = short_repr(self.delimiter.join(_trimmed(cells)))
            warnings.warn(f"{source}, line {line}: skipped as a title: {title}", stacklevel=2)
        if header and sample[start + 1 :] and _is_ruler(sample[start + 1][1]):
            del sample[start + 1]
        body = sample[start + header :]
        if not body:
            raise InvalidInput(f"{source} has no rows under its header")
        self._first_line = body[0][0]
        usual = usual_width(cells for _, cells in body)
        width = max(len(_trimmed(cells)) for _, cells in body if len(cells) == usual)
        line, cells = sample[start]
        if header and cells[0] == "#" and len(cells) == usual + 1 and self.delimiter == " ":
            del cells[0]  # NumPy writes the header as a comment
        if header and len(cells) < width:
            remedy = ". If the first column holds row names, give it a name too" * (len(cells) + 1 == width)
            raise InvalidInput(
                f"{source}, line {line}: the header has {len(cells)} names, "
                f"but the rows have {width} cells{self._hint()}{remedy}"
            )
        self._header = _trimmed(cells) if header else []
        names = self._header + [""] * (width - len(self._header))
        self.names = [name or f"column{number}" for number, name in enumerate(names, 1)]
        self.unnamed = {index for index, name in enumerate(names) if header and not name}
        self._check_first_rows(sample[start:], known)

    def column(self, reference: str, option: str) -> int:
        """The index of the column that a user gave by name or by 1-based number."""
        found = self.named(reference)
        by_number = int(reference) - 1 if re.fullmatch(r"[0-9]{1,9}", reference) else -1
        if len(found) > 1:
            raise InvalidInput(
                f"{option}: {self.source} has several columns {short_repr(reference)}; give a number"
            )
        if found:
            if by_number >= 0 and by_number != found[0]:
                warnings.warn(
                    f"{option} {reference}: taken as the name of column {found[0] + 1}", stacklevel=2
                )
            return found[0]
        if 0 <= by_number < len(self.names):
            return by_number
        raise InvalidInput(
            f"{option}: {self.source} has no column {short_repr(reference)}; "
            f"its {len(self.names)} columns are {listed(self.names)}"
        )

    def named(self, name: str) -> list[int]:
        """The columns with this name or, if there is none, with this name in another case."""
        name = tidy(name)
        exact = [index for index, other in enumerate(self.names) if other == name]
        return exact or [
            index for index, other in enumerate(self.names) if other.casefold() == name.casefold()
        ]

    def rows(self) -> Iterator[Row]:
        """Each data row with its line number."""
        width = len(self.names)
        header = [name.casefold() for name in self._header]
        # Numbers and single letters can well be cells too.
        words = {name for name in header if len(name) > 1 and not is_number(name)}
        for line, cells in self._records(self.delimiter, check_quotes=True):
            if line < self._first_line:
                continue
            if len(cells) < width or any(cells[width:]):
                raise InvalidInput(
                    f"{self.source}, line {line}: expected {width} cells, not {len(cells)}: "
                    f"{short_repr(self.delimiter.join(cells))}{self._hint()}"
                )
            if header and cells[0].casefold() in header:
                folded = [cell.casefold() for cell in cells[: len(header)]]
                if folded == header if words else cells[: len(header)] == self._header:
                    warnings.warn(f"{self.source}, line {line}: skipped a repeat of the header", stacklevel=1)
                    continue
                if words and sorted(folded) == sorted(header):
                    message = "this row is taken as data, but has the header's names in another order"
                    warnings.warn(f"{self.source}, line {line}: {message}", stacklevel=1)
            yield line, cells[:width]

    def _hint(self) -> str:
        name = next(name for name, delimiter in DELIMITERS.items() if delimiter == self.delimiter)
        return f" (the delimiter was taken to be the {name}; a cell that holds one needs quotes)"

    def _records(self, delimiter: str, *, check_quotes: bool = False) -> Iterator[Row]:
        """The records that are not empty, with the line on which each starts."""
        ended = False

        def lines() -> Iterator[str]:
            nonlocal ended
            for line in self._lines():
                yield line.replace("\t", " ").strip() + "\n" if delimiter == " " else line
            ended = True

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        start = 1
        with contextlib.suppress(csv.Error):  # raised for a cell of more than 128 KiB
            for record in reader:
                if ended:
                    break
                if check_quotes and reader.line_num > start and _are_rows(record, delimiter):
                    warnings.warn(
                        f"{self.source}, line {start}: a quote joins lines {start} to {reader.line_num} "
                        'into one row; if they are several, write a cell such as 5" as "5"""',
                        stacklevel=1,
                    )
                cells = [tidy(cell) for cell in record]
                if any(cells) and not (start == 1 and re.fullmatch("sep=.?", delimiter.join(record))):
                    yield start, cells
                start = reader.line_num + 1
            else:
                return
        raise InvalidInput(f"{self.source}, line {start}: a quote is never closed, or a cell is over 128 KiB")

    def _find_delimiter(self, known: str) -> str:
        from clevercsv import Detector

        # CleverCSV would take padding for cells, so it sees none.
        head = islice(filter(str.strip, self._lines()), _SAMPLE // 4)
        lines = [_PADDING.sub(r"\1", re.sub("[ \xa0]+", " ", line)).strip(" \n") for line in head]
        # Only a mark that stands beside the name that the user gave can separate the header's cells.
        name = "" if known.isdigit() else re.escape(tidy(known))
        beside = name and "".join(map("".join, re.findall(rf'(?im)(^|\W)"?{name}"?(\W|$)', "\n".join(lines))))
        marks = [mark for mark in DELIMITERS.values() if mark in beside] or DELIMITERS.values()
        top = 0 if self.has_header else len(lines) // 8  # where a title would stand
        dialect = Detector().detect("\n".join(lines[top:]), delimiters=marks)
        if not (dialect and dialect.delimiter):
            raise self._no_columns()
        return dialect.delimiter

    def _lines(self) -> Iterator[str]:
        self._text.seek(0)
        while line := self._text.readline(MAX_LINE + 1):
            check()
            if len(line) > MAX_LINE:
                raise LimitExceeded(f"{self.source} has a line past the limit of {MAX_LINE:,} characters")
            yield line.rstrip("\x1a")

    def _no_columns(self) -> InvalidInput:
        return InvalidInput(
            f"{self.source} has no rows of two or more cells, separated by commas, semicolons, tabs or "
            "spaces; if it has, pass --delimiter"
        )

    def _find_start(self, sample: list[Row], known: str) -> int:
        """The index of the header or, where there is none, of the first data row."""
        usual = usual_width(cells for _, cells in sample)
        used = max((len(_trimmed(cells)) for _, cells in sample if len(cells) == usual), default=0)
        for index, (_, cells) in enumerate(sample):
            filled = sum(map(bool, cells))
            if filled < 2:
                continue
            if not self.has_header:
                return index
            if len(cells) >= used and 2 * filled > used:
                return self._header_naming(known, sample[: index + 10], index)
        if self.has_header and (index := self._header_naming(known, sample, -1)) >= 0:
            return index
        raise self._no_columns()

    def _header_naming(self, known: str, sample: list[Row], default: int) -> int:
        name = tidy(known).casefold()
        if name and not name.isdigit():
            naming = [
                index
                for index, (_, cells) in enumerate(sample)
                if name in map(str.casefold, cells) and sum(map(bool, cells)) > 1
            ]
            if len(naming) == 1:
                return naming[0]
        return default

    def _check_first_rows(self, sample: list[Row], known: str) -> None:
        """A header taken for data, or data for a header, would otherwise go unnoticed."""
        if self.has_header:
            like_data = _like_the_rest(sample)
            if 2 * sum(like_data) > len(like_data) and not _could_be_names(self._header, known):
                raise InvalidInput(
                    f"{self.source}, line {sample[0][0]}: this row looks like data, not like names of "
                    "columns. Pass --no-header or, if it is the header, give --label by name"
                )
        body = sample[self.has_header :]
        if len(body) > 8 and not any(_like_the_rest(body)) and any(_like_the_rest(body[1:])):
            remedy = "give --label by its name there" if self.has_header else "leave out --no-header"
            message = f"this row looks like a header; if it is, {remedy}"
            warnings.warn(f"{self.source}, line {body[0][0]}: {message}", stacklevel=2)


def _is_ruler(cells: list[str]) -> bool:
    """Whether this is the line that Markdown and database shells put under a header."""
    return any("---" in cell for cell in cells) and not "".join(cells).strip("-:+")


def _are_rows(record: list[str], delimiter: str) -> bool:
    """Whether each line of a record would be a row of the same width, were its quotes plain characters."""
    return all(
        line.count(delimiter) + 1 == len(record) for line in delimiter.join(record).split("\n") if line
    )


def _like_the_rest(rows: list[Row]) -> list[bool]:
    """For each filled cell of the first row, whether it could be one more value of its column."""
    first = rows[0][1]
    rest = [cells for _, cells in rows[1:] if len(cells) == len(first)]
    repeats = rest.count(first)
    # A header may be repeated where files were joined. In a table of few values, so is every row.
    columns = zip(*(cells for cells in rest if cells != first or 10 * repeats > len(rest)), strict=True)
    return [
        cell in column or (is_number(cell) and any(map(is_number, column)))
        for cell, column in zip(first, columns, strict=False)
        if cell
    ]


def listed(values: list[str], most: int = 12) -> str:
    """The first few of some names or values, for a message."""
    return ", ".join(map(short_repr, values[:most])) + (", ..." if values[most:] else "")


def _could_be_names(header: list[str], known: str) -> bool:
    numbered = header[1:] == [str(number) for number in range(1, len(header))] and len(header) > 2
    indexed = header == ["", *map(str, range(len(header) - 1))] and len(header) > 2  # as pandas writes it
    name = tidy(known).casefold()
    return numbered or indexed or (bool(name) and not name.isdigit() and name in map(str.casefold, header))


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((number for number, cell in enumerate(cells, 1) if cell), default=0)]
