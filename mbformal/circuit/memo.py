"""Wrappers that keep a node's closure from computing the same value again."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Sequence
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


def compared_with(nodes: Iterable[Node], skip: Container[int]) -> dict[int, list[Any]]:
    """For each input that is only ever compared with constants, those constants in order."""
    constants: dict[int, set[Any]] = {}
    otherwise: set[int] = set()
    for node in nodes:
        for arg in node.args:
            if arg.op == "input" and arg.data not in skip:
                other = node.args[0] if arg is node.args[-1] else node.args[-1]
                if node.op in ("le", "eq", "rle", "req") and other.op == "const":
                    constants.setdefault(arg.data, set()).add(other.data)
                else:
                    otherwise.add(arg.data)
    return {i: sorted(found) for i, found in constants.items() if i not in otherwise}


def by_gaps(compute: Callable[[Instance], Any], cuts: dict[int, list[Any]]) -> Callable[[Instance], Any]:
    """Puts one value for all that lie between the same two constants, so that `by_value` pays."""
    first: dict[tuple[int, int], Any] = {}

    def run(x: Instance) -> Any:
        alike = list(x)
        for position, constants in cuts.items():
            gap = bisect_left(constants, x[position])
            if gap == len(constants) or constants[gap] != x[position]:
                alike[position] = first.setdefault((position, gap), x[position])
        return compute(tuple(alike))

    return run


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
    runs: Sequence[Run], positions: Sequence[int], size: int, boolean: bool, join: Callable[[Bit, Bit], Bit]
) -> Run:
    """The join of closures that each read one input, of at most `size` values, and perhaps `boolean`.

    They are joined in chunks, once for each combination of a chunk's inputs. A round whose
    combinations are all known runs no Python code for each input.
    """
    length = 1
    while max(size, 2) ** (length + 1) <= _COMBINATIONS:
        length += 1
    chunks = [runs[i : i + length] for i in range(0, len(runs), length)]
    tables: list[dict[Any, Bit]] = [{} for _ in chunks]
    pick = itemgetter(*(list(positions) + [positions[-1]] * (-len(runs) % length)))  # padded to whole chunks

    # Times this, each byte of a number gains the `length - 1` bytes below it as further bits.
    gather = int.from_bytes([1 << i for i in range(length)], "little")
    span = (len(chunks) + 1) * length - 1

    def keys_of(codes: tuple[Any, ...]) -> Sequence[Any]:
        if not boolean:
            return codes if length == 1 else list(zip(*[iter(codes)] * length, strict=True))
        gathered = int.from_bytes(bytearray(codes), "little") * gather
        return gathered.to_bytes(span, "little")[length - 1 :: length]

    def run(x: Instance, values: dict[Node, Any]) -> Bit:
        keys = keys_of(pick(x))
        bits = list(map(dict.get, tables, keys))
        if not all(bits):  # one is missing, or is the 0 of an algebra on integers
            for i, bit in enumerate(bits):
                if bit is None:
                    bits[i] = tables[i][keys[i]] = reduce(join, [part(x, values) for part in chunks[i]])
        return reduce(join, bits)

    return run
