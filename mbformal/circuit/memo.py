"""Wrappers that keep a node's closure from computing the same value again."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any

from mbformal.circuit.nodes import Node
from mbformal.circuit.sorts import Instance
from mbformal.circuit.words import Bit

Run = Callable[[Instance, dict[Node, Any]], Any]
"""Takes the instance, and this round's values of shared nodes."""

# More joins would be saved by longer chunks, but each combination has to be met once first.
_COMBINATIONS = 64


def once(compute: Run) -> Run:
    value = None

    def run(x: Instance, values: dict[Node, Any]) -> Any:
        nonlocal value
        if value is None:
            value = compute(x, values)
        return value

    return run


def once_a_round(compute: Run, node: Node) -> Run:
    def run(x: Instance, values: dict[Node, Any]) -> Any:
        value = values.get(node)
        if value is None:
            value = values[node] = compute(x, values)
        return value

    return run


def by_value(compute: Run, position: int) -> Run:
    """Once for each value of the input at `position`."""
    table: dict[Any, Any] = {}

    def run(x: Instance, values: dict[Node, Any]) -> Any:
        value = table.get(x[position])
        if value is None:
            value = table[x[position]] = compute(x, values)
        return value

    return run


def by_values(
    runs: Sequence[Run], positions: Sequence[int], size: int, join: Callable[[Bit, Bit], Bit]
) -> Run:
    """The join of closures that each read one input, of at most `size` values.

    They are joined in chunks, once for each combination of a chunk's inputs. A round whose
    combinations are all known runs no Python code for each input.
    """
    length = 1
    while max(size, 2) ** (length + 1) <= _COMBINATIONS:
        length += 1
    chunks = [runs[i : i + length] for i in range(0, len(runs), length)]
    tables: list[dict[Any, Bit]] = [{} for _ in chunks]
    pick = itemgetter(*positions, *positions[-1:] * (-len(runs) % length))

    def run(x: Instance, values: dict[Node, Any]) -> Bit:
        keys = pick(x) if length == 1 else list(zip(*[iter(pick(x))] * length, strict=True))
        bits = list(map(dict.get, tables, keys))
        if not all(bits):  # one is missing, or is the 0 of an algebra on integers
            for i, bit in enumerate(bits):
                if bit is None:
                    bits[i] = tables[i][keys[i]] = reduce(join, [part(x, values) for part in chunks[i]])
        return reduce(join, bits)

    return run
