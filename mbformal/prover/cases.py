"""What a theorem quantifies over. One text draws symbols for the solver, and values for CPython."""

from abc import ABC, abstractmethod
from types import FunctionType
from typing import Any

import z3

from mbformal.prover import operators
from mbformal.prover.interpreter import Interpreter, Native
from mbformal.prover.paths import Unmet
from mbformal.prover.source import Refused, assigned_later, member, place
from mbformal.prover.values import (
    INSTANCE,
    NO_EFFECT,
    NUMBER,
    UNKNOWN,
    Instance,
    Kind,
    Label,
    Listed,
    Opaque,
    Unmodelled,
    Weight,
    is_integer,
)

# The names of symbols, which a counterexample is read from. Those of sizes and of history are minimised.
SIZE, HISTORY = "size: ", "history: "
# One label is the round's. The others are for what two calls of min or max pick.
NAMED_LABELS = 3


class Case(Native, ABC):
    """The argument of a theorem. Whatever it draws is arbitrary, so the theorem holds for all."""

    def __init__(self) -> None:
        self.guessed: list[str] = []
        self._kinds: list[Kind] = []
        self._labels: list[Any] = [False, True]

    def integer(self, name: str, least: int | None = None) -> Any:
        number = self._symbol(name, z3.Int)
        if least is not None:
            self._require(number >= least)
        return number

    def ratio(self, name: str) -> Any:
        return self._symbol(name, z3.Real)

    def flag(self, name: str) -> bool:
        return self._decide(self._symbol(name, z3.Bool))

    def assume(self, premise: bool) -> None:
        if premise is not True:
            raise Unmet

    def token(self, name: str) -> Any:
        """A value that the code may only pass on: the instance "x", a "context" for `with`, or another."""
        return {"x": INSTANCE, "context": NO_EFFECT}.get(name) or Opaque(name)

    def labels(self) -> Any:
        """All that `label` can give."""
        return Listed.of(self._labels)

    def label(self, name: str = "y") -> Any:
        """Any Boolean; after `hypotheses(several=True)`, any label that one of them gives."""
        if self._labels[0] is False:
            return self.flag(name)
        return self._labels[self._choice(name, len(self._labels))]

    def hypotheses(self, several: bool = False) -> Any:
        """Any list of one or more hypotheses, with Boolean labels or with any number of others."""
        if several:
            self._labels = [self._label(i) for i in range(1 + self._choice("labels", NAMED_LABELS))]
            self._kinds = [Kind(self.integer(f"{SIZE}say {i}", 1), y) for i, y in enumerate(self._labels)]
            if len(self._labels) == NAMED_LABELS:
                self._kinds.append(Kind(self.integer(f"{SIZE}say something else", 0), Label(None)))
        else:
            self._kinds = [Kind(1, self.flag("the first says"), placed=True)]
            self._kinds += [Kind(self.integer(f"{SIZE}others say {y}", 0), y) for y in (True, False)]
        return self._list(self._kinds)

    def fresh(self, cls: type, hypotheses: Any, *args: Any) -> Any:
        """A new learner."""
        try:
            learner = self._call(cls, hypotheses, *args)
        except Unmodelled as what:
            raise Refused(*place(cls), what) from None
        for name in ("alive", "mistakes"):
            if name not in self._attributes(learner) and type(member(cls.__mro__, name)) is not int:
                raise Refused(*place(cls), f"a learner whose __init__ does not set self.{name}")
        for name in ("predict_one", "learn_one"):
            if type(member(cls.__mro__, name)) is not FunctionType:
                raise Refused(*place(cls), f"a learner whose {name} is missing or not a plain method")
        return learner

    def learner(self, cls: type, several: bool = False, *args: Any) -> Any:
        """A learner at any time: started on a longer list, with any survivors and any mistakes.

        Other attributes keep their first value if no method assigns to them. Else an integer or
        a Boolean is arbitrary, and anything else cannot be read.
        """
        alive = self.hypotheses(several)
        gone = Kind(self.integer(f"{HISTORY}removed", 0), self._labels[0])
        learner = self.fresh(cls, self._list([*self._kinds, gone]), *args)
        attributes = self._attributes(learner)
        rules: dict[str, Any] = dict.fromkeys(assigned_later(cls)) | {"alive": None, "mistakes": int}
        for name in sorted((attributes.keys() | rules.keys()) - {"alive", "mistakes"}):
            value = attributes.get(name, UNKNOWN)
            if name in rules and is_integer(value):
                drift = self.integer(f"{HISTORY}change in {name}")
                rules[name] = bool if isinstance(value, bool) else int
                attributes[name] = value != self._decide(drift != 0) if rules[name] is bool else value + drift
                self.guessed.append(name)
            elif name in rules or not isinstance(value, NUMBER | str | None):
                self._forget(learner, name)
            elif is_integer(value) and not isinstance(value, int):
                self.guessed.append(name)
        attributes.update(alive=alive, mistakes=self.mistakes())
        self._keep_to(learner, rules)
        return learner

    def mistakes(self) -> Any:
        return self.integer(f"{HISTORY}mistakes", 0)

    def changing_only(self, learner: Any, name: str) -> None:
        """Refuse any later assignment to the learner, but to this attribute."""
        self._keep_to(learner, {name: None})

    def weights(self) -> Any:
        """Any positive weight for each of the hypotheses."""
        masses = [self.ratio(f"weight {i}") for i, _ in enumerate(self._kinds)]
        for kind, mass in zip(self._kinds, masses, strict=True):
            self._require(mass >= 0)
            self._require((mass == 0) == (kind.size == 0))
        return self._weights(masses)

    def _choice(self, name: str, options: int) -> int:
        number = self.integer(name, 0)
        self._require(number < options)
        return next((i for i in range(options - 1) if self._decide(number == i)), options - 1)

    @abstractmethod
    def same(self, a: Any, b: Any) -> bool:
        """Whether numbers, lists or objects are equal, with the very same hypotheses in the same order.

        The solver's answer may be `False` where it cannot tell, so use it in conclusions only.
        """

    @abstractmethod
    def copy(self, learner: Any) -> Any: ...
    @abstractmethod
    def _symbol(self, name: str, sort: Any) -> Any: ...
    @abstractmethod
    def _require(self, condition: Any) -> None: ...
    @abstractmethod
    def _decide(self, condition: Any) -> bool: ...
    @abstractmethod
    def _label(self, rank: int) -> Any: ...
    @abstractmethod
    def _list(self, kinds: list[Kind]) -> Any: ...
    @abstractmethod
    def _weights(self, masses: list[Any]) -> Any: ...
    @abstractmethod
    def _call(self, function: Any, *args: Any) -> Any: ...
    @abstractmethod
    def _attributes(self, learner: Any) -> dict[str, Any]: ...
    @abstractmethod
    def _forget(self, learner: Any, name: str) -> None: ...
    @abstractmethod
    def _keep_to(self, learner: Any, rules: dict[str, Any]) -> None: ...


class Symbolic(Case):
    """Every case that takes one path."""

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__()
        self._interpreter = interpreter
        self._path = interpreter.path

    def same(self, a: Any, b: Any) -> bool:
        return operators.same(self._path, a, b)

    def copy(self, learner: Any) -> Any:
        return Instance(learner.cls, dict(learner.attributes), learner.rules)

    def _symbol(self, name: str, sort: Any) -> Any:
        return self._path.symbols.setdefault(name, sort(name))

    def _require(self, condition: Any) -> None:
        self._path.facts.append(condition)

    def _decide(self, condition: Any) -> bool:
        return self._path.decide(condition, free=True)

    def _label(self, rank: int) -> Any:
        self._interpreter.spare_labels = NAMED_LABELS - 1
        return Label(rank)

    def _list(self, kinds: list[Kind]) -> Any:
        return Listed(tuple((kind, kind) for kind in kinds))

    def _weights(self, masses: list[Any]) -> Any:
        return Listed(tuple((k, Weight(k, mass, 1)) for k, mass in zip(self._kinds, masses, strict=True)))

    def _call(self, function: Any, *args: Any) -> Any:
        return self._interpreter.call(function, *args)

    def _attributes(self, learner: Any) -> dict[str, Any]:
        return learner.attributes

    def _forget(self, learner: Any, name: str) -> None:
        learner.attributes[name] = UNKNOWN

    def _keep_to(self, learner: Any, rules: dict[str, Any]) -> None:
        learner.rules = rules
