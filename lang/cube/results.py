"""Fixpipe, the DataCopy that does the same work, and that one's registers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import UINT16, narrow
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import FB, FIX, GM, L0C, L1, SPACE_NAMES
from ascemu.emulator.isa.cube import fixpipe as isa
from ascemu.emulator.isa.cube import load
from ascemu.emulator.isa.cube.fractal import check_fields, check_type, whole
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.origin import here
from ascemu.lang.cube._state import no_effect, saturates, unset, wrong_record
from ascemu.lang.cube.records import CO2Layout, DataCopyCO12DstParams, FixpipeConfig, FixpipeParamsV220
from ascemu.lang.enums import TPosition
from ascemu.lang.memory import forms
from ascemu.lang.memory.copy import FORMS
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor

__all__ = ["fixpipe", "set_fix_pipe_config", "set_fix_pipe_pre_quant_flag", "set_fixpipe_nz2nd_flag"]

#: Fixpipe puts this many scales in the fixpipe buffer, or half as many at a time if there are more.
_SCALES_AT_ONCE = 256


def fixpipe(
    dst: BaseTensor,
    src: LocalTensor,
    *arguments: Any,
    cbuf_workspace: LocalTensor | None = None,
    params: FixpipeParamsV220 | None = None,
    config: FixpipeConfig | Callable[[], FixpipeConfig] = FixpipeConfig(),  # noqa: B008
) -> None:
    """`fixpipe(dst, src, [cbuf_workspace,] params, [config])`: moves a result from L0C to GM or L1.

    `cbuf_workspace` is in L1, and holds a quantisation word for each column.
    """
    block, site = here()
    name, rest = "Fixpipe", list(arguments)
    if rest and isinstance(rest[0], BaseTensor):
        cbuf_workspace = rest.pop(0)
    p = rest.pop(0) if rest and params is None else params
    config = rest.pop(0) if rest else config
    config = config() if callable(config) else config
    if not isinstance(p, FixpipeParamsV220):
        raise wrong_record(name, p, "FixpipeParamsV220")
    if rest or not isinstance(config, FixpipeConfig):
        raise wrong_record(name, rest[0] if rest else config, "only a FixpipeConfig after its parameters")
    if config.layout not in (CO2Layout.NZ, CO2Layout.ROW_MAJOR):
        raise Fault("bad-argument", f"{name} on this chip writes NZ or ROW_MAJOR, not COLUMN_MAJOR")
    state = block.registers.cube  # it works through the registers that DataCopy reads
    if cbuf_workspace is None:
        if p.quant_pre in isa.PER_COLUMN and state.scales is None:
            message = f"{name} with {isa.QuantModes(p.quant_pre).name} has no tensor of scales"
            raise Fault("bad-argument", message, "pass one, or name one in the fixpipe buffer with SetFixPipeConfig")
    elif p.quant_pre not in isa.PER_COLUMN:
        raise Fault("bad-argument", f"{name} takes a tensor of scales only with VDEQF16, VQF322B8_PRE and VREQ8")
    else:
        check_type(f"{name}'s tensor of scales", cbuf_workspace.dtype, (dtypes.uint64,))
    require_bound(name, dst)
    require_bound(name, src)
    form = forms.FIXPIPE_TO_GM if dst.space == GM else forms.FIXPIPE_TO_L1
    form = form if cbuf_workspace is None else forms.FIXPIPE_SCALED
    p = forms.admit(block, site, form, p)
    batch = (p.nd_num, p.src_nd_stride, p.dst_nd_stride) if config.layout == CO2Layout.ROW_MAJOR else None
    if batch is None and p.nd_num > 1:
        no_effect(block, site, f"{name} ignores ndNum in NZ output, and moves one matrix", "call it for each matrix")
    plan = isa.fixpipe(
        name, dst.space, dst.dtype, src.dtype, p.m_size, p.n_size, p.src_stride, p.dst_stride, batch, p.quant_pre,
        p.relu_en, p.is_channel_split, FB if cbuf_workspace is None else L1, saturates(block),
    )  # fmt: skip
    state.batch = batch or state.batch
    if p.quant_pre in isa.PER_TENSOR:
        state.scale = _word(p.deq_scalar)
    if cbuf_workspace is not None and plan is not None:
        state.scales = LocalTensor(dtypes.uint64, TPosition.C2PIPE2GM)
        words = p.n_size if p.n_size <= _SCALES_AT_ONCE else _SCALES_AT_ONCE // 2
        block.issue(load.stage_scales(words), site, (state.scales, cbuf_workspace))
    if form.waits_for_fix:
        block.barrier(FIX, site)
    _issue(block, site, plan, p, (dst, src), state.scales if cbuf_workspace is None else cbuf_workspace)


def _copy_out(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: DataCopyCO12DstParams) -> None:
    name, state = "DataCopy", block.registers.cube
    check_fields(name, reluPre=(p.relu_pre, 0, 1))
    p = forms.admit(block, site, forms.FROM_L0C, p)
    if p.nz2nd_en and state.batch is None:
        raise unset(name, "the number of matrices and their strides", "SetFixpipeNz2ndFlag")
    if p.quant_pre in isa.PER_TENSOR and state.scale is None:
        raise unset(name, "the quantisation word", "SetFixpipePreQuantFlag")
    if p.quant_pre in isa.PER_COLUMN and state.scales is None:
        raise unset(name, "the address of the quantisation words", "SetFixPipeConfig")
    plan = isa.fixpipe(
        name, dst.space, dst.dtype, src.dtype, p.m_size, p.n_size, p.src_stride, p.dst_stride,
        state.batch if p.nz2nd_en else None, p.quant_pre, p.relu_pre, p.channel_split, FB, saturates(block),
    )  # fmt: skip
    _issue(block, site, plan, p, (dst, src), state.scales)


FORMS[DataCopyCO12DstParams,] = _copy_out


def _issue(
    block: Block,
    site: int,
    plan: Instruction | None,
    p: FixpipeParamsV220 | DataCopyCO12DstParams,
    tensors: tuple[Tensor, ...],
    scales: Tensor | None,
) -> None:
    arguments = []
    if p.quant_pre in isa.PER_TENSOR:
        arguments.append(np.array([block.registers.cube.scale], np.uint64))
    elif p.quant_pre in isa.PER_COLUMN and scales is not None:
        tensors += (scales,)
    if p.unit_flag:
        block.unit_flags.issue(p.unit_flag, plan, site, tensors, *arguments)
    else:
        block.issue(plan, site, tensors, *arguments)


def _word(scale: int) -> int:
    if isinstance(scale, float | np.floating):
        raise Fault(
            "bad-argument",
            f"a quantisation word is an integer that holds the bits of a float32 scale, not {scale}",
            "pass int(np.float32(scale).view(np.uint32))",
        )
    return int(scale) & (1 << 64) - 1


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    """The quantisation word of a DataCopy from L0C."""
    here()[0].registers.cube.scale = _word(config)


def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """How many matrices a DataCopy from L0C to row-major moves, and their strides in fractals and in elements."""
    block, site = here()
    given = {"ndNum": nd_num, "srcNdStride": src_nd_stride, "dstNdStride": dst_nd_stride}
    count, src_apart, dst_apart = (
        narrow(block, site, "SetFixpipeNz2ndFlag", name, whole(value), UINT16) for name, value in given.items()
    )
    block.registers.cube.batch = count, src_apart, dst_apart


def set_fix_pipe_config(quant_pre: LocalTensor, is_unit_flag: bool = False) -> None:
    """Where a DataCopy from L0C finds each column's quantisation word. `is_unit_flag` clears every unit flag."""
    block, _ = here()
    require_bound("SetFixPipeConfig", quant_pre)
    if quant_pre.space == FB:
        block.registers.cube.scales = quant_pre.shifted(0)
    elif quant_pre.space != L0C:
        where = SPACE_NAMES[quant_pre.space]
        raise Fault("bad-argument", f"SetFixPipeConfig needs a tensor in the fixpipe buffer, not in {where}")
    if is_unit_flag:
        block.unit_flags.clear()
