"""The element types of an operator's tensors, by the names that its definition gives them."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from ascemu.cpp.bridge import targets
from ascemu.emulator.hardware import dtypes

_WHOLE = {f"DT_{sign.upper()}INT{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_REAL = {"DT_FLOAT": "float32", "DT_FLOAT16": "float16", "DT_DOUBLE": "float64"}
_OTHER = {"DT_BOOL": "bool", "DT_COMPLEX64": "complex64", "DT_COMPLEX128": "complex128"}

NUMPY: Final[dict[str, np.dtype[Any]]] = {
    **{name: np.dtype(dtype) for name, dtype in (_WHOLE | _REAL | _OTHER).items()},
    "DT_BF16": dtypes.bfloat16.numpy,
}
NAMES: Final = {dtype: name for name, dtype in NUMPY.items()}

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


def in_cpp(name: str) -> str:
    return _CPP.get(name, "unknown")


def shown(name: str) -> str:
    """A type as a Python user knows it."""
    return str(NUMPY[name]) if name in NUMPY else name.removeprefix("DT_").lower()
