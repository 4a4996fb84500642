"""Which delimiter a table has, judged from how each one splits its first rows."""

from collections import Counter
from collections.abc import Iterable, Mapping

from mbformal.tables.cells import is_number, tidy

# In order of preference: a comma is often part of a cell, and a space more often still.
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}

Rows = list[list[str]]


def choose(samples: Mapping[str, Rows], known: str) -> str | None:
    """The likeliest delimiter, if any gives two columns. `known` is what the user calls one column."""
    fitting = {}
    for delimiter, sample in samples.items():
        width = usual_width(sample)
        fitting[delimiter] = [cells for cells in sample if len(cells) == width > 1]
    most = max(map(len, fitting.values()))
    if not most:
        return None
    best = next(delimiter for delimiter, rows in fitting.items() if len(rows) >= 0.8 * most)
    for other, rows in fitting.items():
        if other != " " and rows and _overrules(fitting, other, best, known):
            best = other
    spaced = [cell for cells in fitting[" "] for cell in cells if "," in cell]
    if best == "," and len(fitting[" "]) >= len(fitting[","]) and all(map(is_number, spaced)):
        return " "
    return best


def _overrules(fitting: Mapping[str, Rows], other: str, best: str, known: str) -> bool:
    """Whether `best` only stands inside the cells of every row, as in `drama|comedy` or `"red; blue"`."""
    rows, rival = fitting[other], fitting[best]
    if len(rows) < 0.8 * len(rival):
        return False
    for ours, theirs in (
        (has_name(rows, known), has_name(rival, known)),
        (_quotes_at(other, rival), _quotes_at(best, rows)),
    ):
        if ours != theirs:
            return ours
    return len(rows) > len(rival) and len(rows[0]) > len(rival[0])


def _quotes_at(delimiter: str, rows: Rows) -> bool:
    """Whether most rows, as another delimiter splits them, have a stray quote beside this one."""
    marks = f'{delimiter}"', f'"{delimiter}'
    return 2 * sum(any(mark in cell for cell in cells for mark in marks) for cells in rows) > len(rows)


def has_name(rows: Rows, known: str) -> bool:
    """Whether `known` is a name, not a number, and some row has it."""
    name = tidy(known).casefold()
    return bool(name) and not name.isdigit() and any(name in map(str.casefold, cells) for cells in rows)


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)
