"""The rows that a table learner keeps: all of them at first, and then a uniform sample."""

import random
from dataclasses import dataclass

import numpy as np

from mbformal.learners.journal import Journal
from mbformal.learners.trees.columns import GAP, Floats

MAX_ROWS = 20_000
MAX_CELLS = 4_000_000


@dataclass
class Kept:
    """The first `size` rows of `table`, each with the position of its label first. The rest is room."""

    table: Floats
    size: int = 0

    def rows(self, columns: int) -> Floats:
        return self.table[: self.size, 1 : columns + 1]

    @property
    def labels(self) -> np.ndarray:
        return self.table[: self.size, 0].astype(np.intp)

    def add(self, row: Floats, label: int, rounds: int, journal: Journal) -> None:
        """Offer the row of round `rounds`, counted from 1."""
        most = min(MAX_ROWS, MAX_CELLS // max(len(row), 1))
        size = min(self.size + 1, most)
        height, width = self.table.shape
        if size > height or len(row) >= width:
            table = np.full((min(2 * size, most), max(width, 1 + len(row) + len(row) // 8)), GAP)
            table[: min(self.size, most), :width] = self.table[: min(self.size, most)]
            journal.assign(self, table=table)
        at = self.size if self.size < most else random.Random(rounds).randrange(rounds)
        if at < most:
            line = np.full(self.table.shape[1], GAP)
            line[0], line[1 : len(row) + 1] = label, row
            journal.put(self.table, [at], line)
        journal.assign(self, size=size)
