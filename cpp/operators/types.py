"""The element types of an operator's tensors, by the names that its definition gives them."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from ascemu.cpp.bridge import targets
from ascemu.emulator.hardware import dtypes

_WHOLE = {f"DT_{sign.upper()}INT{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_REAL = {"DT_FLOAT": "float32", "DT_FLOAT16": "float16", "DT_DOUBLE": "float64"}
_OTHER = {"DT_BOOL": "bool", "DT_COMPLEX64": "complex64", "DT_COMPLEX128": "complex128"}

#: NumPy's name for each type that it has. These are only names, because the first use of bfloat16 is slow.
NUMPY: Final = _WHOLE | _REAL | _OTHER | {"DT_BF16": "bfloat16"}
_NAMES: Final = {theirs: name for name, theirs in NUMPY.items()}
_BITS: Final = {"DT_BF16": 16, "DT_INT4": 4, "DT_UINT1": 1, "DT_COMPLEX32": 32}

#: What `DTYPE_X` stands for. As in the toolkit, it is `unknown` for the rest.
_CPP: Final = {
    **{name: f"{dtype}_t" for name, dtype in _WHOLE.items()},
    **{"DT_FLOAT": "float", "DT_FLOAT16": "half", "DT_BF16": "bfloat16_t", "DT_DOUBLE": "double", "DT_BOOL": "bool"},
    **{"DT_INT4": "int4b_t", "DT_UINT1": "uint1b_t", "DT_COMPLEX32": "complex32", "DT_COMPLEX64": "complex64"},
}
#: The numbers that a template key holds for types, as `graph/c_types.h` has them.
CODES: Final = targets.Members(
    "DataType: DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, "
    "DT_UINT64, DT_DOUBLE, DT_BOOL, DT_COMPLEX64 = 16, DT_BF16 = 27, DT_INT4 = 29, DT_UINT1, DT_COMPLEX32 = 33"
)


def in_numpy(name: str) -> np.dtype[Any]:
    """The type must be in `NUMPY`."""
    return dtypes.bfloat16.numpy if name == "DT_BF16" else np.dtype(NUMPY[name])


def name_of(dtype: np.dtype[Any]) -> str | None:
    return _NAMES.get(dtype.name) if dtype.isnative else None


def bits(name: str) -> int:
    return _BITS.get(name) or 8 * in_numpy(name).itemsize


def in_cpp(name: str) -> str:
    return _CPP.get(name, "unknown")


def shown(name: str) -> str:
    """A type as a Python user knows it."""
    return NUMPY.get(name) or name.removeprefix("DT_").lower()
