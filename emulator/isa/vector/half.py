"""All float16 arithmetic goes through here: compiled where `native/f16c.c` was built, with NumPy's bits either way."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.dtypes import Array

_MODULE: Final = "ascemu.emulator._f16c"
COMPILED: Final[dict[str, Any]] = vars(importlib.import_module(_MODULE)) if importlib.util.find_spec(_MODULE) else {}
_NATIVE: Final = (np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum)


def widen(values: Any) -> Array:
    """float16 as float32, which is exact."""
    if "widen" in COMPILED and isinstance(values, np.ndarray) and values.dtype == np.float16:
        values = COMPILED["widen"](values)
    return np.asarray(values, np.float32)


def narrow(values: Array) -> Array:
    """The nearest float16, ties to even. What is too large becomes infinite."""
    if "narrow" in COMPILED and values.dtype == np.float32:
        return np.asarray(COMPILED["narrow"](values))
    return values.astype(np.float16)


def ufunc(function: np.ufunc) -> Callable[..., Any]:
    """The float16 form of a NumPy function, called as `form(*inputs, out)`. It works in float32 and rounds once."""
    if function in _NATIVE:
        native: Callable[..., Any] = COMPILED.get(function.__name__, function)
        return native

    def form(*arrays: Any) -> None:
        arrays[-1][...] = narrow(function(*map(widen, arrays[:-1])))

    return form
