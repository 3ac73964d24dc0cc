"""Searches a grid for a kernel's fastest parameters."""

from ascemu.tools.tune.climb import tune

__all__ = ["tune"]
