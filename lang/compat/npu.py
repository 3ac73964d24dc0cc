"""Gives torch an "npu" device: a real one if a C++ compiler can build it, or else the stand-in in `torch_npu.py`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

from ascemu.lang.kernel import npu_tensors

_STAND_IN = "ascemu.lang.compat.torch_npu"  # it can be imported only after torch

#: Tries to make "npu" a real device, and says whether it did. It is given to `install`.
enable_real: Callable[[], bool] | None = None


def enable() -> None:
    """Teaches torch, which must be imported already, about "npu"."""
    if npu_tensors.backend is None and not (enable_real and enable_real()):
        importlib.import_module(_STAND_IN).enable()


def disable() -> None:
    """Takes the stand-in away. A real device stays, since torch cannot let go of one."""
    if _STAND_IN in sys.modules:
        sys.modules[_STAND_IN].disable()


def load_torch_npu() -> None:
    """Puts the right package in the place of the empty `torch_npu` that is being imported."""
    vars(sys.modules["torch_npu"])["_autoload"] = lambda: None  # torch calls it if the real package is installed
    importlib.import_module("torch")  # the program asked for it: the real torch_npu does the same
    enable()
    if npu_tensors.backend is None:
        sys.modules["torch_npu"] = sys.modules[_STAND_IN]
        return
    spec: Any = PathFinder.find_spec("torch_npu", [str(npu_tensors.backend.site_packages())])
    module = sys.modules["torch_npu"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
