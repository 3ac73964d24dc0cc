"""Mmad and its modes."""

from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BT, L0C, SPACE_NAMES
from ascemu.emulator.isa.cube import mmad as isa
from ascemu.emulator.isa.cube.mmad import Precision, Start
from ascemu.emulator.isa.instruction import Instruction
from ascemu.lang.calling.origin import here
from ascemu.lang.cube._state import no_effect, saturates, wrong_record
from ascemu.lang.cube.records import MmadParams
from ascemu.lang.enums import TPosition
from ascemu.lang.memory import forms
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["mmad", "mmad_with_sparse", "set_hf32_mode", "set_hf32_trans_mode", "set_mm_layout_transform"]


def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    bias: LocalTensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """`mmad(c, a, b, params)` or `mmad(c, a, b, bias, params)`: the product of A and B, added to what `params` says."""
    block, site = here()
    p = params
    if p is None and isinstance(bias, MmadParams):
        p, bias = bias, None
    if not isinstance(p, MmadParams) or isinstance(bias, MmadParams):
        raise wrong_record("Mmad", p or bias, "MmadParams")
    p = forms.admit(block, site, forms.MMAD, p)
    start, tensors = _start(block, site, p, (dst, fm, filter), bias)
    precision = Precision.FULL
    if fm.dtype is dtypes.float32 and block.registers.hf32:
        precision = Precision.HF32_TIES_AWAY if block.registers.hf32_ties_away else Precision.HF32_TIES_TO_EVEN
    plan = isa.mmad(
        dst.dtype, fm.dtype, filter.dtype, p.m, p.n, p.k, start, p.k_direction_align, precision, saturates(block)
    )
    _issue(block, site, p, plan, tensors)


def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, mmad_params: MmadParams) -> None:
    """Mmad with a B that `load_data_with_sparse` loaded. `k` is that of A."""
    block, site = here()
    p = mmad_params
    if not isinstance(p, MmadParams):
        raise wrong_record("MmadWithSparse", p, "MmadParams")
    p = forms.admit(block, site, forms.MMAD_SPARSE, p)
    start, tensors = _start(block, site, p, (dst, fm, filter), None)
    plan = isa.sparse_mmad(dst.dtype, fm.dtype, filter.dtype, p.m, p.n, p.k, start)
    _issue(block, site, p, plan, tensors, block.registers.cube.indices[filter.address // 4 :])


def _start(
    block: Block, site: int, p: MmadParams, tensors: tuple[LocalTensor, ...], bias: LocalTensor | None
) -> tuple[Start, tuple[LocalTensor, ...]]:
    """What the product is added to, and the instruction's tensors."""
    dst = tensors[0]
    if bias is None:
        if p.cmatrix_init_val and not p.is_bias:
            return Start.ZERO, tensors
        if p.cmatrix_source:  # the instruction's bias address is then 0
            return Start.BIAS, (*tensors, LocalTensor(dst.dtype, TPosition.C2))
        return Start.RESULT, tensors
    require_bound("Mmad", bias)
    if bias.space not in (BT, L0C):
        raise Fault("bad-argument", f"Mmad's bias is in the bias table or L0C, not in {SPACE_NAMES[bias.space]}")
    if bias.dtype is not dst.dtype:
        raise Fault("bad-argument", f"Mmad's bias is {bias.dtype}; it must be {dst.dtype}, like the result")
    if p.cmatrix_init_val:
        message = "Mmad ignores its bias: with cmatrixInitVal true, which is the default, the result starts from zero"
        no_effect(block, site, message, "set cmatrixInitVal to false")
        return Start.ZERO, tensors
    if bias.space == BT:
        if tensors[1].dtype is dtypes.int4 and bias.address:
            message = "an Mmad of int4 takes its bias from the start of the bias table, not from the tensor"
            block.report("bad-argument", ERROR, (site,), Detail(message, "put the bias at address 0"))
            bias = LocalTensor(dst.dtype, TPosition.C2)
        return Start.BIAS, (*tensors, bias)
    if bias.address != dst.address:
        raise NotEmulated("Mmad with a bias in L0C that is not its destination")
    return Start.RESULT, tensors


def _issue(
    block: Block, site: int, p: MmadParams, plan: Instruction | None, tensors: tuple[LocalTensor, ...], *arguments: Any
) -> None:
    if p.unit_flag:
        block.unit_flags.issue(p.unit_flag, plan, site, tensors, *arguments)
    else:
        block.issue(plan, site, tensors, *arguments)


def set_hf32_mode(hf32_mode: bool) -> None:
    """Rounds Mmad's float32 inputs to 11 fraction bits, which doubles its speed."""
    here()[0].registers.hf32 = bool(hf32_mode)


def set_hf32_trans_mode(trans_mode: bool) -> None:
    """Whether rounding to HF32 sends ties away from zero, and not to even."""
    here()[0].registers.hf32_ties_away = bool(trans_mode)


def set_mm_layout_transform(mm_layout_mode: bool) -> None:
    """Whether Mmad works through its result along N first. That changes no value and no address."""
    here()[0].registers.mmad_row_major = bool(mm_layout_mode)
