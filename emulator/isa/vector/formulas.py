"""The arithmetic of the element-wise instructions for which NumPy has no single function.

Each function computes many lanes at once. `Elementwise`, in `elementwise.py`, says what its arguments are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.vector import half
from ascemu.emulator.isa.vector.rounding import widened

#: Rounds an intermediate result to the destination's type.
Rounder = Callable[[Array], Array]


def relu(x: Array) -> Any:
    return np.maximum(x, 0) + 0  # the sum turns -0 into 0


def leaky_relu(x: Array, slope: Any) -> Any:
    return np.where(np.signbit(x), x * slope, x)


def rsqrt(x: Array) -> Any:
    return 1 / np.sqrt(x, dtype=np.float64)


def add_relu(a: Array, b: Array) -> Any:
    return relu(a + b)


def sub_relu(a: Array, b: Array) -> Any:
    return relu(a - b)


def add_product(rounded: Rounder, dst: Array, a: Array, b: Any) -> Any:
    return rounded(a * b) + dst


def scale_and_add(rounded: Rounder, dst: Array, a: Array, b: Array) -> Any:
    return rounded(dst * a) + b


def scale_add_relu(rounded: Rounder, dst: Array, a: Array, b: Array) -> Any:
    return relu(scale_and_add(rounded, dst, a, b))


def _as_source(x: Array) -> Array:
    """A float16 operation's result, before it is converted to the destination's type."""
    return half.narrow(x) if x.dtype == np.float32 else x


def _relu_before_cast(total: Array) -> Any:
    return np.fmax(widened(_as_source(total)), 0) + 0 if total.dtype.kind == "f" else relu(total)  # NaN gives 0


def add_relu_cast(a: Array, b: Array) -> Any:
    return _relu_before_cast(a + b)


def sub_relu_cast(a: Array, b: Array) -> Any:
    return _relu_before_cast(a - b)


def mul_cast(a: Array, b: Array) -> Any:
    return _as_source(a * b)


def add_deq_relu(a: Array, b: Array, scale: Any) -> Any:
    return relu((a + b).astype(np.int32).astype(np.float32) * scale)


def shift_left(x: Array, bits: Any) -> Any:
    """A signed value keeps its sign bit."""
    shifted = (x.astype(np.int64) << int(bits)).astype(x.dtype)
    return shifted if x.dtype.kind == "u" else shifted & np.iinfo(x.dtype).max | x & np.iinfo(x.dtype).min


def shift_right(x: Array, bits: Any, rounds: bool = False) -> Any:
    half_step = 1 << int(bits) >> 1 if rounds and x.dtype.kind == "i" else 0
    return (x.astype(np.int64) + half_step >> int(bits)).astype(x.dtype)
