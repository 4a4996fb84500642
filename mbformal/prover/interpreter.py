"""Runs Python source along one path, on symbolic values. What it does not model, it refuses."""

import ast
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from mbformal.limits import check
from mbformal.prover import library, names, operators
from mbformal.prover.library import SKIP
from mbformal.prover.names import Scope
from mbformal.prover.paths import Path
from mbformal.prover.source import Refused, definition, require_plain
from mbformal.prover.values import (
    INSTANCE,
    NO_EFFECT,
    Bound,
    Fault,
    Instance,
    Kind,
    Listed,
    Once,
    Unmodelled,
    describe,
)

MAX_DEPTH = 20
_GO_ON = object()
_signature = cache(inspect.signature)


class Native:
    """An object of the checker's own, whose methods a theorem calls directly."""


class _Lambda:
    def __init__(self, node: ast.Lambda, scope: Scope) -> None:
        self.node, self.scope = node, scope


class Interpreter:
    """`inside` counts the enclosing comprehensions. Their code runs once for a whole kind of
    hypotheses, which is exact only because it may assign to no attribute.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.inside = 0
        self.spare_labels = 0
        self.read: dict[CodeType, None] = {}
        self.left: list[CodeType] = []  # the calls that have ended, in that order
        self._depth = 0

    def call(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        check()
        if isinstance(function, Bound):
            if isinstance(function.first, Listed):
                return self._builtin("count", library.count, (function.first, *args), keywords)
            if isinstance(function.first, Native):
                return getattr(function.first, function.function)(*args, **keywords)
            return self.call(function.function, function.first, *args, **keywords)
        if isinstance(function, Kind):
            if len(args) != 1 or args[0] is not INSTANCE or keywords:
                raise Unmodelled("calling a hypothesis on anything but this round's instance")
            return function.label
        for builtin, model in library.MODELS.items():
            if function is builtin:
                return self._builtin(builtin.__name__, model, args, keywords)
        if any(isinstance(value, Once) for value in (*args, *keywords.values())):
            raise Unmodelled("passing on an iterator or a set")
        if function is object.__init__ and len(args) == 1 and not keywords:
            return None
        if isinstance(function, type) and function.__module__ != "builtins":
            return self._construct(function, args, keywords)
        if type(function) is FunctionType or isinstance(function, _Lambda):
            if self._depth == MAX_DEPTH:
                raise Unmodelled(f"recursion, or calls over {MAX_DEPTH} deep")
            self._depth += 1
            try:
                return self._enter(function, args, keywords)
            finally:
                self._depth -= 1
        raise Unmodelled(f"calling {getattr(function, '__name__', None) or describe(function)}")

    def _builtin(self, name: str, model: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        try:
            _signature(model).bind(self, *args, **keywords)
        except TypeError:
            raise Unmodelled(f"these arguments of {name}") from None
        return model(self, *args, **keywords)

    def _construct(self, cls: type, args: tuple[Any, ...], keywords: dict[str, Any]) -> Instance:
        require_plain(cls)
        instance = Instance(cls)
        if self.call(names.attribute(self, instance, "__init__"), *args, **keywords) is not None:
            raise Fault("TypeError")
        return instance

    def _enter(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if isinstance(function, _Lambda):
            wanted = function.node.args
            odd = wanted.posonlyargs or wanted.kwonlyargs or wanted.defaults or wanted.vararg or wanted.kwarg
            if odd or keywords or len(args) != len(wanted.args):
                raise Unmodelled("a lambda with other than plain arguments")
            scope = function.scope.inner()
            scope.variables.update(zip((arg.arg for arg in wanted.args), args, strict=True))
            return self._value(function.node.body, scope)
        body = definition(function).body
        self.read[function.__code__] = None
        try:
            result = self._block(body, Scope(function, ChainMap(names.arguments(function, args, keywords))))
        finally:
            self.left.append(function.__code__)
        return None if result is _GO_ON else result

    def each(self, listed: Listed, function: Callable[[Any], Any]) -> Listed:
        """Map over a list, leaving out the elements for which `function` gives `SKIP`."""
        entries = []
        with self._pure():
            for kind, value in listed.entries:
                try:
                    entries.append((kind, function(value)))
                except Fault:
                    if operators.truth(self.path, kind.size):
                        raise
        if any(isinstance(value, Once) for _, value in entries):
            raise Unmodelled("keeping an iterator or a set")
        return Listed(tuple(entry for entry in entries if entry[1] is not SKIP))

    @contextmanager
    def _pure(self, needed: bool = True) -> Iterator[None]:
        self.inside += needed
        try:
            yield
        finally:
            self.inside -= needed

    def _block(self, body: list[ast.stmt], scope: Scope) -> Any:
        """The value that the statements return, or `_GO_ON`."""
        for node in body:
            try:
                result = self._statement(node, scope)
            except (Unmodelled, Fault) as problem:
                raise _located(problem, node.lineno, scope) from None
            if result is not _GO_ON:
                return result
        return _GO_ON

    def _statement(self, node: ast.stmt, scope: Scope) -> Any:
        match node:
            case ast.Return(value=value):
                return None if value is None else self._value(value, scope)
            case ast.If(test=test, body=body, orelse=orelse):
                return self._block(body if self._test(test, scope) else orelse, scope)
            case ast.Assign(targets=targets, value=value):
                result = self._value(value, scope)
                for target in targets:
                    self._assign(target, result, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, self._value(value, scope), scope)
            case ast.AugAssign(target=ast.Name() | ast.Attribute(value=ast.Name()) as target):
                old = self._value(target, scope)
                self._assign(
                    target, operators.binary(type(node.op), old, self._value(node.value, scope)), scope
                )
            case ast.Expr(value=value):
                self._value(value, scope)
            case ast.Assert(test=test):
                with self._pure():  # so that `python -O` runs the same learner
                    if not self._test(test, scope):
                        raise Fault("AssertionError")
            case ast.With(items=[ast.withitem(context_expr=manager, optional_vars=None)], body=body):
                if self._value(manager, scope) is not NO_EFFECT:
                    raise Unmodelled("a `with` statement")
                return self._block(body, scope)
            case ast.Raise():
                raise Fault("an exception")
            case ast.Pass() | ast.AnnAssign(target=ast.Name()):
                pass
            case _:
                raise Unmodelled("this statement")
        return _GO_ON

    def _assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                scope.variables[name] = value
            case ast.Attribute(value=owner, attr=name):
                if self.inside:
                    raise Unmodelled(f"assigning to .{name} inside a comprehension, key or assertion")
                instance = self._value(owner, scope)
                names.require_real(scope, instance, name, storing=True)
                names.store(instance, name, value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                values = value.spelled() if isinstance(value, Listed) else None
                if values is None or len(values) != len(targets):
                    raise Unmodelled(f"unpacking {describe(value)} into {len(targets)} names")
                for part, element in zip(targets, values, strict=True):
                    self._assign(part, element, scope)
            case _:
                raise Unmodelled("changing a list in place")

    def _test(self, node: ast.expr, scope: Scope) -> bool:
        return operators.truth(self.path, self._value(node, scope))

    def _value(self, node: ast.expr, scope: Scope, *, consumed: bool = False) -> Any:
        try:
            value = self._expression(node, scope)
            if isinstance(value, Once) and not consumed:
                raise Unmodelled("keeping an iterator or a set (make it a list)")
        except (Unmodelled, Fault) as problem:
            raise _located(problem, node.lineno, scope) from None
        return value

    def _expression(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return names.variable(scope, name)
            case ast.Attribute(value=owner, attr=name):
                value = self._value(owner, scope)
                names.require_real(scope, value, name)
                return Bound(name, value) if isinstance(value, Native) else names.attribute(self, value, name)
            case ast.Call():
                return self._call(node, scope)
            case ast.Compare():
                left = self._value(node.left, scope)
                for op, operand in zip(node.ops, node.comparators, strict=True):
                    right = self._value(operand, scope)
                    if not operators.compare(self.path, type(op), left, right):
                        return False
                    left = right
                return True
            case ast.BinOp(left=a, op=op, right=b):
                return operators.binary(type(op), self._value(a, scope), self._value(b, scope))
            case ast.BoolOp(op=op, values=[*leading, last]):
                for operand in leading:
                    value = self._value(operand, scope)
                    if operators.truth(self.path, value) == isinstance(op, ast.Or):
                        return value
                return self._value(last, scope)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not self._test(operand, scope)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return operators.binary(ast.Sub, 0, self._value(operand, scope))
            case ast.IfExp(test=test, body=a, orelse=b):
                return self._value(a if self._test(test, scope) else b, scope)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                return Listed.of([self._value(part, scope) for part in parts], isinstance(node, ast.Tuple))
            case ast.ListComp():
                return self._comprehension(node, scope)
            case ast.GeneratorExp():
                return Once(self._comprehension(node, scope))
            case ast.Subscript(value=owner, slice=ast.Slice(lower=lower, upper=None, step=None)):
                value = self._value(owner, scope)
                return operators.subscript(value, slice(self._value(lower, scope) if lower else 0, None))
            case ast.Subscript(value=owner, slice=index):
                value, key = self._value(owner, scope), self._value(index, scope)
                if isinstance(value, Instance):
                    return self.call(names.attribute(self, value, "__getitem__"), key)
                return operators.subscript(value, key)
        raise Unmodelled(f"this {type(node).__name__} here")

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        function = self._value(node.func, scope)
        if function is super and ast.unparse(node) == "super()":
            return names.above(scope)
        # Only a builtin gets a lambda, and it calls it at once: no closure outlives its variables.
        builtin = any(function is consumer for consumer in (min, max, filter, map))
        values: list[Any] = []
        for part in [*node.args, *(keyword.value for keyword in node.keywords)]:
            # An iterator has been run ahead of its time, so nothing may change until it is consumed.
            with self._pure(any(isinstance(value, Once) for value in values)):
                is_lambda = builtin and isinstance(part, ast.Lambda)
                values.append(_Lambda(part, scope) if is_lambda else self._value(part, scope, consumed=True))  # type: ignore[arg-type]
        keywords = {str(k.arg): v for k, v in zip(node.keywords, values[len(node.args) :], strict=True)}
        return self.call(function, *values[: len(node.args)], **keywords)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, scope: Scope) -> Listed:
        (loop,) = node.generators
        if loop.is_async:
            raise Unmodelled("an asynchronous comprehension")

        def element(value: Any) -> Any:
            inner = scope.inner()
            self._assign(loop.target, value, inner)
            return self._value(node.elt, inner) if all(self._test(c, inner) for c in loop.ifs) else SKIP

        return self.each(library.elements(self._value(loop.iter, scope, consumed=True)), element)


def _located(problem: Exception, line: int, scope: Scope) -> Exception:
    file = scope.function.__code__.co_filename
    if isinstance(problem, Unmodelled):
        return Refused(file, line, problem)
    return problem if len(problem.args) > 1 else Fault(*problem.args, f"{file}:{line}")
