"""What a user asks of `mbformal learn`. Each field is the option of its name."""

from collections.abc import Sequence
from dataclasses import dataclass

from mbformal.limits import DEFAULT_MEMORY


@dataclass(frozen=True)
class Request:
    data: str
    label: str = ""
    positive: str | None = None
    no_header: bool = False
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    cuts: int = 256
    delimiter: str | None = None
    decimal: str | None = None
    shuffle: int | None = None
    named_class: str | None = None
    space: str | None = None
    eager: bool = False
    lies: int | None = None
    resume: str | None = None
    save: str | None = None
    engine: str | None = None
    max_memory: int | None = None  # None keeps a saved limit

    @property
    def memory(self) -> int:
        return self.max_memory or DEFAULT_MEMORY
