"""What the interpreter computes with.

A Boolean is always a real `bool`: the search forks wherever one depends on a symbol. A number is
an `int`, a `Fraction` or a Z3 term. A list of any length is a few `Kind`s with symbolic sizes.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import z3

NUMBER = int | Fraction | z3.ArithRef
MAX_CONSTANT_BITS = 4096


class Unmodelled(Exception):
    """The code does something that the checker has no exact meaning for."""


class Fault(Exception):
    """On this path the code raises an exception."""


@dataclass(frozen=True, eq=False)
class Opaque:
    """A value that can be passed around and never looked at."""

    name: str


INSTANCE = Opaque("the instance")
NO_EFFECT = Opaque("a context manager that does nothing")
UNKNOWN = Opaque("an attribute that the checker does not track")


@dataclass(frozen=True)
class Label:
    """One of any number of ordered labels. With no `rank` it stands for all that have no name."""

    rank: int | None


@dataclass(frozen=True, eq=False)
class Kind:
    """`size` hypotheses that modelled code cannot tell apart; as a value, any one of them.

    A `placed` kind has one member, and stands before all kinds that are not placed. The members
    of those are mixed in an unknown order.
    """

    size: Any = 1
    label: Any = None
    placed: bool = False


@dataclass(frozen=True, eq=False)
class Weight:
    """`factor` times a positive number that each member of `kind` has. Those sum to `mass`."""

    kind: Kind
    mass: Any
    factor: Any


@dataclass(frozen=True, eq=False)
class Listed:
    """A list or tuple: for each entry, one element for every member of its kind.

    No modelled operation reorders, joins or changes a list. So lists with equal entries are equal.
    Python cannot order a list and a tuple, so only what is `surely_tuple` is ordered.
    """

    entries: tuple[tuple[Kind, Any], ...]
    surely_tuple: bool = False

    @classmethod
    def of(cls, values: list[Any], surely_tuple: bool = False) -> "Listed":
        return cls(tuple((Kind(placed=True), value) for value in values), surely_tuple)

    def spelled(self) -> list[Any] | None:
        """The elements, if their number and order are known."""
        return [value for _, value in self.entries] if all(k.placed for k, _ in self.entries) else None


@dataclass(frozen=True, eq=False)
class Once:
    """An iterator, or a set if not `counted`. It cannot be kept: a builtin must consume it at once."""

    listed: Listed
    counted: bool = True


@dataclass(eq=False)
class Instance:
    """An object. Once `rules` is set, it names the attributes that may change, and to what type."""

    cls: type
    attributes: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Any] | None = None


@dataclass(frozen=True)
class Bound:
    """A function with its first argument. A method of the checker's own is given by its name."""

    function: Any
    first: Any


def is_integer(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, z3.ArithRef) and value.is_int())


def small(number: Any) -> Any:
    """The number itself, unless it is a constant so large that computing with it could hang."""
    parts = () if isinstance(number, z3.ArithRef) else (number.numerator, number.denominator)
    if any(part.bit_length() > MAX_CONSTANT_BITS for part in parts):
        raise Unmodelled(f"a constant of over {MAX_CONSTANT_BITS} bits")
    return number


def term(number: Any) -> Any:
    """A number as a Z3 term. Z3's own coercion would truncate a fraction that meets an integer."""
    if isinstance(number, z3.ArithRef):
        return number
    return z3.IntVal(int(small(number))) if isinstance(number, int) else z3.RealVal(str(small(number)))


def describe(value: Any) -> str:
    """What a refusal calls a value."""
    names = {
        Kind: "a hypothesis",
        Listed: "a list",
        Label: "a label",
        Weight: "a weight",
        Once: "an iterator",
        Bound: "a method that is not called",
    }
    if isinstance(value, Opaque):
        return value.name
    if isinstance(value, NUMBER):
        return "a Boolean" if isinstance(value, bool) else "a number"
    if isinstance(value, Instance):
        return f"a {value.cls.__name__}"
    return "None" if value is None else names.get(type(value), f"a {type(value).__name__}")
