"""Which names a kernel's code can reach. That decides the defaults of `kernel_type` and `insert_sync`."""

from __future__ import annotations

import contextlib
import functools
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ascemu.lang.pyasc.notes import is_shipped
from ascemu.lang.syntax.calls import DeviceFunction, is_function, is_library, is_users


def reachable_names(kernel: DeviceFunction) -> set[str]:
    """Every global and attribute name in the code that a kernel might run, and those of what they stand for."""
    names: set[str] = set()
    seen: dict[int, Any] = {}
    modules: list[ModuleType] = []
    pending: list[Any] = [kernel]
    while pending:
        item = pending.pop()
        if id(item) not in seen:
            seen[id(item)] = item
            if isinstance(item, ModuleType):
                modules.append(item)
            else:
                pending += _references(item, names, item is kernel.fn)
        if not pending:
            attributes = (vars(module).get(name) for module in modules for name in names)
            pending += [value for value in attributes if id(value) not in seen]
    return names


def _references(item: Any, names: set[str], is_kernel: bool) -> list[Any]:
    """The objects that `item` refers to. Adds the names that it uses to `names`."""
    if isinstance(item, DeviceFunction):
        return [item.fn]
    if (isinstance(item, type) or is_function(item)) and is_library(item):
        names.add(item.__name__)
    elif isinstance(item, FunctionType):
        if is_kernel or is_users(item) or is_shipped(item.__code__.co_filename):
            used = _names_in(item.__code__)
            names |= used
            found = [item.__globals__.get(name) for name in used]
            for cell in item.__closure__ or ():
                with contextlib.suppress(ValueError):  # a variable that has no value yet
                    found.append(cell.cell_contents)
            return found
    elif isinstance(item, type):
        return [member for cls in item.__mro__[:-1] if not is_library(cls) for member in vars(cls).values()]
    elif isinstance(item, MethodType | staticmethod | classmethod):
        return [item.__func__]
    elif isinstance(item, functools.partial):
        return [item.func]
    elif type(item).__module__ != "builtins" and not is_library(type(item)):
        return [type(item)]
    return []


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(c) for c in code.co_consts if isinstance(c, CodeType)))
