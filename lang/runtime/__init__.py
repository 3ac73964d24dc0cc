"""pyasc's `asc.runtime`."""

from ascemu.lang.runtime import config as config
