"""The benchmark classes, written in plain Z3 as a user would, and their seeded streams."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Any

import z3

Stream = list[tuple[Any, bool]]
Terms = dict[str, Any]
"""The arguments of `Space`."""

STATES = 4
LETTERS = 10
SLOTS = 7


@dataclass(frozen=True)
class Workload:
    """`terms()` are the arguments of `Space`; `stream(rounds)` is the same on every call."""

    kind: str
    size: int
    terms: Callable[[], Terms]
    stream: Callable[[int], Stream]


def _switches(name: str, n: int) -> list[z3.BoolRef]:
    return [z3.Bool(f"{name}{i}") for i in range(n)]


def _term(name: str, xs: list[z3.BoolRef]) -> tuple[list[z3.BoolRef], list[z3.BoolRef], z3.BoolRef]:
    """A conjunction with two switches for each feature: the switches, their constraints, its value."""
    on, off = _switches(f"{name}_on", len(xs)), _switches(f"{name}_off", len(xs))
    tests = [z3.And(z3.Implies(p, x), z3.Implies(q, z3.Not(x))) for p, q, x in zip(on, off, xs, strict=True)]
    return on + off, [z3.Not(z3.And(p, q)) for p, q in zip(on, off, strict=True)], z3.And(tests)


def conjunction_terms(n: int) -> Terms:
    xs = _switches("x", n)
    params, where, rule = _term("t", xs)
    return {"params": params, "inputs": xs, "rule": rule, "where": where}


def conjunction_stream(n: int, rounds: int) -> Stream:
    draw = random.Random(0)
    centre = [draw.random() < 0.5 for _ in range(n)]
    relevant = draw.sample(range(n), 5)
    stream = []
    for _ in range(rounds):
        x = [value != (draw.random() < 0.05) for value in centre]
        for i in relevant:
            x[i] = centre[i]
        positive = draw.random() < 0.5
        if not positive:
            x[draw.choice(relevant)] ^= True
        stream.append((x, positive))
    return stream


def sparse_terms(n: int) -> Terms:
    xs, chosen = _switches("x", n), _switches("s", n)
    rule = z3.Or([z3.And(s, x) for s, x in zip(chosen, xs, strict=True)])
    return {"params": chosen, "inputs": xs, "rule": rule, "where": z3.AtMost(*chosen, 3)}


def _random_bits(n: int, rounds: int, share: float, target: Callable[[list[bool]], bool]) -> Stream:
    draw = random.Random(0)
    instances = [[draw.random() < share for _ in range(n)] for _ in range(rounds)]
    return [(x, target(x)) for x in instances]


def sparse_stream(n: int, rounds: int) -> Stream:
    relevant = random.Random(1).sample(range(n), 3)
    return _random_bits(n, rounds, 0.2, lambda x: any(x[i] for i in relevant))


def box_terms(sides: int, width: int) -> Terms:
    low, high, xs = ([z3.BitVec(f"{name}{i}", width) for i in range(sides)] for name in ("lo", "hi", "x"))
    inside = [z3.And(z3.ULE(a, x), z3.ULE(x, b)) for a, b, x in zip(low, high, xs, strict=True)]
    where = [z3.ULE(a, b) for a, b in zip(low, high, strict=True)]
    return {"params": low + high, "inputs": xs, "rule": z3.And(inside), "where": where}


def box_stream(sides: int, width: int, rounds: int) -> Stream:
    draw = random.Random(0)
    box = [sorted(draw.getrandbits(width) for _ in range(2)) for _ in range(sides)]
    stream = []
    for _ in range(rounds):
        x = [draw.randint(*ends) for ends in box]
        side = draw.randrange(sides)
        near = draw.choice(box[side]) + draw.choice((-1, 1)) * draw.getrandbits(draw.randint(1, width))
        x[side] = min(max(near, 0), 2**width - 1)
        stream.append((x, box[side][0] <= x[side] <= box[side][1]))
    return stream


def dnf_terms(n: int) -> Terms:
    xs = _switches("x", n)
    first, second = _term("a", xs), _term("b", xs)
    rule = z3.Or(first[2], second[2])
    return {"params": first[0] + second[0], "inputs": xs, "rule": rule, "where": first[1] + second[1]}


def dnf_stream(n: int, rounds: int) -> Stream:
    a, b, c, d, e, f = random.Random(1).sample(range(n), 6)
    return _random_bits(
        n, rounds, 0.5, lambda x: (x[a] and x[b] and not x[c]) or (x[d] and not x[e] and x[f])
    )


def parity_terms(n: int) -> Terms:
    xs, chosen = _switches("x", n), _switches("s", n)
    rule = reduce(z3.Xor, [z3.And(s, x) for s, x in zip(chosen, xs, strict=True)])
    return {"params": chosen, "inputs": xs, "rule": rule}


def parity_stream(n: int, rounds: int) -> Stream:
    relevant = random.Random(1).sample(range(n), n // 2)
    return _random_bits(n, rounds, 0.5, lambda x: sum(x[i] for i in relevant) % 2 == 1)


def automaton_terms() -> Terms:
    """An instance is a word's length and then its letters."""
    step = [[z3.BitVec(f"from{q}on{a}", 2) for a in (0, 1)] for q in range(STATES)]
    accepts, letters, length = (
        _switches("accept", STATES),
        _switches("letter", LETTERS),
        z3.BitVec("length", 4),
    )

    def by_state(state: z3.BitVecRef, values: list[z3.ExprRef]) -> z3.ExprRef:
        return reduce(lambda rest, q: z3.If(state == q, values[q], rest), range(STATES - 1), values[-1])

    state = z3.BitVecVal(0, 2)
    for i, letter in enumerate(letters):
        moved = by_state(state, [z3.If(letter, one, zero) for zero, one in step])
        state = z3.If(z3.ULT(i, length), moved, state)
    params = [target for pair in step for target in pair] + accepts
    return {"params": params, "inputs": [length, *letters], "rule": by_state(state, accepts)}


def automaton_stream(rounds: int) -> Stream:
    draw = random.Random(0)
    step, accepts = [(1, 2), (3, 0), (2, 3), (0, 1)], [False, True, False, True]
    stream = []
    for _ in range(rounds):
        length, letters = draw.randint(0, LETTERS), [draw.random() < 0.5 for _ in range(LETTERS)]
        stream.append(([length, *letters], accepts[reduce(lambda q, a: step[q][a], letters[:length], 0)]))
    return stream


def mushroom(path: Path, seed: int = 0) -> Workload:
    """Decision lists over the UCI mushroom table. An instance is the position of each column's value."""
    rows = [line.split(",") for line in path.read_text().split()]
    values = [sorted({row[column] for row in rows}) for column in range(1, len(rows[0]))]
    tests = [(column, value) for column, seen in enumerate(values) for value in range(len(seen))]
    random.Random(seed).shuffle(rows)
    stream = [
        ([seen.index(v) for seen, v in zip(values, row[1:], strict=True)], row[0] == "p") for row in rows
    ]

    def terms() -> Terms:
        xs = [z3.BitVec(f"column{i}", 4) for i in range(len(values))]
        rule = z3.Bool("default")
        params, where = [rule], []
        for slot in reversed(range(SLOTS)):
            index, negated, output = (
                z3.BitVec(f"test{slot}", 7),
                z3.Bool(f"not{slot}"),
                z3.Bool(f"then{slot}"),
            )
            holds = z3.Or(
                [z3.And(index == k, xs[column] == value) for k, (column, value) in enumerate(tests)]
            )
            rule = z3.If(z3.Xor(holds, negated), output, rule)
            params += [index, negated, output]
            where.append(z3.ULT(index, len(tests)))
        return {"params": params, "inputs": xs, "rule": rule, "where": where}

    return Workload("mushroom", len(tests), terms, lambda rounds: stream[:rounds])


def car(path: Path) -> tuple[dict[str, list[str]], list[str], list[tuple[dict[str, str], str]]]:
    """The UCI Car Evaluation table, from ARFF: its columns' values, its labels, and its shuffled rows."""
    import arff

    table = arff.loads(path.read_text())
    *columns, (_, labels) = table["attributes"]
    features, rows = dict(columns), table["data"]
    random.Random(0).shuffle(rows)
    return features, labels, [(dict(zip(features, row, strict=False)), row[-1]) for row in rows]


def _sized(kind: str, terms: Callable[..., Terms], stream: Callable[..., Stream], *size: int) -> Workload:
    return Workload(kind, size[-1], partial(terms, *size), partial(stream, *size))


def conjunctions(n: int) -> Workload:
    return _sized("conjunction", conjunction_terms, conjunction_stream, n)


SMALL = {
    "conj100": conjunctions(100),
    "conj1000": conjunctions(1000),
    "sparse": _sized("sparse", sparse_terms, sparse_stream, 200),
    "interval": _sized("box", box_terms, box_stream, 1, 32),
    "box": _sized("box", box_terms, box_stream, 4, 16),
    "dnf": _sized("dnf", dnf_terms, dnf_stream, 20),
}
OTHERS = {
    "conj6": conjunctions(6),
    "conj10000": conjunctions(10_000),
    "sparse2000": _sized("sparse", sparse_terms, sparse_stream, 2000),
    "parity": _sized("parity", parity_terms, parity_stream, 256),
    "automaton": Workload("automaton", STATES, automaton_terms, automaton_stream),
}
NOISY = {"lies": 600, "weighted": None}
"""The wrong labels that Halving allows for on `car`, or `None` for Weighted Majority."""
