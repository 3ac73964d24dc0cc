"""Making data from nothing: a progression in UB, and a constant in GM."""

from typing import Any, Final

import numpy as np

import ascemu.lang as asc
from ascemu.emulator import dtypes
from ascemu.emulator.architecture import MTE3, V, round_up
from ascemu.lang._call import here
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, scratch_for, vector_function
from ascemu.lang.adv._sequence import chunks, hand_over, sequence
from ascemu.lang.adv._step import Step, issue, lanes
from ascemu.lang.tensor import GlobalTensor, LocalTensor

_FILL_TYPES: Final = (*FLOATS, dtypes.int16, dtypes.uint16, dtypes.int32, dtypes.uint32)
_LARGEST_FILL_BYTES: Final = 255 * 256


def _progression(first: Any, difference: Any, count: int) -> Any:
    wide = np.int64 if first.dtype.kind == "i" else np.float64
    return wide(first) + wide(difference) * np.arange(count)


_ARANGE: Final = Step("Arange", _progression, 9)


@vector_function
def arange(dst: LocalTensor, first_value: float, diff_value: float, count: int) -> None:
    """first_value, first_value + diff_value, and so on. More than one block is written as whole blocks."""
    dtype = common_type("Arange", (*FLOATS, dtypes.int16, dtypes.int32), dst)
    count, block = number("Arange", "its count", count), 32 // dtype.sizeof()
    count = round_up(count, block) if count > block else count
    issue(_ARANGE, [lanes(dst, count)], [], dtype.convert(first_value), dtype.convert(diff_value), count)


@vector_function
def fill(dst: GlobalTensor, size: int, value: float) -> None:
    """Sets `size` elements of GM, through the UB that the TPipe has not given out. MTE3 does the last of it."""
    require(isinstance(dst, GlobalTensor), f"Fill needs a GlobalTensor, not {type(dst).__name__}")
    require(dst.dtype in _FILL_TYPES, f"Fill takes {' or '.join(map(str, _FILL_TYPES))}, not {dst.dtype}")
    block, site = here()
    size, element = number("Fill", "its size", size, 0, 2**63), dst.dtype.sizeof()
    if not size:
        return
    scratch, size_bytes = scratch_for("Fill", None, (_LARGEST_FILL_BYTES, 32), ())
    pattern, chunk = scratch.reinterpret_cast(dst.dtype), min(size_bytes // element, size)
    with sequence() as run:
        run(asc.duplicate, pattern, value, chunk)
    hand_over(V, MTE3)
    for start, count in chunks(size, chunk):
        asc.data_copy_pad(dst[start], pattern, asc.DataCopyExtParams(1, count * element))
    block.barrier(MTE3, site)
