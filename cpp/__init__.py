"""Runs Ascend C source: whole programs with `run`, and kernels alone with `load`."""

from typing import TYPE_CHECKING, Any

from ascemu.cpp.errors import CompileError, CompilerMissing, CppError, Crash, MissingNames, OperatorError
from ascemu.cpp.module import Module, load
from ascemu.cpp.whole import run

if TYPE_CHECKING:
    from ascemu.cpp.operators.loading import Operator, load_operator

__all__ = [
    "CompileError",
    "CompilerMissing",
    "CppError",
    "Crash",
    "MissingNames",
    "Module",
    "Operator",
    "OperatorError",
    "load",
    "load_operator",
    "run",
]


def __getattr__(name: str) -> Any:
    """Operators are imported when they are asked for, since every compiler call and every run would pay for them."""
    if name not in ("Operator", "load_operator"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ascemu.cpp.operators import loading

    return getattr(loading, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
