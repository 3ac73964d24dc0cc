"""Stands in for pyasc's and torch_npu's packages: `import asc` means the emulator, and torch gains `device="npu"`."""

from ascemu.lang.compat.hook import install, uninstall
from ascemu.lang.compat.hook import is_installed as is_installed

__all__ = ["install", "uninstall"]
