"""Deciding a majority from part of a large diagram."""

from oxidd.bcdd import BCDDFunction


class Bulk:
    def __init__(self, whole: BCDDFunction, models: int, earlier: "Bulk | None") -> None:
        self.whole = whole

    def leader(self, prediction: BCDDFunction) -> int | None:
        return None
