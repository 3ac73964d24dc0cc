"""Recompiles a function from its rewritten source, under its own file name and line numbers."""

from __future__ import annotations
import __future__

import ast
import builtins
import functools
import linecache
import pickle
import sys
from collections.abc import Callable, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ascemu.lang.pyasc.lint import Lint
from ascemu.lang.syntax.transform import SUPPORT, Rewriter

Definition = ast.FunctionDef | ast.Lambda
UNKNOWN = object()
_DEFINED = "@defined"
_rewritten: dict[int, CodeType] = {}


def source_of(function: FunctionType) -> str:
    """The text of the file that defines `function`, or "" if there is none."""
    return "".join(linecache.getlines(function.__code__.co_filename, function.__globals__))


def is_rewritten(code: CodeType) -> bool:
    """Whether `code` came from here, as that of a function nested in a kernel does."""
    return id(code) in _rewritten


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], list[Definition]]:
    """The functions of a file, by name and first line."""
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            found.setdefault((node.name, (node.decorator_list[0] if node.decorator_list else node).lineno), []).append(
                node
            )
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def _definition(code: CodeType, source: str) -> ast.FunctionDef | None:
    """A copy of the tree that `code` was compiled from, if that is certain."""
    parameters = code.co_varnames[: code.co_argcount]
    matches = [
        node
        for node in _definitions(source).get((code.co_name, code.co_firstlineno), [])
        if len(node.args.posonlyargs + node.args.args) == len(parameters)
        and all(
            name.endswith(a.arg) for name, a in zip(parameters, node.args.posonlyargs + node.args.args, strict=True)
        )
    ]
    if len(matches) != 1:
        return None
    node: Definition = pickle.loads(pickle.dumps(matches[0]))  # several times as fast as deepcopy
    if isinstance(node, ast.FunctionDef):
        return node
    tree = _parse("def f(): pass")
    tree.args, tree.body = node.args, [ast.copy_location(ast.Return(node.body), node.body)]
    return ast.copy_location(tree, node)


def _parse(source: str) -> ast.FunctionDef:
    tree = ast.parse(source).body[0]
    assert isinstance(tree, ast.FunctionDef)
    return tree


def _resolver(function: FunctionType, tree: ast.FunctionDef) -> Callable[[ast.expr], Any]:
    """Gives the object that a global name, or an attribute of a global module, means now."""
    code = function.__code__
    shadowed = {*code.co_freevars, *code.co_varnames, *code.co_cellvars}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            shadowed.add(node.arg)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            shadowed.add(node.id)

    def resolve(node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id not in shadowed:
            return function.__globals__.get(node.id, vars(builtins).get(node.id, UNKNOWN))
        if isinstance(node, ast.Attribute) and isinstance(module := resolve(node.value), ModuleType):
            return vars(module).get(node.attr, UNKNOWN)
        return UNKNOWN

    return resolve


def _enclosed(tree: ast.FunctionDef, function: FunctionType) -> ast.Module:
    """`tree` inside a function that supplies its free variables, and a class if it is a method."""
    outer = _parse(f"def outer({', '.join(function.__code__.co_freevars)}): pass")
    outer.body = [tree]
    *owners, _ = function.__qualname__.split(".")
    if owners and owners[-1].isidentifier():  # the class's name is part of each private name
        declaration = "" if owners[-1] in function.__code__.co_freevars else f"global {owners[-1]}"
        outer.body = _parse(f"def f():\n {declaration}\n class {owners[-1]}: pass").body
        assert isinstance(outer.body[-1], ast.ClassDef)
        outer.body[-1].body = [tree]
    return ast.Module([outer], [])


def _find(code: CodeType) -> CodeType:
    while code.co_name != _DEFINED:
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code


def _embed(code: CodeType, objects: Mapping[str, object], **changes: Any) -> CodeType:
    """`code` with objects in place of their stand-ins, which keeps them out of the user's namespaces."""
    constants = tuple(
        _embed(c, objects) if isinstance(c, CodeType) else objects.get(c, c) if isinstance(c, str) else c
        for c in code.co_consts
    )
    code = code.replace(co_consts=constants, **changes)
    _rewritten[id(code)] = code
    return code


def rewrite(
    function: FunctionType,
    source: str,
    support: ModuleType,
    is_direct: Callable[[Any], bool] | None,
    constants: Mapping[str, object] | None = None,
) -> CodeType | None:
    """New code for `function`, or None if `source` does not hold it.

    `constants` is given for a `jit` function, and holds the checker of each ConstExpr parameter.
    """
    code = function.__code__
    tree = _definition(code, source)
    if tree is None:
        return None
    resolve = _resolver(function, tree)
    lint = None if constants is None else Lint(tree, code, resolve)
    stand_ins = {name: f"\0constant {name}" for name in constants or ()}
    Rewriter(lint, resolve, is_direct).function(tree, stand_ins)
    tree.name, tree.decorator_list, tree.returns = _DEFINED, [], None
    tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    vars(tree)["type_params"] = []
    for node in ast.walk(tree.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    flags = code.co_flags & __future__.annotations.compiler_flag
    module = compile(_enclosed(tree, function), code.co_filename, "exec", flags, dont_inherit=True, optimize=0)
    objects = {SUPPORT: support} | {stand_ins[name]: checker for name, checker in (constants or {}).items()}
    names = {"co_name": code.co_name}
    if sys.version_info >= (3, 11):
        names["co_qualname"] = code.co_qualname
    result = _embed(_find(module), objects, **names)
    return result if set(result.co_freevars) <= set(code.co_freevars) else None


def with_code(function: FunctionType, code: CodeType) -> FunctionType:
    """A function that shares the globals, defaults and closure of `function`, and runs `code`."""
    closure = function.__closure__
    if closure is not None and code.co_freevars != function.__code__.co_freevars:
        cells = dict(zip(function.__code__.co_freevars, closure, strict=True))
        closure = tuple(cells[name] for name in code.co_freevars)
    result = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    result.__qualname__ = function.__qualname__
    return result
