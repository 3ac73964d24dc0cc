"""All float16 arithmetic goes through here, so that a faster implementation has one place to go."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from ascemu.emulator.dtypes import Array

_NATIVE: Final = (np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum)


def widen(values: Any) -> Array:
    """float16 as float32, which is exact."""
    return np.asarray(values, np.float32)


def narrow(values: Array) -> Array:
    """The nearest float16, ties to even. What is too large becomes infinite."""
    return values.astype(np.float16)


def ufunc(function: np.ufunc) -> Callable[..., Any]:
    """The float16 form of a NumPy function, called as `form(*inputs, out)`. It works in float32 and rounds once."""
    if function in _NATIVE:
        return function

    def form(*arrays: Any) -> None:
        arrays[-1][...] = narrow(function(*map(widen, arrays[:-1])))

    return form
