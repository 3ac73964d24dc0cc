"""pyasc's `asc.lib`, for a program that imports it as `ascemu.lang.lib`."""

import sys

from ascemu.lang.compat import lib
from ascemu.lang.compat.lib import host, runtime

__all__ = ["host", "runtime"]

sys.modules.update({__name__: lib, f"{__name__}.host": host, f"{__name__}.runtime": runtime})
