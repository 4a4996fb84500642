"""A space from a file of constraints."""

import re
from typing import Any

import z3

from mbformal.circuit.solver import disjunction
from mbformal.classes.builder import negation
from mbformal.errors import InvalidInput
from mbformal.files.text import Path, name_of, read_text
from mbformal.formats.dimacs import Dimacs, parse_dimacs
from mbformal.formats.smtlib import parse_smtlib
from mbformal.limits import DEFAULT_MEMORY, check, within
from mbformal.space.space import Space


def read_space(
    path: Path, *, engine: str = "auto", timeout: float | None = None, max_memory: int = DEFAULT_MEMORY
) -> Space:
    """The space that a DIMACS or SMT-LIB file states. Its content tells which; it may be compressed.

    The parameters are the file's variables, or those of its projection. In SMT-LIB, a function
    defined as `rule` is the rule, and its arguments are the inputs. The keywords are `Space`'s.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "either.cnf")
    ...     _ = path.write_text("p cnf 3 1\\n1 2 0\\n")
    ...     read_space(path).count()
    6
    """
    options = {"engine": engine, "timeout": timeout, "max_memory": max_memory}
    return within(timeout, max_memory, lambda: parse_space(read_text(path), name_of(path), **options))


def parse_space(text: str, source: str, **options: Any) -> Space:
    """The space that DIMACS or SMT-LIB text states. Messages call it `source`."""
    if not text.strip():
        raise InvalidInput(f"{source} is empty")
    if re.match(r"\s*(\(|;|#\|)", text):
        arguments = vars(parse_smtlib(text, source))
    else:
        arguments = _arguments(parse_dimacs(text, source))
    try:
        return Space(**arguments, **options)
    except InvalidInput as error:
        raise InvalidInput(f"{source}: {error}") from None


def _arguments(cnf: Dimacs) -> dict[str, Any]:
    sort = z3.BoolSort()
    variables = {number: z3.Const(name, sort) for number, name in enumerate(cnf.names, 1)}
    literals = dict(variables)
    clauses = []
    for clause in cnf.clauses:
        check()
        for literal in clause:
            if literal not in literals:
                literals[literal] = negation(variables[-literal])
        clauses.append(disjunction([literals[literal] for literal in clause]))
    counted = variables if cnf.shown is None else set(cnf.shown)
    return {
        "params": [term for number, term in variables.items() if number in counted],
        "hidden": [term for number, term in variables.items() if number not in counted],
        "where": clauses,
    }
