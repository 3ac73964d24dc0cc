"""pyasc's `asc.runtime`, for a program that imports it as `ascemu.lang.runtime`."""

import sys

from ascemu.lang.compat import runtime
from ascemu.lang.compat.runtime import config

__all__ = ["config"]

sys.modules.update({__name__: runtime, f"{__name__}.config": config})
