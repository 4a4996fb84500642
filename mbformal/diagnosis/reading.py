"""What `mbformal diagnose` reads: the options, and one failing configuration."""

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import z3

from mbformal.circuit.solver import satisfiable
from mbformal.diagnosis.model import Options
from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import Path, name_of, read_text
from mbformal.formats.dimacs import Dimacs, parse_dimacs

_HEADER = re.compile(r"^\s*p\s+\w*cnf\b", re.IGNORECASE | re.MULTILINE)
_CLAUSE = re.compile(r"^\s*(-?[0-9]+\s+)+0\s*$", re.MULTILINE)
_TRUTH = {"true": True, "false": False, "1": True, "0": False}


def read_options(options_path: Path, failing_path: Path) -> Options:
    """Read DIMACS or a list of names, and a JSON object that gives each option a valid value."""
    source, text = name_of(options_path), read_text(options_path)
    failing_source, values = name_of(failing_path), _read_configuration(failing_path)
    if _HEADER.search(text) or _CLAUSE.search(text):
        dimacs = parse_dimacs(text, source)
    else:
        dimacs = Dimacs(_listed_names(text, source, values), (), None)
    if not dimacs.names:
        raise InvalidInput(f"{source} names no options")
    values = _respelled(values, dimacs.names, failing_source, source)

    helpers = [number for number in _helpers(dimacs) if dimacs.names[number - 1] not in values]
    numbers = sorted(set(range(1, len(dimacs.names) + 1)).difference(helpers))
    names = tuple(dimacs.names[number - 1] for number in numbers)
    if not names:
        raise InvalidInput(f"{source} has no option in its projection")
    if missing := [name for name in names if name not in values]:
        raise InvalidInput(
            f"{failing_source} gives no value for {_some(missing)}; set each option true or false"
        )
    renumbered = {old: new for new, old in enumerate([*numbers, *helpers], 1)}
    clauses = tuple(
        tuple(renumbered[literal] if literal > 0 else -renumbered[-literal] for literal in clause)
        for clause in dimacs.clauses
    )
    options = Options(names, tuple(values[name] for name in names), clauses)
    if reason := _violation(options):
        raise InvalidInput(f"{failing_source} is not a valid configuration: {source} {reason}")
    return options


def _helpers(dimacs: Dimacs) -> list[int]:
    """The variables that only serve the encoding: outside the projection, or nameless among named ones."""
    numbers = range(1, len(dimacs.names) + 1)
    if dimacs.shown is not None:
        return sorted(set(numbers).difference(dimacs.shown))
    nameless = [number for number in numbers if dimacs.names[number - 1] == f"x{number}"]
    return nameless if len(nameless) < len(numbers) else []


def _listed_names(text: str, source: str, configured: Iterable[str]) -> tuple[str, ...]:
    """One name to a line, or a JSON list. A line that the configuration has as a key is taken as it is."""
    known = set(configured)
    try:
        listed = json.loads(text)
    except (ValueError, RecursionError):
        listed = None
    if isinstance(listed, list) and all(isinstance(name, str) and name for name in listed):
        return tuple(dict.fromkeys(listed))
    names = []
    for line in text.split("\n"):
        name = line if line in known else line.strip(" \t\xa0\x1a\ufeff\u200b")
        if name not in known and len(name) > 1 and name[0] == name[-1] == '"':
            name = name[1:-1].replace('""', '"')
        if name in known or name[:1] not in ("", "#"):
            names.append(name)
    if len(names) == 1 and names[0] not in known and known and known <= set(re.split(r"[,;\s]+", names[0])):
        raise InvalidInput(f"{source} has all its names on one line; write one name to a line")
    return tuple(dict.fromkeys(names))


def _read_configuration(path: Path) -> dict[str, bool]:
    source, text = name_of(path), read_text(path)
    try:
        # A tuple of pairs keeps a key that stands twice, and tells an object from a list.
        pairs = json.loads(text.rstrip("\x1a \n"), object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f'{source} is not JSON like {{"OPTION": true, "OTHER": false}}: {error}') from None
    if not isinstance(pairs, tuple):
        raise InvalidInput(f'{source} must hold one JSON object, like {{"OPTION": true, "OTHER": false}}')
    values: dict[str, bool] = {}
    for name, value in pairs:
        if any("\ud800" <= letter <= "\udfff" for letter in name):
            raise InvalidInput(f"{source}: the name {short_repr(name)} is not Unicode text")
        truth = _truth(value)
        if truth is None:
            raise InvalidInput(f"{source}: {short_repr(name)} must be true or false, not {short_repr(value)}")
        if values.setdefault(name, truth) != truth:
            raise InvalidInput(f"{source} sets {short_repr(name)} both true and false")
    return values


def _truth(value: Any) -> bool | None:
    if isinstance(value, str):
        return _TRUTH.get(value.strip().lower())
    return bool(value) if value in (0, 1) else None


def _respelled(values: dict[str, bool], names: Sequence[str], source: str, listing: str) -> dict[str, bool]:
    """The values under the options' own spelling: an accent may be one character or two."""
    exact = set(names)
    composed = {unicodedata.normalize("NFC", name): name for name in names}
    respelled: dict[str, bool] = {}
    for key, value in values.items():
        name = key if key in exact else composed.get(unicodedata.normalize("NFC", key))
        if name is None:
            lowered = {name.lower(): name for name in names}
            close = difflib.get_close_matches(key.lower(), lowered, 1)
            hint = f"; is it {short_repr(lowered[close[0]])}?" if close else ""
            raise InvalidInput(f"{source} sets {short_repr(key)}, which is not an option in {listing}{hint}")
        if respelled.setdefault(name, value) != value:
            raise InvalidInput(f"{source} sets {short_repr(name)} both true and false")
    return respelled


def _violation(options: Options) -> str | None:
    count, helped = len(options.names), False
    for clause in options.clauses:
        if any(abs(literal) > count for literal in clause):
            helped = True
        elif not any((literal > 0) == options.failing[abs(literal) - 1] for literal in clause):
            wanted = [
                f"{short_repr(options.names[abs(n) - 1])} {'true' if n > 0 else 'false'}" for n in clause
            ]
            return f"requires {' or '.join(wanted)}" if clause else "has an empty clause, so none is"
    if helped:
        solver = z3.Solver()
        solver.add(options.valid)
        if not satisfiable(solver, *options.kept):
            positions = {term.get_id(): position for position, term in enumerate(options.kept)}
            guilty = sorted(positions[term.get_id()] for term in solver.unsat_core())
            return (
                f"rules out its values of {_some([options.names[i] for i in guilty])}"
                if guilty
                else "has none"
            )
    return None


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(short_repr, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
