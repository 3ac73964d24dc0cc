"""Runs Ascend C source: whole programs with `run`, and kernels alone with `load`."""

from ascemu.cpp.errors import CompileError, CompilerMissing, CppError, Crash, MissingNames, OperatorError
from ascemu.cpp.module import Module, load
from ascemu.cpp.operators.loading import Operator, load_operator
from ascemu.cpp.whole import run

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
