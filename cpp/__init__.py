"""Runs Ascend C source: whole programs with `run`, and kernels alone with `load`."""

from ascemu.cpp.errors import CompileError, CompilerMissing, CppError, Crash, MissingNames
from ascemu.cpp.module import Module, load
from ascemu.cpp.whole import run

__all__ = ["CompileError", "CompilerMissing", "CppError", "Crash", "MissingNames", "Module", "load", "run"]
