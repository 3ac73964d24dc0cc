"""Makes `import asc` mean the emulator, and lets torch programs use `device="npu"`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ascemu.lang.compat.modules import pyasc_module

__all__ = ["install", "uninstall"]

_TORCH_NPU = f"{__name__}.torch_npu"


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in ("asc", "torch_npu")


def _enable_npu() -> ModuleType:
    module = importlib.import_module(_TORCH_NPU)
    module.enable()
    return module


class _AliasLoader:
    """Loads a module under a second name, leaving it as it is."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name == "torch_npu":
            importlib.import_module("torch")  # the program asked for it: the real torch_npu does the same
        sys.modules[name] = _enable_npu() if name == "torch_npu" else pyasc_module(name) or module


class _TorchLoader:
    """Runs torch's own loader, then teaches torch about "npu"."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if _finder in sys.meta_path:
            _enable_npu()


class _Finder:
    """The import hook."""

    def __init__(self) -> None:
        self.displaced: dict[str, ModuleType] = {}
        self._searching = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name == "torch" and not self._searching:
            self._searching = True
            try:
                spec: Any = importlib.util.find_spec(name)
            finally:
                self._searching = False
            if spec is not None and spec.loader is not None:
                spec.loader = _TorchLoader(spec.loader)
            return spec  # type: ignore[no-any-return]
        if not _is_ours(name):
            return None
        if name != "torch_npu" and pyasc_module(name) is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return ModuleSpec(name, _AliasLoader())  # type: ignore[arg-type]


_finder = _Finder()


def _remove_ours() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_ours(name)}


def install() -> None:
    """From now on `asc` and `torch_npu` are the emulator's, even if the real ones are installed."""
    if _finder not in sys.meta_path:
        _finder.displaced = _remove_ours()
        sys.meta_path.insert(0, _finder)
        if "torch" in sys.modules:
            _enable_npu()


def uninstall() -> None:
    """Undo `install`."""
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)
        _remove_ours()
        sys.modules.update(_finder.displaced)
    if _TORCH_NPU in sys.modules:
        sys.modules[_TORCH_NPU].disable()
