"""Runs Ascend C source: whole programs with `run`, kernels with `load`, and operator projects with `load_operator`."""

import importlib
from typing import TYPE_CHECKING, Any

from ascemu.cpp.errors import CompileError, CompilerMissing, CppError, Crash, MissingNames, OperatorError

if TYPE_CHECKING:
    from ascemu.cpp.operators.host_library import OperatorTiling
    from ascemu.cpp.operators.launching import OperatorLaunch
    from ascemu.cpp.operators.loading import Operator, load_operator
    from ascemu.cpp.programs.module import Kernel, Launcher, Module, load
    from ascemu.cpp.whole import run

__all__ = [
    "CompileError",
    "CompilerMissing",
    "CppError",
    "Crash",
    "Kernel",
    "Launcher",
    "MissingNames",
    "Module",
    "Operator",
    "OperatorError",
    "OperatorLaunch",
    "OperatorTiling",
    "load",
    "load_operator",
    "run",
]

# These are imported on first use. The stand-in compiler needs none of them, and most runs need no operators.
_HOMES = {
    "Kernel": "programs.module",
    "Launcher": "programs.module",
    "Module": "programs.module",
    "Operator": "operators.loading",
    "OperatorLaunch": "operators.launching",
    "OperatorTiling": "operators.host_library",
    "load": "programs.module",
    "load_operator": "operators.loading",
    "run": "whole",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
