"""What a saved run keeps beside its learner, to read the next table as it read the first."""

from dataclasses import asdict, dataclass, field
from typing import Any

from mbformal.errors import InvalidInput
from mbformal.tables.dates import ORDERS
from mbformal.tables.free import KINDS, Column

_LEARN = ("rounds", "named_class", "label", "label_as_written", "positive", "gaps", "units", "columns")


@dataclass
class TableSchema:
    # The saved section "learn", which every release reads.
    rounds: int = 0
    named_class: str | None = None
    label: str | None = None
    label_as_written: bool = False
    positive: str | None = None
    gaps: dict[str, int] | None = None
    units: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)  # of the inputs that took theirs by position
    # The section "table", which a file may lack.
    prior: str | None = None
    width: int = 0  # of a table with no header
    dates: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)  # of the labels "true" and "false"
    passed: list[str] = field(default_factory=list)  # see `passed.py`
    free: dict[str, Column] = field(default_factory=dict)  # the columns of a run with no class
    counts: dict[str, int] = field(default_factory=dict)  # its rows, by label

    def sections(self) -> dict[str, Any]:
        data = asdict(self)
        return {"learn": {name: data.pop(name) for name in _LEARN}, "table": data}


def read_schema(extra: dict[str, Any], source: str) -> TableSchema:
    """The inverse of `sections`."""
    table = extra.get("table", TableSchema().sections()["table"])
    match extra["learn"], table:
        case {
            "rounds": int(rounds),
            "named_class": str() | None,
            "label": str(),
            "label_as_written": bool(),
            "positive": str() | None,
            "gaps": dict() | None as gaps,
            "units": dict(units),
            "columns": dict(columns),
        }, {
            "prior": str() | None,
            "width": int(),
            "dates": dict(dates),
            "spellings": dict(spellings),
            "passed": list(passed),
            "free": dict(free),
            "counts": dict(counts),
        } if (
            rounds >= 0
            and all(type(number) is int for number in [*(gaps or {}).values(), *counts.values()])
            and all(isinstance(text, str) for texts in (units, columns, spellings) for text in texts.values())
            and all(order in ("", *ORDERS) for order in dates.values())
            and all(isinstance(text, str) for text in passed)
            and all(map(_is_column, free.values()))
        ):
            data = table | extra["learn"] | {"free": {name: Column(**one) for name, one in free.items()}}
            return TableSchema(**{name: data[name] for name in asdict(TableSchema())})
    raise InvalidInput(
        f'{source} is damaged: its section "learn" or "table" is not as mbformal learn writes it'
    )


def _is_column(data: Any) -> bool:
    match data:
        case {"kind": str(kind), "detail": str(), "values": list(values), **rest}:
            return kind in KINDS and not rest and all(isinstance(value, str) for value in values)
    return False
