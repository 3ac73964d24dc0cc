"""pyasc's `asc.lib`."""

import importlib
from types import ModuleType

from ascemu.lang.pyasc.refusal import refuse

__all__ = ["host", "runtime"]


def __getattr__(name: str) -> ModuleType:
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    refuse("asc.lib", name, ("utils",))
