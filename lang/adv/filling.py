"""Making data from nothing: a progression in UB, and a constant in GM."""

from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import MTE3, S, V, round_up
from ascemu.emulator.isa.vector.lanes import FULL_MASK
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, number, require
from ascemu.lang.adv._conduct import Conduct
from ascemu.lang.adv._declaration import SIZES, CppForm, library_function, no_scratch
from ascemu.lang.adv._edges import Call, hand_over
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._sequence import chunks, sequence
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.copy import DataCopyExtParams, data_copy_pad
from ascemu.lang.memory.tensor import GlobalTensor, LocalTensor

__all__ = ["arange", "fill"]

_FILL_TYPES: Final = (*FLOATS, dtypes.int16, dtypes.uint16, dtypes.int32, dtypes.uint32)
_LARGEST_FILL_BYTES: Final = 255 * 256


def _progression(first: Any, difference: Any, count: int) -> Any:
    wide = np.int64 if first.dtype.kind == "i" else np.float64
    return wide(first) + wide(difference) * np.arange(count)


_ARANGE: Final = SingleStep("Arange", _progression, 9)


@library_function(
    "Arange",
    conduct=Conduct(mask="partial", normal_mode=True),
    cpp=CppForm(
        "index/arithprogression",
        kernel=[
            f"template <typename T> void {name}(dst, const T firstValue, const T diffValue, const int32_t count)"
            for name in ("Arange", "ArithProgression")
        ],
        host={f"void Get{name}MaxMinTmpSize({SIZES})": no_scratch for name in ("Arange", "ArithProgression")},
    ),
)
def arange(dst: LocalTensor, first_value: float, diff_value: float, count: int) -> None:
    """first_value, first_value + diff_value, and so on. More than one block is written as whole blocks."""
    dtype = common_type("Arange", (*FLOATS, dtypes.int16, dtypes.int32), dst)
    count, per_block = number("Arange", "its count", count), 32 // dtype.sizeof()
    first, difference, short = dtype.convert(first_value), dtype.convert(diff_value), count <= per_block
    if short:
        hand_over(V, S)
    for index, value in enumerate(_progression(first, difference, min(count, per_block)).astype(dtype.numpy)):
        dst.set_value(index, value)  # the scalar unit writes the first block, and the vector unit goes on from there
    hand_over(S, V)
    if not short:
        last_lanes = round_up(count % (8 * per_block), per_block) if count > 8 * per_block else per_block
        count = round_up(count, per_block)
        issue(_ARANGE, [lanes(dst, count)], [], first, difference, count, mask=(1 << last_lanes) - 1 or FULL_MASK)


@library_function(
    "Fill",
    conduct=Conduct("tmp"),
    cpp=CppForm(
        "index/arithprogression",
        kernel=[
            f"template <typename T> void {name}(const GlobalTensor<T>& dst, const uint64_t size, const T value)"
            for name in ("Fill", "InitGlobalMemory")
        ],
    ),
)
def fill(dst: GlobalTensor, size: int, value: float) -> None:
    """Sets `size` elements of GM, through the UB that the TPipe has not given out. MTE3 does the last of it."""
    require(isinstance(dst, GlobalTensor), f"Fill needs a GlobalTensor, not {type(dst).__name__}")
    require(dst.dtype in _FILL_TYPES, f"Fill takes {' or '.join(map(str, _FILL_TYPES))}, not {dst.dtype}")
    block, site = here()
    size, element = number("Fill", "its size", size, 0, 2**63), dst.dtype.sizeof()
    if not size:
        return
    call = Call("Fill", [], [])
    scratch, size_bytes = call.take_scratch(None, (min(round_up(size * element), _LARGEST_FILL_BYTES), 32)).extent
    pattern, chunk = scratch.reinterpret_cast(dst.dtype), min(size_bytes // element, size)
    with sequence(call) as run:
        run(vector.duplicate, pattern, value, chunk)
    hand_over(V, MTE3)
    for start, count in chunks(size, chunk):
        data_copy_pad(dst[start], pattern, DataCopyExtParams(1, count * element))
    block.barrier(MTE3, site)
