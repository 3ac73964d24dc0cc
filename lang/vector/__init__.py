"""Calls that run on the vector pipe."""

from ascemu.lang.vector.elementwise import add, adds, duplicate, mul, muls, sub

__all__ = ["add", "adds", "duplicate", "mul", "muls", "sub"]
