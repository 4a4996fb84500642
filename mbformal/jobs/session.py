"""What `mbformal learn` is to do: a learner, fresh or resumed, and the table as examples for it."""

import warnings
from dataclasses import asdict, dataclass, field
from typing import Any

from mbformal.errors import InvalidInput, short_repr
from mbformal.files.text import name_of, read_text
from mbformal.formats.constraints import parse_space
from mbformal.jobs import named_class
from mbformal.jobs.request import Request
from mbformal.learners.halving import Halving
from mbformal.protocol import settings_of
from mbformal.saving import kinds as saved
from mbformal.space.space import Space, core_of
from mbformal.tables.binding import Examples, Meaning, Origin, bind, positive_reader, reader
from mbformal.tables.cells import are_truths, is_missing
from mbformal.tables.columns import categories, infer
from mbformal.tables.survey import Survey, category_key
from mbformal.tables.table import DELIMITERS, Table, listed


@dataclass
class TableSchema:
    """What a saved run keeps beside its learner, to read the next table as it read the first."""

    rounds: int = 0
    named_class: str | None = None
    label: str | None = None
    label_as_written: bool = False
    positive: str | None = None
    gaps: dict[str, int] | None = None
    units: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)  # of the inputs that took theirs by position


@dataclass
class Session:
    learner: Halving
    schema: TableSchema
    examples: Examples
    summary: dict[str, Any] = field(default_factory=dict)


def prepare(request: Request, table: Table) -> Session:
    """Survey the table, and check everything that can be checked before the first round."""
    label = table.column(request.label, "--label")
    forced = _forced_kinds(request, table)
    ignored = {table.column(reference, "--ignore") for reference in request.ignore}
    survey = Survey(table, {"comma": ",", "point": "."}.get(request.decimal or ""))
    blank = {index for index in table.unnamed if set(survey.cells[index]) == {""}}
    columns = [index for index in range(len(table.names)) if index not in {label, *ignored, *blank}]
    if not columns:
        raise InvalidInput(f"{table.source} has no column to learn from, beside the label")
    _check_labels(survey, label)
    delimiter = next(name for name, mark in DELIMITERS.items() if mark == table.delimiter)
    summary: dict[str, Any] = {"table": f"{survey.rows:,} rows, separated by {delimiter}s"}
    if request.resume:
        learner, schema = _resumed(request, request.resume, table.names[label])
    else:
        schema = TableSchema(label_as_written=label in forced, positive=request.positive)
        if request.space:
            space = _given_space(request, request.space)
        else:
            space = _class_space(request, survey, columns, label, forced, schema, summary)
        learner = Halving(space, eager=request.eager, lies=request.lies or 0)
    schema.label = table.names[label]
    problem = core_of(learner.space).spec
    # Only where the user chose no names, for the columns or for the inputs, does their order decide.
    unnamed_inputs = schema.named_class is not None and not schema.columns
    by_position = schema.gaps is None and (not table.has_header or unnamed_inputs)
    origin = None if schema.gaps is None else Origin(schema.gaps, schema.units, same_table=not request.resume)
    inputs = bind(
        survey, problem.input_variables, columns, by_position=by_position, names=schema.columns, origin=origin
    )
    read_label = _label_reader(request, survey, label, problem.label, schema)
    examples = Examples(survey, inputs, (label, read_label))
    if schema.gaps is None:
        taken = {v.name: index for v, (index, _) in zip(problem.input_variables, inputs, strict=True)}
        summary["inputs"] = ", ".join(f"{name} (column {index + 1})" for name, index in taken.items())
        if by_position and table.has_header:
            schema.columns = {name: table.names[index] for name, index in taken.items()}
    summary["label"] = table.names[label] + _label_summary(survey, label, read_label)
    return Session(learner, schema, examples, summary)


def save(session: Session, path: str) -> None:
    saved.write(session.learner, path, extra={"learn": asdict(session.schema)})


def _forced_kinds(request: Request, table: Table) -> dict[int, str]:
    forced: dict[int, str] = {}
    for kind in ("numeric", "categorical"):
        for reference in getattr(request, kind):
            if forced.setdefault(table.column(reference, f"--{kind}"), kind) != kind:
                raise InvalidInput(
                    f"column {short_repr(reference)} cannot be both --numeric and --categorical"
                )
    return forced


def _check_labels(survey: Survey, label: int) -> None:
    for cell in filter(is_missing, survey.cells[label]):
        if not cell:
            raise InvalidInput(
                f"{survey.place(label, cell)}: the label is empty; fill it in or delete the row"
            )
        if cell.casefold() != "none":
            warnings.warn(
                f"{survey.place(label, cell)}: {short_repr(cell)} is taken as a label", stacklevel=2
            )


def _class_space(
    request: Request,
    survey: Survey,
    columns: list[int],
    label: int,
    forced: dict[int, str],
    schema: TableSchema,
    summary: dict[str, Any],
) -> Space:
    chosen = named_class.parse(request.named_class or "")
    schema.named_class = str(chosen)
    options: dict[str, Any] = {"engine": request.engine or "auto", "max_memory": request.memory}
    if request.positive is None and not are_truths(survey.cells[label]):
        labels = options["labels"] = categories(survey, label, as_written=label in forced)
        if chosen.name not in named_class.MULTICLASS:
            raise InvalidInput(
                f"the label {short_repr(survey.table.names[label])} has {len(labels)} values "
                f"({listed(labels)}), but {chosen.name} answer true or false. "
                f"Say which value is true with --positive, or use {' or '.join(named_class.MULTICLASS)}"
            )
    if chosen.takes_features:
        features = infer(survey, columns, forced, request.cuts)
        options["features"], schema.gaps, schema.units = features.kinds, features.gaps, features.units
        summary |= features.summary
    return chosen.space(**options)


def _given_space(request: Request, path: str) -> Space:
    text, source = read_text(path), name_of(path)
    if text.lstrip().startswith("{"):
        space = saved.read(path, request.max_memory, text)[0]
        if not isinstance(space, Space):
            raise InvalidInput(f"{source} holds no space; to go on with a saved learner, use --resume")
        _check_engine(request, space, source)
    else:
        space = parse_space(text, source, engine=request.engine or "auto", max_memory=request.memory)
    if space.rule is None:
        raise InvalidInput(
            f"{source} has constraints but no rule to predict with. In SMT-LIB, add "
            "(define-fun rule ((COLUMN SORT) ...) Bool TERM); DIMACS cannot state one"
        )
    return space


def _check_engine(request: Request, space: Space, source: str) -> None:
    if request.engine not in (None, core_of(space).spec.engine):
        raise InvalidInput(
            f"{source} was saved with --engine {core_of(space).spec.engine}; leave --engine out"
        )


def _resumed(request: Request, path: str, label: str) -> tuple[Halving, TableSchema]:
    learner, extra = saved.read(path, request.max_memory)
    if not isinstance(learner, Halving):
        raise InvalidInput(f"{path} holds a {type(learner).__name__}, but --resume needs a Halving learner")
    schema = (
        _read_schema(extra["learn"], path) if "learn" in extra else TableSchema(positive=request.positive)
    )
    _check_engine(request, learner.space, path)
    settings = settings_of(learner)
    given = {
        "--class": (request.named_class and str(named_class.parse(request.named_class)), schema.named_class),
        "--label": (schema.label and label.casefold(), schema.label and schema.label.casefold()),
        "--eager": (request.eager or None, settings["eager"]),
        "--lies": (request.lies, settings["lies"]),
    }
    if request.positive is not None:
        key = category_key([request.positive, schema.positive or ""], ".")
        same = schema.positive is not None and key(request.positive) == key(schema.positive)
        given["--positive"] = (None if same else request.positive, schema.positive)
    for option, (now, then) in given.items():
        if now is not None and now != then:
            was = f"with {option} {then}" if then else f"without {option}"
            raise InvalidInput(f"{path} was saved {was}, which a resumed run cannot change")
    if request.space and not _same_terms(_given_space(request, request.space), learner.space):
        raise InvalidInput(f"{path} was not started from {request.space}; leave --space out to resume it")
    return learner, schema


def _same_terms(a: Space, b: Space) -> bool:
    def identities(space: Space) -> list[int]:
        terms: list[Any] = [*space.params, *space.inputs, space.rule, *core_of(space).spec.where]
        return [term.get_id() for term in terms]

    return identities(a) == identities(b)


def _read_schema(data: Any, source: str) -> TableSchema:
    match data:
        case {
            "rounds": int(rounds),
            "named_class": str() | None,
            "label": str(),
            "label_as_written": bool(),
            "positive": str() | None,
            "gaps": dict() | None as gaps,
            "units": dict(units),
            "columns": dict(columns),
        } if (
            rounds >= 0
            and all(type(gap) is int for gap in (gaps or {}).values())
            and all(isinstance(text, str) for text in [*units.values(), *columns.values()])
        ):
            return TableSchema(**{name: data[name] for name in asdict(TableSchema())})
    raise InvalidInput(f'{source} is damaged: its section "learn" is not as mbformal learn writes it')


def _label_reader(
    request: Request, survey: Survey, label: int, variable: Any, schema: TableSchema
) -> Meaning:
    if schema.positive is None:
        return reader(survey, label, variable)
    if variable.kind != "bool":
        raise InvalidInput(
            "--positive needs a rule that answers true or false, and this one has other labels"
        )
    read = positive_reader(survey, label, schema.positive, as_written=schema.label_as_written)
    if not request.resume and survey.is_whole(label) and not any(map(read, survey.cells[label])):
        message = (
            f"--positive: no row has the label {short_repr(schema.positive)}; "
            f"the labels are {listed(sorted(survey.cells[label]))}"
        )
        if not request.save:
            raise InvalidInput(message)
        warnings.warn(message, stacklevel=2)  # a later table may have one
    return read


def _label_summary(survey: Survey, label: int, read: Meaning) -> str:
    cells = sorted(survey.cells[label])
    if not isinstance(read(cells[0]), bool):
        return f" ({listed(cells)})"
    sides = {str(side).lower(): [cell for cell in cells if read(cell) is side] for side in (True, False)}
    return f" ({'; '.join(f'{side}: {listed(values)}' for side, values in sides.items() if values)})"
