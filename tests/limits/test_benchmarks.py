"""The benchmarks' hand-written peers are independent checks of counts far too large to list."""

from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize(
    "name", ["conj100", "conj1000", "sparse", "interval", "box", "dnf", "parity", "automaton"]
)
def test_halving_agrees_with_the_hand_written_loop(name, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import contestant
    from workloads import OTHERS, SMALL

    workload = (SMALL | OTHERS)[name]
    stream = workload.stream(300)
    expected = contestant.peer("table" if name == "automaton" else "expert", workload, stream)[1]
    assert len(expected) > 5
    assert contestant.ours(workload.terms(), stream)[1] == expected
