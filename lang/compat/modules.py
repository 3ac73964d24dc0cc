"""pyasc's tree of modules, over the emulator's."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType
from typing import Any

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.lang import dtypes
from ascemu.lang.values.numbers import RuntimeNumber

_REAL = {
    "asc": "ascemu.lang",
    "asc.adv": "ascemu.lang.adv",
    "asc.runtime": "ascemu.lang.compat.runtime",
    "asc.runtime.config": "ascemu.lang.compat.runtime.config",
    "asc.lib": "ascemu.lang.compat.lib",
    "asc.lib.host": "ascemu.lang.compat.lib.host",
    "asc.lib.runtime": "ascemu.lang.compat.lib.runtime",
}
# The other modules that pyasc has. Each of them offers the public names of the one that it is part of.
_CHILDREN = {
    "asc": "language codegen",
    "asc.codegen": "function_visitor",
    "asc.runtime": "compiler jit launcher",
    "asc.lib.runtime": "interface support",
    "asc.language": "adv basic core fwk",
    "asc.language.adv": "activation math matmul normalization quantization sort tiling types",
    "asc.language.fwk": "tpipe",
    "asc.language.core": """
        aipp_types array constexpr dtype enums ir_value memory_allocator ops properties range struct tensor types utils
    """,
    "asc.language.basic": """
        block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe list_tensor mm proposal scalar
        set_atomic sys_var vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_duplicate vec_gather vec_gather_mask
        vec_reduce vec_scatter vec_ternary_scalar vec_transpose vec_unary vec_vconv
    """,
}
_FACADES = frozenset(f"{parent}.{child}" for parent, children in _CHILDREN.items() for child in children.split())
_COMPILER = """
    asc._C asc.common asc.codegen.dependencies_finder asc.codegen.errors asc.codegen.function asc.codegen.name_scope
    asc.codegen.specialization asc.runtime.cache asc.runtime.memory_handle asc.runtime.utils asc.lib.utils
    asc.lib.host.loader asc.lib.host.wrappers asc.lib.runtime.build_utils asc.lib.runtime.print_utils
    asc.lib.runtime.state asc.language.adv.utils asc.language.basic.utils asc.language.fwk.utils
"""
_EXTRA_NAMES = {
    "KnownTypes": dtypes,
    "PlainValue": RuntimeNumber,
    "Numeric": int | float,
    "RuntimeBool": RuntimeNumber | bool,
    "RuntimeFloat": RuntimeNumber | float,
    "RuntimeInt": RuntimeNumber | int,
    "RuntimeNumeric": RuntimeNumber | int | float,
}


class _Facade(ModuleType):
    """One of pyasc's inner modules."""

    def __getattr__(self, name: str) -> Any:
        module = self.__name__
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        whole = next((real for real in ("asc.adv", "asc.lib.runtime") if real[3:] in module), "asc")
        value = getattr(pyasc_module(whole), name, None) if name not in _EXTRA_NAMES else _EXTRA_NAMES[name]
        if value is not None and (name in _EXTRA_NAMES or not isinstance(value, ModuleType)):
            return value
        if f"{module}.{name}" in _FACADES:
            return facade(f"{module}.{name}")
        raise NotEmulated(f"{module}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(value, _Facade):  # importing a child must not hide the function of the same name
            super().__setattr__(name, value)


@functools.cache
def facade(name: str) -> ModuleType:
    """The stand-in for one of pyasc's inner modules."""
    module = _Facade(name)
    module.__path__ = []
    return module


def pyasc_module(name: str) -> ModuleType | None:
    """The module that pyasc calls `name`, or None if pyasc has none."""
    if name in _REAL:
        return importlib.import_module(_REAL[name])
    if name in _COMPILER.split():
        raise NotEmulated(f"the module {name}", "it is part of pyasc's compiler or launcher")
    return facade(name) if name in _FACADES else None
