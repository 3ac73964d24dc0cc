"""Finds the Python in a `jit` function that pyasc's compiler does not accept."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

from ascemu.lang.pyasc.names import PYASC_NAMES

_BUILTINS = frozenset("dict float int isinstance issubclass len list range repr str tuple type".split())  # noqa: SIM905
_SYNTAX = {
    "Break": "`break`",
    "Continue": "`continue`",
    "Raise": "`raise`",
    "Try": "`try`",
    "TryStar": "`try`",
    "Global": "`global`",
    "Nonlocal": "`nonlocal`",
    "Delete": "`del`",
    "Import": "`import` in a kernel",
    "ImportFrom": "`import` in a kernel",
    "Match": "`match`",
    "FunctionDef": "a nested function",
    "ClassDef": "a nested class",
    "Lambda": "`lambda`",
    "ListComp": "a comprehension",
    "SetComp": "a comprehension",
    "DictComp": "a comprehension",
    "GeneratorExp": "a generator expression",
    "Dict": "a dict display",
    "Set": "a set display",
    "Starred": "unpacking with *",
    "NamedExpr": "`:=`",
    "Yield": "`yield`",
    "YieldFrom": "`yield`",
    "MatMult": "the @ operator",
    "In": "`in`",
    "NotIn": "`not in`",
}
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def walk_scope(node: ast.AST, *, into_blocks: bool = True) -> Iterator[ast.AST]:
    """`node` and what is in it, except the insides of nested scopes."""
    yield node
    if not isinstance(node, SCOPES + COMPREHENSIONS):
        for child in ast.iter_child_nodes(node):
            if into_blocks or not isinstance(child, ast.stmt):
                yield from walk_scope(child, into_blocks=into_blocks)


def names(node: ast.AST, context: type[ast.expr_context], *, into_blocks: bool = True) -> set[str]:
    """The variables that `node` loads, stores or deletes."""
    nodes = walk_scope(node, into_blocks=into_blocks)
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


class Lint:
    """Judges the statements of one function. `resolve` gives the object that a global name means."""

    def __init__(self, tree: ast.FunctionDef, code: CodeType, resolve: Callable[[ast.expr], Any]) -> None:
        self.file = code.co_filename
        self._resolve = resolve
        self._locals = {*code.co_varnames, *code.co_cellvars}
        self._closure = set(code.co_freevars)
        self._arguments = tree.args
        # Each use of a variable, in the order of evaluation: position, name, and whether it is read.
        self._uses = [((0, 0), name, False) for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
        late: dict[ast.AST, ast.stmt] = {}
        for node in (n for statement in tree.body for n in walk_scope(statement)):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    late.update(dict.fromkeys(ast.walk(target), node))
            elif isinstance(node, ast.Name):
                owner = late.get(node) if isinstance(node.ctx, ast.Store) else None
                is_read = isinstance(node.ctx, ast.Load) or isinstance(owner, ast.AugAssign)
                self._uses.append((_end(owner or node), node.id, is_read))
        self._uses.sort(key=lambda use: (use[0], not use[2]))

    def of_signature(self) -> list[str]:
        """What pyasc rejects in the parameter list."""
        arguments, found = self._arguments, []
        if arguments.defaults or any(arguments.kw_defaults):
            found.append("a parameter with a default")
        if arguments.posonlyargs or arguments.kwonlyargs or arguments.vararg or arguments.kwarg:
            found.append("positional-only, keyword-only and variadic parameters")
        return found

    def of_statement(self, statement: ast.stmt) -> list[str]:
        """What pyasc rejects in a statement, leaving out the statements inside it."""
        nodes = walk_scope(statement, into_blocks=False)
        return list(dict.fromkeys(found for node in nodes if (found := self._of_node(node))))

    def escaping(self, block: ast.stmt) -> list[str]:
        """The variables first bound in `block` and read after it. They vanish with a run-time block."""
        start, end = (block.lineno, block.col_offset), _end(block)
        fresh = names(block, ast.Store) - {name for at, name, is_read in self._uses if at <= start and not is_read}
        next_use: dict[str, bool] = {}
        for at, name, is_read in self._uses:
            if at > end and name in fresh:
                next_use.setdefault(name, is_read)
        return [name for name, is_read in next_use.items() if is_read]

    def _of_node(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()) if name not in self._locals:
                if name in self._closure:
                    return f"`{name}`, a variable of an enclosing function"
                if name not in _BUILTINS and self._resolve(node) is getattr(builtins, name, node):
                    return f"the builtin `{name}`"
            case ast.Attribute(value=owner, attr=name) if isinstance(module := self._resolve(owner), ModuleType):
                pyasc_name = module.__name__.replace("ascemu.lang", "asc")
                if name not in PYASC_NAMES.get(pyasc_name, (name,)) and name in vars(module):
                    return f"`{pyasc_name}.{name}`, a name that it does not have"
            case ast.Compare(ops=[_, _, *_]):
                return "a chained comparison"
            case ast.BoolOp(values=[_, _, _, *_]):
                return "`and` or `or` with more than two operands (group them in pairs)"
            case ast.keyword(arg=None):
                return "unpacking with **"
            case ast.Assign(targets=[_, _, *_]):
                return "an assignment with several targets"
            case ast.Assign(targets=[ast.Tuple(elts=parts)]) if not all(isinstance(p, ast.Name) for p in parts):
                return "unpacking into anything but names"
            case ast.AugAssign(target=ast.Attribute()):
                return "an augmented assignment to an attribute"
            case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
                return "`else` after a loop"
            case ast.For(iter=iterable) if not isinstance(iterable, ast.Call):
                return "a loop over anything but range or static_range"
            case ast.With(items=[_, _, *_]):
                return "`with` with several items"
        return _SYNTAX.get(type(node).__name__)


def _end(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0
