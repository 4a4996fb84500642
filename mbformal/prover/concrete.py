"""A theorem's draws as real lists and objects, so that CPython can run the same text."""

from contextlib import nullcontext
from fractions import Fraction
from typing import Any

from mbformal.prover.cases import NAMED_LABELS, Case
from mbformal.prover.values import Kind, Label


class _Hypothesis:
    def __init__(self, label: Any) -> None:
        self._label = label

    def __call__(self, x: Any, /) -> Any:
        return self._label


class Concrete(Case):
    """One case, from a value for each symbol, as real lists and real objects."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__()
        self.used: dict[str, Any] = {}
        self.learner_seen: Any = None
        self._values = values
        self._members: dict[Kind, list[_Hypothesis]] = {}

    def token(self, name: str) -> Any:
        return 0 if name == "x" else nullcontext() if name == "context" else object()

    def labels(self) -> Any:
        return self._labels

    def same(self, a: Any, b: Any) -> bool:
        if isinstance(a, list | tuple) and isinstance(b, list | tuple):
            return len(a) == len(b) and all(map(self.same, a, b))
        if type(a) is type(b) and hasattr(a, "__dict__") and not callable(a):
            ours, theirs = vars(a), vars(b)
            return ours.keys() == theirs.keys() and all(self.same(ours[k], theirs[k]) for k in ours)
        return bool(a == b)

    def copy(self, learner: Any) -> Any:
        twin = object.__new__(type(learner))
        vars(twin).update({k: list(v) if type(v) is list else v for k, v in vars(learner).items()})
        return twin

    def _symbol(self, name: str, sort: Any) -> Any:
        return self.used.setdefault(name, self._values[name])

    def _require(self, condition: Any) -> None:
        self.assume(condition)

    def _decide(self, condition: Any) -> bool:
        return bool(condition)

    def _label(self, rank: int) -> Any:
        return rank

    def _list(self, kinds: list[Kind]) -> Any:
        for kind in kinds:
            if kind not in self._members:
                unnamed = kind.label == Label(None)
                labels = (self._label(NAMED_LABELS + i) if unnamed else kind.label for i in range(kind.size))
                self._members[kind] = [_Hypothesis(label) for label in labels]
        return [h for kind in kinds for h in self._members[kind]]

    def _weights(self, masses: list[Any]) -> Any:
        pairs = zip(self._kinds, masses, strict=True)
        return [Fraction(mass) / kind.size for kind, mass in pairs for _ in range(kind.size)]

    def _call(self, function: Any, *args: Any) -> Any:
        self.learner_seen = function(*args)
        return self.learner_seen

    def _attributes(self, learner: Any) -> dict[str, Any]:
        return vars(learner)

    def _forget(self, learner: Any, name: str) -> None:
        """The code was proved not to read it, so it can stay."""

    def _keep_to(self, learner: Any, rules: dict[str, Any]) -> None:
        self.learner_seen = learner
