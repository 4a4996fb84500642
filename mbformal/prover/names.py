"""What names and attributes mean: Python's rules of look-up, on the objects that are really loaded."""

import builtins
from collections import ChainMap
from dataclasses import dataclass
from fractions import Fraction
from types import FunctionType, ModuleType
from typing import Any

from mbformal.prover import library
from mbformal.prover.source import MISSING, Refused, local_names, member, require_plain
from mbformal.prover.values import UNKNOWN, Bound, Fault, Instance, Listed, Unmodelled, describe, is_integer


@dataclass(frozen=True)
class Scope:
    """The variables of one call, with one more map for each comprehension or lambda inside it."""

    function: FunctionType
    variables: ChainMap[str, Any]

    def inner(self) -> "Scope":
        return Scope(self.function, self.variables.new_child())


@dataclass(frozen=True)
class Above:
    """The value of `super()`."""

    instance: Instance
    classes: tuple[type, ...]


def imported(value: Any) -> Any:
    """A loaded object as a value of the checker. Nothing that modelled code could change gets in."""
    if type(value) in (bool, int, Fraction, str, type(None), FunctionType, ModuleType):
        return value
    if isinstance(value, type) or any(value is builtin for builtin in library.MODELS):
        return value
    if type(value) is tuple:
        return Listed.of([imported(part) for part in value], surely_tuple=True)
    raise Unmodelled(getattr(value, "__name__", None) or f"a {type(value).__name__} that outlives the call")


def arguments(function: FunctionType, args: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    """Parameters and their values. `inspect.signature` is no help: a function can lie to it."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    every = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= {k: v for k, v in (function.__kwdefaults__ or {}).items() if k not in positional}
    given = dict(zip(positional, args, strict=False))
    missing = [name for name in every if name not in given and name not in keywords]
    if (
        len(args) > len(positional)
        or any(name in given or name not in every[code.co_posonlyargcount :] for name in keywords)
        or any(name not in defaults for name in missing)
    ):
        raise Refused(code.co_filename, code.co_firstlineno, f"a call that does not fit {code.co_qualname}")
    try:
        return given | keywords | {name: imported(defaults[name]) for name in missing}
    except Unmodelled as what:
        raise Refused(code.co_filename, code.co_firstlineno, what) from None


def variable(scope: Scope, name: str) -> Any:
    function = scope.function
    if name in scope.variables:
        return scope.variables[name]
    if name in local_names(function.__code__):
        raise Fault("UnboundLocalError")
    found = _enclosed(function, name)
    if found is MISSING:
        found = function.__globals__.get(name, function.__builtins__.get(name, MISSING))  # type: ignore[attr-defined,unused-ignore]
    if found is MISSING:
        raise Unmodelled(f"the undefined name {name}")
    if name in vars(builtins) and (
        (getattr(found, "__module__", None), getattr(found, "__name__", None)) != ("builtins", name)
        or type(found) is FunctionType
    ):
        raise Unmodelled(f"a shadowed builtin ({name})")
    return imported(found)


def _enclosed(function: FunctionType, name: str) -> Any:
    if name not in function.__code__.co_freevars or function.__closure__ is None:
        return MISSING
    try:
        return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
    except ValueError:
        raise Unmodelled(f"the undefined name {name}") from None


def above(scope: Scope) -> Above:
    code, owner = scope.function.__code__, _enclosed(scope.function, "__class__")
    instance = scope.variables.get(code.co_varnames[0]) if code.co_argcount else None
    if (
        len(scope.variables.maps) > 1
        or not isinstance(instance, Instance)
        or owner not in instance.cls.__mro__
    ):
        raise Unmodelled("super() here")
    return Above(instance, instance.cls.__mro__[instance.cls.__mro__.index(owner) + 1 :])


def require_real(scope: Scope, owner: Any, name: str, *, storing: bool = False) -> None:
    """Outside the proof scripts, an object that `STANDS_FOR` a class shows only what that class has."""
    real = vars(owner.cls).get("STANDS_FOR") if isinstance(owner, Instance) else None
    module = str(scope.function.__globals__.get("__name__"))
    if real is None or module == owner.cls.__module__ or module.startswith("mbformal.proofs."):
        return
    inherited = real in owner.cls.__mro__ and name not in vars(owner.cls)
    if not inherited and (storing or not hasattr(real, name)):
        raise Unmodelled(f"{'assigning to ' * storing}.{name} of a {real.__name__}")


def attribute(host: library.Host, owner: Any, name: str) -> Any:
    found, instance = MISSING, None
    if isinstance(owner, Listed) and name == "count":
        return Bound(name, owner)
    if type(owner) is ModuleType and name in vars(owner):
        return imported(vars(owner)[name])
    if isinstance(owner, type):
        require_plain(owner)
        found = member(owner.__mro__, name)
    elif isinstance(owner, Above):
        found, instance = member(owner.classes, name), owner.instance
    elif isinstance(owner, Instance):
        if owner.attributes.get(name) is UNKNOWN:
            raise Unmodelled(f"reading .{name}: besides `alive`, only numbers and constants are tracked")
        if name in owner.attributes:
            return owner.attributes[name]
        found, instance = member(owner.cls.__mro__, name), owner
    if found is MISSING:
        raise Unmodelled(f".{name} of {describe(owner)}")
    if type(found) is staticmethod:
        return imported(found.__func__)
    if instance is not None and (type(found) is FunctionType or found is object.__init__):
        return Bound(found, instance)
    if instance is not None and type(found) is property:
        return host.call(imported(found.fget), instance)
    if hasattr(type(found), "__get__") and type(found) is not FunctionType:
        raise Unmodelled(f"the {type(found).__name__} .{name}")
    return imported(found)


def store(owner: Any, name: str, value: Any) -> None:
    if not isinstance(owner, Instance):
        raise Unmodelled(f"assigning to an attribute of {describe(owner)}")
    if any(hasattr(type(member(owner.cls.__mro__, name)), hook) for hook in ("__get__", "__set__")):
        raise Unmodelled(f"a patched method or a property (.{name})")
    if owner.rules is not None:
        # The theorems start from any state of this shape, so every step must end in one.
        if name not in owner.rules:
            raise Unmodelled(f"assigning to .{name}, which the theorems take to be constant")
        rule = owner.rules[name]
        if (rule is int and not is_integer(value)) or (rule is bool and not isinstance(value, bool)):
            raise Unmodelled(f"changing .{name} from {rule.__name__} to {describe(value)}")
    owner.attributes[name] = value
