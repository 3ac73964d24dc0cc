"""The import hook that answers for `asc` and `torch_npu`, and that notices when torch is imported."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.lang.compat import npu
from ascemu.lang.compat.modules import pyasc_module
from ascemu.lang.kernel import npu_tensors


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in ("asc", "torch_npu")


class _AliasLoader:
    """Loads a module under a second name, leaving it as it is."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name == "torch_npu":
            npu.load_torch_npu()
        else:
            sys.modules[name] = pyasc_module(name) or module


class _TorchLoader:
    """Runs torch's own loader, then teaches torch about "npu"."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if is_installed():
            npu.enable()


class _Finder:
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
        if not _is_ours(name) or (name.startswith("torch_npu.") and npu_tensors.backend is not None):
            return None
        if name.startswith("torch_npu."):
            raise NotEmulated(f"without a real npu device, {name}", "use ascemu run or exec, with a C++ compiler")
        if name != "torch_npu" and pyasc_module(name) is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return ModuleSpec(name, _AliasLoader())  # type: ignore[arg-type]


_finder = _Finder()


def _remove_ours() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_ours(name)}


def is_installed() -> bool:
    return _finder in sys.meta_path


def install(enable_real_npu: Callable[[], bool] | None = None) -> None:
    """From now on `asc` and `torch_npu` are the emulator's, even if the real ones are installed.

    `enable_real_npu` is called once torch is imported, and says whether it could make "npu" a real device.
    """
    if not is_installed():
        npu.enable_real = enable_real_npu
        _finder.displaced = _remove_ours()
        sys.meta_path.insert(0, _finder)
        if "torch" in sys.modules:
            npu.enable()


def uninstall() -> None:
    """Undo `install`. A real npu device stays, since torch cannot let go of one."""
    if is_installed():
        npu.enable_real = None
        sys.meta_path.remove(_finder)
        _remove_ours()
        sys.modules.update(_finder.displaced)
    npu.disable()
