"""Instances as users give them, checked and turned into codes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import z3

from mbformal.circuit.evaluate import Evaluator, bit_sets
from mbformal.circuit.nodes import conjuncts
from mbformal.circuit.sorts import Instance, Variable
from mbformal.circuit.translate import Circuit
from mbformal.engines.enumerate import holds, plugged
from mbformal.errors import InvalidInput, short_repr
from mbformal.limits import Budget


class Codec:
    """The inputs of a space, and the instances that can occur."""

    def __init__(
        self, inputs: Sequence[Variable], domain: Circuit, by_solver: bool, budget: Callable[[], Budget]
    ) -> None:
        self.inputs, self.circuit, self.domain = inputs, domain, domain.term
        self.names = [variable.name for variable in inputs]
        self._pick = (
            itemgetter(*self.names) if len(inputs) > 1 else lambda x: [x[name] for name in self.names]
        )
        self._encoders = [variable.encode for variable in inputs]
        self._boolean = all(variable.kind == "bool" for variable in inputs)
        self._inside: Callable[[Instance], Any] | None = None
        self._last: Instance | None = None  # the last one found inside the domain
        self._bits: tuple[Any, Instance] = (None, ())
        if z3.is_true(domain.term):
            return
        if by_solver or domain.unsupported or domain.quantifiers:
            self._inside = partial(_solved, domain.term, inputs, budget)
        else:
            self._inside = Evaluator(bit_sets(1), lambda variable: []).function(domain.root)

    def _values(self, x: Any) -> Sequence[Any]:
        if isinstance(x, tuple) and set(self.names) <= set(getattr(x, "_fields", ())) and self.names:
            x = x._asdict()  # type: ignore[attr-defined]
        elif fields := getattr(getattr(x, "dtype", None), "names", None):  # a NumPy record
            x = {name: x[name] for name in fields}
        if hasattr(x, "keys") and not self._unnamed(x):
            try:
                return self._pick(x)
            except (KeyError, IndexError):
                missing = next(name for name in self.names if name not in x.keys())  # noqa: SIM118
                raise InvalidInput(f"the instance has no value for the input {missing!r}") from None
        if hasattr(x, "tolist") and getattr(x, "ndim", 0) == 1:
            # Through Python numbers a float32 would lose its shortest decimal.
            x = list(x) if getattr(x.dtype, "kind", "f") == "f" else x.tolist()
        if isinstance(x, Sequence) and not isinstance(x, str | bytes):
            if len(x) == len(self.names):
                return x
            raise InvalidInput(f"the instance has {len(x)} values, but the inputs are {self._listing()}")
        if len(self.names) == 1:
            return (x,)
        raise InvalidInput(
            f"the instance {short_repr(x)} must be a mapping or a sequence of {self._listing()}"
        )

    def _unnamed(self, x: Any) -> bool:
        """Whether this is a pandas row whose columns are only numbered."""
        return not isinstance(x, Mapping) and list(x.keys()) == list(range(len(x)))

    def _listing(self) -> str:
        more = ", ..." if len(self.names) > 6 else ""
        return f"{len(self.names)}: {', '.join(self.names[:6])}{more}"

    def instance(self, x: Any) -> Instance:
        kind = type(x)
        if kind is int and len(self.names) == 1:
            instance: Instance | None = (self._encoders[0](x),)
        else:
            values = x if kind in (list, tuple) and len(x) == len(self.names) else self._values(x)
            instance = self._plain_bits(values) if self._boolean else None
        if instance is None:
            instance = tuple([encode(value) for encode, value in zip(self._encoders, values, strict=True)])
        if self._inside is not None and instance != self._last:
            if not self._inside(instance):
                raise InvalidInput(f"the instance {self._culprits(instance)} is outside the domain")
            self._last = instance
        return instance

    def _plain_bits(self, values: Sequence[Any]) -> Instance | None:
        """The values, checked all at once, if each is 0, 1 or a `bool`."""
        given, (last, codes) = tuple(values), self._bits
        try:
            if given == last:  # a predict and its learn bring the same values
                return codes
            packed = bytearray(given)
        except (TypeError, ValueError, ArithmeticError):
            return None
        if packed.translate(None, b"\0\1"):
            return None
        codes = tuple(packed)
        self._bits = (given, codes)
        return codes

    def _culprits(self, instance: Instance) -> str:
        """The values that break a part of the domain, where one input alone does; else all of them."""
        named = self.named(instance)
        if not (self.circuit.unsupported or self.circuit.quantifiers):
            evaluator = Evaluator(bit_sets(1), lambda variable: [])
            for part in conjuncts(self.circuit.root)[0]:
                if part.reads >= 0 and not evaluator.function(part)(instance):
                    named = {self.names[part.reads]: named[self.names[part.reads]]}
                    break
        pairs = [f"{name}={short_repr(value)}" for name, value in list(named.items())[:12]]
        return ", ".join(pairs) + (", ..." if len(named) > 12 else "")

    def named(self, instance: Instance) -> dict[str, Any]:
        return {v.name: v.decode(code) for v, code in zip(self.inputs, instance, strict=True)}


def _solved(
    domain: z3.BoolRef, inputs: Sequence[Variable], budget: Callable[[], Budget], instance: Instance
) -> bool:
    with budget():
        return holds(plugged(domain, inputs, instance))
