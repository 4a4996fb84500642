"""`If(k == 0, a, If(k == 1, b, c))` as a table that the bits of `k` look up, with no comparison."""

from collections.abc import Callable, Container, Sequence
from functools import reduce
from typing import Any

from mbformal.circuit.memo import Run
from mbformal.circuit.nodes import Node
from mbformal.circuit.sorts import Instance
from mbformal.circuit.words import Words


def as_table(choice: Node, remembered: Container[Node]) -> tuple[Node, list[Node], Node] | None:
    """If such a chain starts here and is dense: its key, the entries for 0 to 2^n - 1, and that for the rest.

    The chain ends before a node whose value is `remembered`.
    """
    key, rest = None, choice
    listed: dict[int, Node] = {}
    while rest.op == choice.op and rest not in remembered and rest.args[0].op == "eq":
        a, b = sorted(rest.args[0].args, key=lambda arg: arg.op == "const")
        if b.op != "const" or b.data < 0 or not a.symbolic or a is not (key or a):
            break
        listed.setdefault(b.data, rest.args[1])
        key, rest = a, rest.args[2]
    if key is None or len(listed) < 2 or max(listed) > len(listed):
        return None
    return key, [listed.get(value, rest) for value in range(1 << max(listed).bit_length())], rest


def looked_up(words: Words, choose: Callable[..., Any], key: Run, entries: Sequence[Run], rest: Run) -> Run:
    """`choose(bit, a, b)` is `a` where the bit is true, and else `b`."""
    width, false, or_ = len(entries).bit_length() - 1, words.false, words.algebra.or_

    def run(x: Instance, values: dict[Node, Any]) -> Any:
        bits = key(x, values)
        if type(bits) is not list or len(bits) <= width:
            bits = words.bits(bits)
            bits = words.bits(bits, max(len(bits), width + 1))
        found = [entry(x, values) for entry in entries]
        for bit in bits[:width]:
            found = list(map(choose, (bit,) * len(found), found[1::2], found[::2]))
        outside = reduce(or_, bits[width:])  # the sign is among them
        return found[0] if outside == false else choose(outside, rest(x, values), found[0])

    return run
