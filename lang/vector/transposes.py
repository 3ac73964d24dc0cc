"""Transpose and TransDataTo5HD."""

import math
from collections.abc import Sequence
from enum import IntEnum
from operator import index
from typing import Any

import attrs

from ascemu.emulator.checks.narrowing import UINT8, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, UB
from ascemu.emulator.hardware.dtypes import DataType, float16, uint64
from ascemu.emulator.hardware.widths import U8, U16
from ascemu.emulator.isa.copy import contiguous
from ascemu.emulator.isa.vector import transposes as isa
from ascemu.emulator.isa.vector.lanes import check_range
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import CHANNELS, LISTED_5HD
from ascemu.lang.vector._context import VectorCall
from ascemu.lang.vector._forms import overloaded

__all__ = ["TransDataTo5HDParams", "TransposeParamsExt", "TransposeType", "trans_data_to_5hd", "transpose"]


class TransposeType(IntEnum):
    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


@attrs.define
class TransposeParamsExt:
    n_size: U16 = 0
    c_size: U16 = 0
    h_size: U16 = 0
    w_size: U16 = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@attrs.define
class TransDataTo5HDParams:
    """The halves matter only for 8-bit types. With one repeat, the strides move that repeat."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


def _square(call: VectorCall, dst: LocalTensor, src: LocalTensor) -> None:
    call.issue(isa.square(dst.dtype, src.dtype), (dst, src))


def _channels(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, sizes: tuple[int, int, int], to_last: bool
) -> None:
    """`sizes` are the batch, the channels and the area. One channel is a plain copy."""
    plan = isa.channels(dst.dtype, src.dtype, *sizes, to_last)
    if plan and sizes[1] == 1:
        call.block.issue(contiguous(UB, UB, math.prod(sizes) * dst.dtype.sizeof()), call.site, (dst, src))
    elif plan:
        if to_last:
            narrow(call.block, call.site, call.name, "number of repeats (cSize)", sizes[1], UINT8)
        call.perform(CHANNELS, plan, (dst, src, tmp))


def _extended(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, params: TransposeParamsExt
) -> None:
    kind, height, width = params.transpose_type, index(params.h_size), index(params.w_size)
    if kind == TransposeType.TRANSPOSE_ND2ND_B16:
        if (height, width) != (16, 16):
            raise Fault("bad-argument", f"TRANSPOSE_ND2ND_B16 transposes 16 by 16, not {height} by {width}")
        _square(call, dst, src)
    elif kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        for field, value in (("cSize", params.c_size), ("hSize", height), ("hSize * wSize", height * width)):
            check_range(call.name, field, value, 4095)
        if height * width * dst.dtype.bits % (8 * BLOCK_BYTES):
            raise Fault("misaligned", f"Transpose's planes of {height} by {width} {dst.dtype} are not whole blocks")
        sizes = index(params.n_size), index(params.c_size), height * width
        _channels(call, dst, src, shared_tmp_buffer, sizes, kind == TransposeType.TRANSPOSE_NCHW2NHWC)
    elif kind != TransposeType.TRANSPOSE_TYPE_NONE:
        raise Fault("bad-argument", f"Transpose with TransposeParamsExt does not take {getattr(kind, 'name', kind)}")


def _at(call: VectorCall, address: Any, dtype: DataType) -> LocalTensor:
    if not hasattr(address, "__index__") or not 0 <= address < call.block.chip.capacity(UB):
        raise Fault(
            "bad-argument", f"TransDataTo5HD is given {address!r}, which is neither a tensor nor an address in UB"
        )
    return LocalTensor(dtype, TPosition.VECCALC, index(address))


def _to_5hd(call: VectorCall, blocks: Sequence[Any], params: TransDataTo5HDParams, dtype: DataType | None) -> None:
    """Addresses have no type, and count as float16 unless they are given one."""
    tensors = [b if isinstance(b, LocalTensor) else _at(call, b, dtype or float16) for b in blocks]
    isa.TO_5HD.require(dtype or tensors[0].dtype, *[tensor.dtype for tensor in tensors])
    strides = index(params.dst_rep_stride), index(params.src_rep_stride)
    upper = bool(params.dst_high_half), bool(params.src_high_half)
    call.issue(isa.to_5hd(tensors[0].dtype, index(params.repeat_times), strides, upper), tensors)


def _from_lists(
    call: VectorCall, dst_list: Sequence[Any], src_list: Sequence[Any], params: TransDataTo5HDParams,
    dtype: DataType | None = None,
) -> None:  # fmt: skip
    if not len(dst_list) == len(src_list) == 16:
        raise Fault("bad-argument", f"TransDataTo5HD takes two lists of 16, not of {len(dst_list)} and {len(src_list)}")
    _to_5hd(call, [*dst_list, *src_list], params, dtype)


def _from_tensors(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams, dtype: DataType | None = None
) -> None:
    if not dst.dtype is src.dtype is uint64:
        raise Fault("bad-argument", f"TransDataTo5HD reads addresses from uint64, not {dst.dtype} and {src.dtype}")
    read = call.block.scalar.read
    addresses = [int(read(tensor, number, call.site)) & 0xFFFF_FFFF for tensor in (dst, src) for number in range(16)]
    call.begin(LISTED_5HD)
    for tensor in (dst, src):  # the card packs the addresses where they lie
        call.spoil(tensor, BLOCK_BYTES)
    _to_5hd(call, addresses, params, dtype)


transpose = overloaded("transpose", "Transpose", _square, _extended)
trans_data_to_5hd = overloaded("trans_data_to_5hd", "TransDataTo5HD", _from_lists, _from_tensors)
