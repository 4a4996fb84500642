"""Damaged files get an answer or one of our own errors. MBFORMAL_FUZZ=N makes the run N times as long."""

import gzip
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

DIMACS = b"c 1 one\nc 2 two\nc t pmc\np cnf 4 3\nc p show 1 2 3 0\n1 -2 0\n2 3\n-4 0\n4 1 0\n%\n0\n"
SMTLIB = b"""(set-info :source |x|)(declare-datatypes ((C 0)) (((r) (g))))(declare-datatype D ((u)))
(declare-const c C)(declare-fun v () (_ BitVec 3))(declare-const i Int)(declare-projvar c v)
(define-fun rule ((x Int)) Bool (< x 2)) ; note
(assert (! (and (<= 0 i 2) (let ((w (bvnot v))) (or (= c r) (bvult w #b011)))) :named n))(check-sat)"""
TABLE = b'Title\n\nname;size;ripe;y\n"a;b";1,5;yes;1\nc;NA;no;0\n' + b"".join(
    b"c;%d;no;0\n" % n for n in range(2, 16)
)
WORDS = [*b'( ) () 0 - -1 _ | " ; , . % p c x #x :a 1e999 99999999999 rule domain true Bool y'.split(), b""]
WORDS += [
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b"\0",
    b"\xff\xfe",
    b"\x81",
    "é".encode(),
    "\u2028".encode(),
    b"9" * 5000,
]


def damaged(data, draw):
    parts = re.findall(rb"[\w#:-]+|.", data, re.DOTALL)
    for _ in range(draw.randint(1, 3)):
        at, other = draw.randrange(len(parts) + 1), draw.randrange(len(parts) + 1)
        new = draw.choice([[], [draw.choice(WORDS)], parts[other : other + draw.randint(1, 6)]])
        parts[at : at + draw.choice([0, 1, 1, 4])] = new
    data = b"".join(parts)
    if draw.random() < 0.05:
        data = gzip.compress(data, mtime=0)
    return data[: draw.randrange(len(data))] if draw.random() < 0.1 else data


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("data", "command"),
    [(DIMACS, "count f"), (SMTLIB, "count f"), (TABLE, "learn f --label 4 --class conjunctions")],
    ids=["dimacs", "smtlib", "table"],
)
def test_only_our_own_errors(cli, data, command):
    draw = random.Random(0)
    statuses = Counter()
    for _ in range(40 * int(os.environ.get("MBFORMAL_FUZZ", 1))):
        Path("f").write_bytes(damaged(data, draw))
        statuses[cli(*command.split(), "--timeout", "5").status] += 1
    assert {0, 2} <= set(statuses) <= {0, 1, 2, 3}
