"""LoadData in all its forms, its registers, and Fill."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import narrow_fields
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import GM, L1
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.cube import im2col, load
from ascemu.emulator.isa.cube.fractal import check_fields, check_type
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.origin import here
from ascemu.lang.cube._state import same_type, unset, wrong_record
from ascemu.lang.cube.records import (
    FmatrixMode,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
)
from ascemu.lang.enums import TPosition
from ascemu.lang.memory import forms
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor

__all__ = [
    "init_const_value",
    "load_data",
    "load_data_with_sparse",
    "load_data_with_transpose",
    "set_fmatrix",
    "set_load_data_boundary",
    "set_load_data_padding_value",
    "set_load_data_repeat",
]


def load_data(
    dst: LocalTensor,
    src: BaseTensor,
    params: LoadData2DParams | LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    *,
    is_set_fmatrix: bool = True,
    is_set_padding: bool = True,
) -> None:
    """Loads fractals into L0A, L0B or L1. With a flag off, a 3-D load takes that setting from its register."""
    block, site = here()
    same_type("LoadData", dst, src)
    p = params
    if isinstance(p, LoadData3DParamsV2):
        p, state = forms.admit(block, site, forms.LOAD_3D, p), block.registers.cube
        if is_set_fmatrix:
            state.feature_maps[0] = _feature_map(p.l1_h, p.l1_w, p.pad_list)
        if is_set_padding:
            state.padding = p.pad_value
        window = p.stride_w, p.stride_h, p.filter_w, p.filter_h, p.dilation_filter_w, p.dilation_filter_h
        _load_3d(block, site, dst, src, p, window, (p.k_extension, p.m_extension, p.k_start_pt, p.m_start_pt))
    elif not (is_set_fmatrix and is_set_padding):
        raise Fault("bad-argument", "is_set_fmatrix and is_set_padding go with LoadData3DParamsV2")
    elif isinstance(p, LoadData2DParams):
        if src.space == GM:
            form = forms.LOAD_TO_L1 if dst.space == L1 else forms.LOAD_TO_L0
        else:
            form = forms.LOAD_INT4 if src.dtype.bits == 4 else forms.LOAD_FROM_L1
        p = forms.admit(block, site, form, p)
        plan = load.load_2d(
            dst.space, src.space, src.dtype, p.start_index, p.repeat_times, p.src_stride, p.dst_gap, p.if_transpose,
            p.addr_mode,
        )  # fmt: skip
        block.issue(plan, site, (dst, src))
    elif isinstance(p, LoadData3DParamsV2Pro):
        p = forms.admit(block, site, forms.LOAD_3D, p)
        filters = tuple(int(p.filter_config) >> shift & 255 for shift in range(0, 48, 8))
        _load_3d(block, site, dst, src, p, filters, tuple(int(p.ext_config) >> s & 65535 for s in range(0, 64, 16)))
    else:
        raise wrong_record("LoadData", p, "LoadData2DParams, LoadData3DParamsV2 or LoadData3DParamsV2Pro")


def _load_3d(
    block: Block,
    site: int,
    dst: LocalTensor,
    src: BaseTensor,
    p: LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    window: tuple[int, ...],
    extent: tuple[int, ...],
) -> None:
    state = block.registers.cube
    feature_map = state.feature_maps[bool(p.f_matrix_ctrl)]
    if feature_map is None:
        raise unset("LoadData", f"the {'right' if p.f_matrix_ctrl else 'left'} feature map", "SetFmatrix")
    if state.padding is None and any(feature_map[2:]):
        raise unset("LoadData", "the padding value", "SetLoadDataPaddingValue")
    if p.filter_size_w or p.filter_size_h:
        sizes = int(window[2]) + 256 * bool(p.filter_size_w), int(window[3]) + 256 * bool(p.filter_size_h)
        window = (*window[:2], *sizes, *window[4:])
    arguments = dst.space, src.space, src.dtype, p.channel_size, feature_map, window, extent + state.repeat
    plan = im2col.load_3d(*arguments, p.en_transpose, None)
    source: Tensor = src
    if state.boundary and plan and src.address + plan.operands[1].end > state.boundary:
        if src.address >= state.boundary:
            message = f"LoadData's source starts at {src.address} of L1, beyond the boundary at {state.boundary}"
            raise Fault("bad-argument", message, "raise the boundary, or set it to 0")
        plan = im2col.load_3d(*arguments, p.en_transpose, (src.address, state.boundary))
        source = LocalTensor(src.dtype, TPosition.A1)
    block.issue(plan, site, (dst, source), _bits(state.padding, src.dtype))


def _bits(value: Any, dtype: DataType) -> int:
    """One lane of padding. A lane holds two int4."""
    if not value:
        return 0
    if dtype.bits == 4:
        return (int(value) & 15) * 0x11
    return int.from_bytes(np.asarray(dtype.convert(value)).tobytes(), "little")


def _feature_map(height: int, width: int, pad_list: Sequence[int]) -> tuple[int, ...]:
    if len(pad_list) != 4:
        raise Fault("bad-argument", f"padList is left, right, top and bottom: 4 values, not {len(pad_list)}")
    return (height, width, *pad_list)


def set_fmatrix(
    l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT
) -> None:
    """The size and padding of the feature map for 3-D loads that do not bring their own."""
    check_fields("SetFmatrix", l1H=(l1_h, 1, 32767), l1W=(l1_w, 1, 32767), fmatrixMode=(fmatrix_mode, 0, 1))
    here()[0].registers.cube.feature_maps[fmatrix_mode] = _feature_map(l1_h, l1_w, pad_list)


def set_load_data_padding_value(pad_value: float) -> None:
    here()[0].registers.cube.padding = pad_value


def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    """Makes each later 3-D load take several evenly spaced parts, as if they were one matrix."""
    block, site = here()
    p = narrow_fields(block, site, "SetLoadDataRepeat", param)
    check_fields("SetLoadDataRepeat", repeatMode=(p.repeat_mode, 0, 1))
    block.registers.cube.repeat = int(p.repeat_time), int(p.repeat_stride), int(p.repeat_mode)


def set_load_data_boundary(boundary: int) -> None:
    """Makes 3-D loads wrap to the start of L1 at this address. 0 turns that off."""
    block, _ = here()
    if boundary:
        check_fields("SetLoadDataBoundary", boundaryValue=(boundary, 1024, block.chip.capacity(L1)))
    block.registers.cube.boundary = int(boundary)


def load_data_with_transpose(dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams) -> None:
    """Loads squares of 1, 2 or 4 fractals from L1, each transposed."""
    block, site = here()
    p = params
    same_type("LoadDataWithTranspose", dst, src)
    if not isinstance(p, LoadData2dTransposeParams):
        raise wrong_record("LoadDataWithTranspose", p, "LoadData2dTransposeParams")
    p = forms.admit(block, site, forms.LOAD_TRANSPOSED, p)
    plan = load.load_transposed(
        dst.space, src.space, src.dtype, p.start_index, p.repeat_times, p.src_stride, p.dst_gap, p.dst_frac_gap
    )
    block.issue(plan, site, (dst, src))


def load_data_with_sparse(
    dst: LocalTensor, src: LocalTensor, idx: LocalTensor, load_data_params: LoadData2DParams
) -> None:
    """Loads consecutive fractals of a compressed B, and their indices, for `mmad_with_sparse`."""
    block, site = here()
    name, p = "LoadDataWithSparse", load_data_params
    same_type(name, dst, src)
    check_type(name, src.dtype, (dtypes.int8,))
    check_type(f"{name}'s index", idx.dtype, (dtypes.uint8,))
    if not isinstance(p, LoadData2DParams):
        raise wrong_record(name, p, "LoadData2DParams")
    p = forms.admit(block, site, forms.LOAD_SPARSE, attrs.evolve(p, src_stride=0) if p.src_stride == 1 else p)
    kept = block.registers.cube.indices[dst.address // 4 :]
    block.issue(load.load_sparse(p.start_index, p.repeat_times), site, (dst, src, idx), kept)


def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    """Fills blocks of L1, L0A or L0B with one value. Ascend C calls it Fill."""
    block, site = here()
    p = init_const_value_params
    require_bound("Fill", dst)
    if not isinstance(p, InitConstValueParams):
        raise wrong_record("Fill", p, "InitConstValueParams")
    p = forms.admit(block, site, forms.FILL, p)
    plan = load.fill(dst.space, dst.dtype, p.repeat_times, p.block_num, p.dst_gap)
    block.issue(plan, site, (dst,), dst.dtype.convert(p.init_value))
