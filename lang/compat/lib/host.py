"""pyasc's `asc.lib.host`: tiling for the Matmul object."""

from ascemu.host.matmul_tiling import *  # noqa: F403
from ascemu.host.matmul_tiling import __all__ as __all__
