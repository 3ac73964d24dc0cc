"""Rewrites a function's syntax tree. Every new node takes the position of the one it came from."""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from ascemu.lang.pyasc.lint import Lint, names
from ascemu.lang.pyasc.notes import is_shipped, rejection
from ascemu.lang.values.constexpr import Constant

_N = TypeVar("_N", bound=ast.AST)

SUPPORT = "\0support"
"""The constant that stands for the namespace of `support` until the code is compiled."""

_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv"},
    **{ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "negate", ast.UAdd: "positive", ast.Invert: "invert"},
}


# What an inner loop calls on queues and tensors. These are spared the making of a bound method.
_HOT_METHODS = frozenset({"alloc_tensor", "deque", "enque", "free_tensor", "reinterpret_cast", "set_value", "sizeof"})


def _support(name: str) -> ast.expr:
    return ast.Attribute(ast.Constant(SUPPORT), name, ast.Load())


def _call(name: str, *arguments: ast.expr | str | bool) -> ast.Call:
    return ast.Call(_support(name), [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments], [])


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _class_test(name: str, test: ast.cmpop, classes: str) -> ast.expr:
    return ast.Compare(ast.Attribute(_load(name), "__class__", ast.Load()), [test], [_support(classes)])


def _placed(node: _N, origin: ast.AST) -> _N:
    """`node`, with the nodes in it that have no position put at the start of `origin`."""
    line, column = getattr(origin, "lineno", 1), getattr(origin, "col_offset", 0)
    one_line = getattr(origin, "end_lineno", None) == line
    end = getattr(origin, "end_col_offset", column) if one_line else column
    pending: list[ast.AST] = [node]
    while pending:
        part = pending.pop()
        if not hasattr(part, "lineno"):
            vars(part).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=end)
            pending.extend(ast.iter_child_nodes(part))
    return node


def _contains(node: ast.AST, *kinds: type[ast.AST]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


class Rewriter(ast.NodeTransformer):
    """Rewrites one function.

    With a `lint` the function is a `jit` one, all of which pyasc compiles. Without, it is a helper
    that pyasc runs as Python, in which only the operators of run-time numbers are special.
    `resolve` gives the object that a global name means, and `is_direct` says which of those need
    no help to be called; without it every call is intercepted.
    """

    def __init__(
        self, lint: Lint | None, resolve: Callable[[ast.expr], Any], is_direct: Callable[[Any], bool] | None
    ) -> None:
        self._lint = lint
        self._resolve = resolve
        self._is_direct = is_direct
        self._numbers = itertools.count(1)
        self._bound: set[str] = set()  # the variables that are certain to have a value here
        self._enclosing: list[ast.expr] = []  # for each block around here, whether it is a run-time one

    def function(self, tree: ast.FunctionDef, constants: Mapping[str, str]) -> None:
        """Rewrite in place. `constants` maps each ConstExpr parameter to the stand-in for its checker."""
        prologue: list[ast.stmt] = []
        if self._lint is not None:
            prologue += self._notes(map(rejection, self._lint.of_signature()), tree)
            for name in (a.arg for a in tree.args.posonlyargs + tree.args.args + tree.args.kwonlyargs):
                self._bound.add(name)
                if name in constants:
                    prologue.append(_assign(name, _call("constant", _load(name), constants[name])))
                else:
                    convert = _assign(name, _call("argument", _load(name), name))
                    prologue.append(ast.If(_class_test(name, ast.NotIn(), "PASSABLE"), [convert], []))
        tree.body = [_placed(statement, tree) for statement in prologue] + self._block(tree.body)

    def visit(self, node: ast.AST) -> Any:
        """The node or statements that replace `node`."""
        if not isinstance(node, ast.stmt):
            return _placed(super().visit(node), node)
        notes = self._notes(map(rejection, self._lint.of_statement(node)), node) if self._lint else []
        stored, deleted = names(node, ast.Store, into_blocks=False), names(node, ast.Del)
        result = super().visit(node)
        if isinstance(node, ast.Assign) or (isinstance(node, ast.AnnAssign) and node.value):
            self._bound |= stored
        self._bound -= deleted
        return [_placed(part, node) for part in notes + (result if isinstance(result, list) else [result])]

    def _block(self, statements: list[ast.stmt], is_runtime: ast.expr | None = None) -> list[ast.stmt]:
        outer = self._bound, self._enclosing
        self._bound = set(self._bound)
        self._enclosing = self._enclosing + ([is_runtime] if is_runtime else [])
        result = [part for statement in statements for part in self.visit(statement)]
        self._bound, self._enclosing = outer
        return result

    def _notes(self, messages: Iterable[str], node: ast.stmt) -> list[ast.stmt]:
        """Statements that note each message at the line of `node`. The kernels that ship draw none."""
        if self._lint is None or is_shipped(self._lint.file):
            return []
        remarks: Iterable[Any] = ((message, self._lint.file, node.lineno) for message in messages)
        return [ast.Expr(_call("note_at", ast.Constant(remark))) for remark in remarks]

    def _temporary(self) -> str:
        return f"@{next(self._numbers)}"

    @contextmanager
    def _nested_scope(self) -> Iterator[None]:
        outer = self._lint, self._bound
        self._lint, self._bound = None, set()
        yield
        self._lint, self._bound = outer

    def _visit_scope(self, node: ast.AST) -> ast.AST:
        with self._nested_scope():
            return self.generic_visit(node)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = _visit_scope

    def _visit_partial(self, node: ast.AST) -> ast.AST:
        """A statement whose parts may not run, so that what they bind is not certain."""
        bound = set(self._bound)
        self._bound = _Forgetful(bound)
        self.generic_visit(node)
        self._bound = bound
        return node

    visit_Try = visit_TryStar = visit_Match = _visit_partial

    def _keep(self, node: ast.AST) -> ast.AST:
        return node

    visit_MatchValue = visit_MatchMapping = visit_MatchClass = visit_arg = _keep

    # Expressions

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if self._lint and isinstance(node.ctx, ast.Load) and isinstance(self._resolve(node), Constant):
            return _call("unwrap", node)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        if name is None or (isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant)):
            return node
        return _call(name, node.left, node.right)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.ops[0]))
        return _call(name, node.left, node.comparators[0]) if name and len(node.ops) == 1 else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            return _call("logical_not", node.operand, self._lint is not None)
        return node if isinstance(node.operand, ast.Constant) else _call(_OPERATORS[type(node.op)], node.operand)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        needs_frame = any(isinstance(n, ast.Name) and n.id in ("super", "locals") for n in ast.walk(node))
        if not self._lint or needs_frame or _contains(node, ast.NamedExpr, ast.Yield, ast.YieldFrom):
            return self.generic_visit(node)  # type: ignore[return-value]
        # pyasc evaluates both sides, which shows only if the right one calls something. A guard
        # before a subscript or a division is kept, since Python would raise where C reads on.
        last = node.values[-1]
        guards = _contains(last, ast.Subscript, ast.Div, ast.FloorDiv, ast.Mod)
        eager = len(node.values) == 2 and _contains(last, ast.Call) and not guards
        result: ast.expr = self.visit(node.values[0])
        for value in node.values[1:]:
            no_arguments = ast.arguments([], [], None, [], [], None, [])
            later = ast.Lambda(no_arguments, self.visit(value))
            result = _call("logical", isinstance(node.op, ast.And), result, later, eager, True)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        if self._lint:
            return _call("chosen", node)
        node.test = _placed(_call("helper_test", node.test), node.test)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        target = self._resolve(node.func)
        self.generic_visit(node)
        is_pair = len(node.args) == 2 and not node.keywords and not any(isinstance(a, ast.Starred) for a in node.args)
        if is_pair and (target is min or target is max):
            node.func = _placed(_support(f"{target.__name__}_of_two"), node.func)
            return node
        if self._is_direct is not None and self._is_direct(target):
            return node
        if self._is_direct is not None and isinstance(node.func, ast.Attribute) and node.func.attr in _HOT_METHODS:
            owner = node.func.value
            receiver: ast.expr = _call("receiver", owner)
            if isinstance(owner, ast.Name):
                receiver = ast.IfExp(_class_test(owner.id, ast.In(), "LIBRARY"), _load(owner.id), receiver)
            node.func.value = _placed(receiver, owner)
        else:
            node.func = _placed(_call("callee", node.func), node.func)
        return node

    # Statements

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.target = self.visit(node.target)
        node.value = node.value and self.visit(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        name, target = _OPERATORS.get(type(node.op)), node.target
        if name is None or (isinstance(target, ast.Subscript) and _contains(target.slice, ast.Slice, ast.Starred)):
            return [node]
        steps: list[ast.stmt] = []
        for part in ("value", "slice"):  # each is evaluated once
            if hasattr(target, part):
                steps.append(_assign(temporary := self._temporary(), getattr(target, part)))
                setattr(target, part, _placed(_load(temporary), target))
        old = copy.copy(target)
        old.ctx = ast.Load()
        return [*steps, ast.Assign([target], _call(f"i{name}", old, node.value))]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)
        if self._lint:
            node.test = _placed(_call("asserted", node.test), node.test)
        return node

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        self.generic_visit(node)
        if not self._lint:
            return [node]
        if node.value is not None:
            node.value = _placed(_call("returned", node.value), node)
        notes = self._notes([rejection("`return` inside a run-time loop or branch")], node)
        if not self._enclosing or not notes:
            return [node]
        tests = [copy.deepcopy(test) for test in self._enclosing]
        test = tests[0] if len(tests) == 1 else ast.BoolOp(ast.Or(), tests)
        return [ast.If(test, notes, []), node]

    def _entry_checks(self, node: ast.If | ast.For | ast.While) -> list[ast.stmt]:
        """Notes for the variables that a block may not touch if it is a run-time one."""
        assert self._lint is not None
        changed = names(node, ast.Store) - (names(node.target, ast.Store) if isinstance(node, ast.For) else set())
        checks: list[ast.stmt] = []
        for name in sorted(changed & self._bound):
            what = f"changing `{name}`, a Python number, in a run-time loop or branch (start it from asc.number)"
            if notes := self._notes([rejection(what)], node):
                checks.append(ast.If(_class_test(name, ast.In(), "PYTHON_NUMBERS"), notes, []))
        for name in self._lint.escaping(node):
            checks += self._notes([rejection(f"reading `{name}` after the run-time block that first binds it")], node)
        return checks

    def _visit_block(self, node: ast.If | ast.For, header: str, classes: str) -> list[ast.stmt]:
        """A block that is a run-time one when the class of its header's value is among `classes`."""
        checks = self._entry_checks(node)
        value = self._iterable(node.iter) if isinstance(node, ast.For) else self.visit(node.test)
        steps: list[ast.stmt] = []
        is_runtime = None
        if checks or _contains(node, ast.Return):
            steps.append(_assign(temporary := self._temporary(), value))
            value, is_runtime = _load(temporary), _class_test(temporary, ast.In(), classes)
            if checks:
                steps.append(ast.If(copy.deepcopy(is_runtime), checks, []))
        setattr(node, header, _placed(value, getattr(node, header)))
        node.body, node.orelse = self._block(node.body, is_runtime), self._block(node.orelse, is_runtime)
        return [*steps, node]

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        if self._lint:
            return self._visit_block(node, "test", "RUNTIME_CLASSES")
        self.generic_visit(node)
        node.test = _placed(_call("helper_test", node.test), node.test)
        return [node]

    def _iterable(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.Call):
            return self.visit(node)  # type: ignore[no-any-return]
        self.generic_visit(node)
        node.func = _placed(_call("loop", node.func, self._lint is not None), node.func)
        return node

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        if self._lint:
            return self._visit_block(node, "iter", "RUNTIME_LOOPS")
        node.iter = self._iterable(node.iter)
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return [node]

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        checks = self._entry_checks(node) if self._lint else []
        if self._lint and names(node.test, ast.Load) & names(node, ast.Store):
            message = "pyasc 1.1.1 tests a `while` condition on the values from before the loop; it runs here as Python"
            checks += self._notes([message], node)
        test = self.visit(node.test)
        node.test = test if self._lint else _placed(_call("helper_test", test), test)
        node.body, node.orelse = self._block(node.body, ast.Constant(True)), self._block(node.orelse)
        if not self._lint or node.orelse:
            return [*checks, node]
        leave = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], [])
        return [*checks, ast.For(ast.Name(self._temporary(), ast.Store()), _call("forever"), [leave, *node.body], [])]

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        for item in node.items:
            self.generic_visit(item)
        node.body = self._block(node.body)
        if len(node.items) > 1:
            return [node]
        item, temporary = node.items[0], self._temporary()
        evaluate = _assign(temporary, item.context_expr)
        item.context_expr = _placed(_load(temporary), node)
        count = copy.deepcopy(item.optional_vars) or ast.Name(self._temporary(), ast.Store())
        as_loop = ast.For(count, _call("counted", _load(temporary)), copy.deepcopy(node.body), [])
        return [evaluate, ast.If(_call("is_loop", _load(temporary)), [as_loop], [node])]


class _Forgetful(set[str]):
    """A set of variables to which nothing is added."""

    def __ior__(self, other: Any) -> _Forgetful:  # type: ignore[override,misc]
        return self
