"""From a loaded function or class to the syntax it was compiled from, or a refusal."""

import abc
import ast
import builtins
import dis
import inspect
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Protocol

from mbformal.errors import InvalidInput
from mbformal.prover.values import Unmodelled

_SYNTAX = (
    *(
        ast.Return,
        ast.Assign,
        ast.AugAssign,
        ast.AnnAssign,
        ast.If,
        ast.Expr,
        ast.Pass,
        ast.Raise,
        ast.Assert,
        ast.With,
        ast.withitem,
    ),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare, ast.Call, ast.Constant, ast.Name),
    *(ast.Attribute, ast.Subscript, ast.Slice, ast.List, ast.Tuple, ast.ListComp, ast.GeneratorExp),
    *(ast.Lambda, ast.arguments, ast.arg, ast.comprehension, ast.keyword, ast.Load, ast.Store),
    *(ast.And, ast.Or, ast.Not, ast.USub, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot),
)
_ADVICE = {
    ast.Div: "`/`, which rounds (write 2 * a >= b for a >= b / 2)",
    ast.For: "a `for` loop (use a comprehension)",
    ast.While: "a `while` loop",
    ast.In: "`in`",
    ast.NotIn: "`not in`",
}
# Annotations never run inside a function. The rest runs only on the way to an exception.
_UNREAD = {"annotation", "exc", "cause", "msg"}
_UNUSUAL_CALL = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)
_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__", "__slots__")
MISSING = object()


class Refused(InvalidInput):
    """Code that the checker will not reason about, with its file and line."""

    def __init__(self, file: str, line: int, what: object) -> None:
        super().__init__(f"{file}:{line}: the checker does not model {what}")
        self.file, self.what = file, what


def definition(function: FunctionType) -> ast.FunctionDef:
    """The `def` that compiles to exactly the bytecode that this function runs."""
    if str(function.__globals__.get("__name__")).partition(".")[0] in sys.stdlib_module_names:
        raise Unmodelled(f"{function.__module__}.{function.__qualname__}")
    return _definition(function.__code__.co_filename, function.__code__)


@cache
def _definition(file: str, code: CodeType) -> ast.FunctionDef:
    if code.co_flags & _UNUSUAL_CALL:
        raise Refused(file, code.co_firstlineno, "generators, coroutines, *args or **kwargs")
    try:
        tree, compiled = _parsed(Path(file).read_bytes(), file)
    except (OSError, SyntaxError, ValueError):
        raise Unmodelled(f"{code.co_qualname}, whose source cannot be read") from None
    for node in tree:
        first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        if (node.name, first) == (code.co_name, code.co_firstlineno) and code in compiled:
            for statement in node.body:
                _admit(statement, code, statement.lineno)
            return node
    raise Refused(file, code.co_firstlineno, f"{code.co_name}, whose loaded code is not this `def`")


@cache
def _parsed(text: bytes, file: str) -> tuple[list[ast.FunctionDef], list[CodeType]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the import has shown them
        tree, codes = ast.parse(text), [compile(text, file, "exec", dont_inherit=True)]
    for code in codes:
        codes.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)], codes


def _admit(node: ast.AST, code: CodeType, line: int) -> None:
    """Refuse unmodelled syntax, also where no path reaches it."""
    line = getattr(node, "lineno", line)
    if what := _objection(node, code):
        raise Refused(code.co_filename, line, what)
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in _UNREAD:
                _admit(child, code, line)


def _objection(node: ast.AST, code: CodeType) -> str | None:
    match node:
        case ast.Constant(value=value) if not isinstance(value, int | str | None):
            return f"the constant {value!r}"
        case (
            ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name) | ast.keyword(arg=str(name))
        ) if name.startswith("__") and name != "__init__":
            return f"the special or mangled name {name}"
        case ast.Call(func=ast.Name(id=name)) if name in vars(builtins) and name in local_names(code):
            return f"a shadowed builtin ({name})"
        case ast.ListComp(generators=[_, _, *_]) | ast.GeneratorExp(generators=[_, _, *_]):
            return "a comprehension with two `for`s"
        case ast.keyword(arg=None):
            return "`**` in a call"
    if isinstance(node, _SYNTAX):
        return None
    return _ADVICE.get(type(node), f"this syntax ({type(node).__name__})")


def local_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars


@cache
def place(cls: type) -> tuple[str, int]:
    """Where a class is defined, as nearly as can be told."""
    try:
        return inspect.getfile(cls), inspect.getsourcelines(cls)[1]
    except (OSError, TypeError):
        return getattr(sys.modules.get(cls.__module__), "__file__", None) or cls.__qualname__, 1


def require_plain(cls: type) -> None:
    """Refuse a class whose objects do not keep their attributes in the ordinary way."""
    if type(cls) not in (type, abc.ABCMeta, type(Protocol)):
        raise Unmodelled(f"the metaclass of {cls.__name__}")
    for base in cls.__mro__[:-1]:
        for hook in _HOOKS:
            if vars(base).get(hook, ()) != ():
                raise Unmodelled(f"{cls.__name__}, which has {hook}")


def member(classes: tuple[type, ...], name: str) -> Any:
    """What the first of these classes that has the name binds it to; else `MISSING`."""
    for owner in classes:
        if name in vars(owner):
            found = vars(owner)[name]
            function = _function(found)
            if function and function.__code__.co_qualname != f"{owner.__qualname__}.{name}":
                code, what = function.__code__, f"a patched or generated method ({owner.__name__}.{name})"
                if Path(code.co_filename).is_file():
                    raise Refused(code.co_filename, code.co_firstlineno, what)
                raise Refused(*place(owner), what)
            return found
    return MISSING


def _function(found: Any) -> FunctionType | None:
    if type(found) is staticmethod:
        found = found.__func__
    elif type(found) is property:
        found = found.fget
    return found if type(found) is FunctionType else None


def assigned_later(cls: type) -> Iterator[str]:
    """The attributes that a method other than `__init__` assigns to."""
    for owner in cls.__mro__:
        for name, found in vars(owner).items():
            if type(found) is FunctionType and name != "__init__":
                yield from _assigned(found.__code__)


@cache
def _assigned(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"]
