"""Choosing elements by a mask, as single steps."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import V
from ascemu.emulator.hardware.dtypes import Array, float32, uint8
from ascemu.emulator.hardware.widths import U32
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.host import library_tiling
from ascemu.host.library_tiling._shapes import elements
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.host.tiling import TmpSize
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, row_length
from ascemu.lang.adv._conduct import FREE, Conduct
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._edges import Call
from ascemu.lang.adv._elementwise import scratch_sizes, usual_queries
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._sequence import sequence
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["MaskShapeInfo", "dropout", "dropout_bit_mode_init", "select"]

_MASK_TYPES: Final = (dtypes.int1, dtypes.int8, uint8, dtypes.int16, dtypes.uint16, dtypes.int32, dtypes.uint32)


@attrs.define
class MaskShapeInfo:
    """The rows, and the length of a row of the source and of the mask, each in its own elements."""

    first_axis: U32 = 0
    src_last_axis: U32 = 0
    mask_last_axis: U32 = 0


def _drop_by_bits(x: Array, mask: Array, scale: Any, registers: VectorRegisters) -> Any:
    dropped = registers.compare[: x.itemsize].view(x.dtype)
    return np.where(np.unpackbits(mask, 1, x.shape[1], bitorder="little"), x, dropped) * scale


def _bits_trace(_: object, marks: Sequence[Array], __: Any, registers: VectorRegisters) -> Any:
    x, mask = marks
    return np.maximum(x, mask.repeat(8, 1)[:, : x.shape[1]])


_DROP_BY_BITS: Final = SingleStep("DropOut", _drop_by_bits, 2, _bits_trace)
_DROP_BY_BYTES: Final = SingleStep("DropOut", lambda x, mask, scale, _: x * mask.astype(x.dtype) * scale, 3)


@library_function(
    "DropOutBitModeInit",
    conduct=Conduct("tmp", normal_mode=True),
    scratch=lambda: TmpSize(256, 256),
    cpp=CppForm(
        "filter/dropout",
        kernel=[
            "template <typename T> void DropOutBitModeInit(const LocalTensor<T>& tempBuffer)",
            "void DropOutBitModeInit()",
        ],
    ),
)
def dropout_bit_mode_init(temp_buffer: LocalTensor | None = None) -> None:
    """Puts zeros in the compare register, from which a `dropout` by bits takes what it drops."""
    call = Call("DropOutBitModeInit", [], [])
    zeros = call.take_scratch(temp_buffer, dropout_bit_mode_init.tmp_size()).tensor.reinterpret_cast(dtypes.int16)
    with sequence(call) as run:
        run(vector.duplicate, zeros, 0, 128)
        run(vector.set_cmp_mask, zeros)


def _require_zeros(block: Block, site: int, size: int) -> None:
    if block.registers.vector.compare[:size].any():
        message = "DropOut is promised that the compare register holds zeros, and it does not"
        repair = "call DropOutBitModeInit after the last comparison or selection, or leave isInitBitMode false"
        block.report("uninitialized", ERROR, (site,), Detail(message, repair))


@library_function(
    "DropOut",
    conduct=FREE._replace(first="in1"),
    scratch=TEMPORARIES["dropout"].tmp_size,
    cpp=CppForm(
        "filter/dropout",
        kernel=[
            """template <typename T, bool isInitBitMode = false, uint32_t mode = 0> void DropOut(dst, src,
            const LocalTensor<uint8_t>& mask, [tempBuffer], const float keepProb, const DropOutShapeInfo& info)"""
        ],
        host={
            **usual_queries("DropOut", TEMPORARIES["dropout"]),
            f"uint32_t GetDropOutMaxTmpSize({SOURCE}, const bool reuseSource)": TEMPORARIES["dropout"].tmp_size,
            f"uint32_t GetDropOutMinTmpSize({SOURCE}, const bool reuseSource)": TEMPORARIES["dropout"].tmp_size,
        },
        records={"DropOutShapeInfo": MaskShapeInfo},
        constructors=True,
    ),
)
def dropout(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    keep_prob: float,
    info: MaskShapeInfo,
    temp_buffer: LocalTensor | None = None,
    mode: int = 0,
    is_init_bit_mode: bool = False,
) -> None:
    """src / keep_prob where the mask is set, and 0 elsewhere.

    The mask has a byte for each element in modes 1 and 2, and a bit in modes 3 and 4. Mode 0 goes by the shapes.
    A mask with padded rows is packed where it is, and so cannot be used again.
    `is_init_bit_mode` promises that the compare register is as `dropout_bit_mode_init` left it.
    """
    name = "DropOut"
    dtype = common_type(name, FLOATS, dst, src)
    common_type(name, (uint8,), mask)
    rows, columns = (
        number(name, "firstAxis", info.first_axis),
        row_length(name, "srcLastAxis", info.src_last_axis, dtype),
    )
    require(0 < keep_prob <= 1, f"{name} needs keepProb in (0, 1], not {keep_prob}")
    is_bits = mode > 2 if number(name, "dropOutMode", mode, 0, 4) else info.mask_last_axis < columns
    used = columns // 8 if is_bits else columns
    pitch = number(name, "maskLastAxis", info.mask_last_axis, used)
    pitch = used if mode in (2, 3) else pitch
    block, site = here()
    if is_bits and is_init_bit_mode:
        block.when_free(V, partial(_require_zeros, block, site, dtype.sizeof()))
    elif is_bits:
        dropout_bit_mode_init(temp_buffer)
    issue(
        _DROP_BY_BITS if is_bits else _DROP_BY_BYTES,
        [lanes(dst, rows, columns)],
        [lanes(src, rows, columns), lanes(mask, rows, used, pitch=pitch)],
        dtype.convert(1 / float32.convert(keep_prob)),
        block.registers.vector,
        scratch=temp_buffer,
        sizes=(0, 0) if is_bits else scratch_sizes(TEMPORARIES["dropout"], rows * columns, dtype.sizeof()),
        spoilt=[lanes(mask, (rows - 1) * used, first=used)] * (pitch != used and rows > 1),
    )


def _choose(x: Array, mask: Array, scalar: Any, tensor_first: bool) -> Any:
    return np.where((mask == 0) == tensor_first, x, scalar)


def _select_sizes(shape0: Sequence[int], shape1: Sequence[int], **mask: Any) -> TmpSize:
    """C++ gives the shapes of both sources, and that of the scalar has one element or none."""
    return library_tiling.select_tmp_size(shape0 if shape0 and elements(shape0) > 1 else shape1, **mask)


_SELECT_NAMES: Final = ("Select", "SelectWithBytesMask")
_SELECT_SHAPES: Final = """const TensorShape& shape0, const TensorShape& shape1, const uint32_t /* typeSize */,
    const TensorShape& maskShape, const uint32_t maskSize, const bool reuseMask"""
_SELECT: Final = SingleStep("Select", _choose, 3)


@library_function(
    "Select",
    conduct=FREE._replace(compares=True),
    scratch=library_tiling.select_tmp_size,
    cpp=CppForm(
        "select/selectwithbytesmask",
        kernel=[
            f"""template <typename T, typename U, bool isReuseMask = true> void {name}(dst, {sources},
            const LocalTensor<U>& mask, tempBuffer, const SelectWithBytesMaskShapeInfo& info)"""
            for name in _SELECT_NAMES
            for sources in ("src0, T src1", "T src0, src1")
        ],
        host={
            signature: _select_sizes
            for name in _SELECT_NAMES
            for signature in (
                f"void Get{name}MaxMinTmpSize({_SELECT_SHAPES}, {SIZES})",
                f"uint32_t Get{name}MaxTmpSize({_SELECT_SHAPES})",
                f"uint32_t Get{name}MinTmpSize({_SELECT_SHAPES})",
            )
        },
        records={"SelectWithBytesMaskShapeInfo": MaskShapeInfo},
        constructors=True,
    ),
)
def select(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    mask: LocalTensor,
    info: MaskShapeInfo,
    temp_buffer: LocalTensor | None = None,
    is_reuse_mask: bool = True,
) -> None:
    """`src0` where the mask's element is 0, and `src1` elsewhere. One of the two is a scalar.

    With `is_reuse_mask`, a mask whose rows are longer than the source's is left undefined. The card goes by the
    source's size, so one that is larger than `info` says leaves that much more of `dst` undefined.
    """
    name, tensor_first = _SELECT.name, isinstance(src0, LocalTensor)
    src, scalar = (src0, src1) if tensor_first else (src1, src0)
    require(not isinstance(scalar, LocalTensor), f"the library's {name} takes one tensor and one scalar")
    dtype = common_type(name, FLOATS, dst, src)
    assert isinstance(src, LocalTensor)
    mask_size = common_type(name, _MASK_TYPES, mask).numpy.itemsize
    rows, columns = (
        number(name, "firstAxis", info.first_axis),
        row_length(name, "srcLastAxis", info.src_last_axis, dtype),
    )
    pitch = number(name, "maskLastAxis", info.mask_last_axis, columns)
    count, beyond = rows * columns, src.get_size() - rows * columns
    require(beyond >= 0, f"{name} goes by the size of its source, {src.get_size()}, which is not {rows} x {columns}")
    spoilt = [lanes(mask, count)] * (is_reuse_mask and pitch != columns and rows > 1)
    issue(
        _SELECT,
        [lanes(dst, rows, columns)],
        [lanes(src, rows, columns), lanes(mask, rows, columns, pitch=pitch)],
        dtype.convert(scalar),
        tensor_first,
        scratch=temp_buffer,
        sizes=library_tiling.select_tmp_size((rows, columns), (rows, pitch), mask_size, is_reuse_mask),
        spoilt=[*spoilt, lanes(dst[count], beyond)] if beyond else spoilt,
    )
