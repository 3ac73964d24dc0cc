"""pyasc's `asc.lib`."""

import importlib
from types import ModuleType

from ascemu.lang._refusal import refuse


def __getattr__(name: str) -> ModuleType:
    if name in ("host", "runtime"):
        return importlib.import_module(f"{__name__}.{name}")
    refuse("asc.lib", name, ("utils",))
