"""pyasc's `asc.runtime`."""

from ascemu.lang.compat.runtime import config

__all__ = ["config"]
