"""The forms of DataCopy that change a layout or fill one of the cube's tables."""

from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import skipped
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import BT, FB, GM, L0C, L1, SPACE_NAMES, UB, CoreKind
from ascemu.emulator.isa.cube import layout, load
from ascemu.lang.cube import strips
from ascemu.lang.cube._state import no_effect, same_type, wrong_record
from ascemu.lang.cube.records import DataCopyEnhancedParams, Nd2NzParams, Nz2NdParamsFull
from ascemu.lang.memory import forms
from ascemu.lang.memory.copy import FORMS, PAD_FORMS, DataCopyParams, data_copy, rows_of
from ascemu.lang.memory.tensor import BaseTensor

__all__: list[str] = []


def _no_path(record: object, dst: BaseTensor, src: BaseTensor) -> Fault:
    route = f"from {SPACE_NAMES[src.space]} to {SPACE_NAMES[dst.space]}"
    return Fault("bad-argument", f"DataCopy with {type(record).__name__} has no path {route}")


def _from_ub_to_l1(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Any, rows: Any = None) -> None:
    """This chip has no such path, so the bytes go through a Matmul's workspace, by DataCopyPad if `rows` are given."""
    from ascemu.lang.adv.matmul.service import copy_to_tscm

    same_type("DataCopy", dst, src)
    if block.core.kind is CoreKind.VECTOR:
        copy_to_tscm(block, site, dst, src, p, rows)
    else:
        skipped(block, "DataCopy", site)


def _padded_from_ub_to_l1(block: Block, site: int, dst: BaseTensor, src: BaseTensor, rows: Any, p: Any) -> None:
    if not isinstance(p, Nd2NzParams):
        raise wrong_record("DataCopyPad from UB to L1", p, "Nd2NzParams")
    _from_ub_to_l1(block, site, dst, src, p, rows)


def _nd_to_nz(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Nd2NzParams) -> None:
    same_type("DataCopy", dst, src)
    p, path = forms.admit(block, site, forms.ND_TO_NZ, p), (src.space, dst.space)
    if path == (UB, L1):
        _from_ub_to_l1(block, site, dst, src, p)
    elif path == (GM, UB):
        strips.to_nz(block, site, dst, src, p)
    elif path == (GM, L1):
        plan = layout.nd_to_nz(
            src.dtype, p.nd_num, p.n_value, p.d_value, p.src_nd_matrix_stride, p.src_d_value, p.dst_nz_c0_stride,
            p.dst_nz_n_stride, p.dst_nz_matrix_stride,
        )  # fmt: skip
        block.issue(plan, site, (dst, src))
    else:
        raise _no_path(p, dst, src)


def _nz_to_nd(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Nz2NdParamsFull) -> None:
    same_type("DataCopy", dst, src)
    if (src.space, dst.space) != (UB, GM):
        raise _no_path(p, dst, src)
    strips.to_nd(block, site, dst, src, forms.admit(block, site, forms.NZ_TO_ND, p))


def _to_table(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: int | DataCopyParams) -> None:
    build, unit = (load.copy_bias, 64) if dst.space == BT else (load.copy_scales, 128)
    if not isinstance(p, DataCopyParams):
        count, size_bytes = int(p), int(p) * src.dtype.bits >> 3
        if size_bytes % unit:
            message = (
                f"DataCopy of {count} {src.dtype} to {SPACE_NAMES[dst.space]} is {size_bytes} bytes, "
                f"not a multiple of {unit}, so it moves {size_bytes // unit * unit}"
            )
            block.report("truncated-copy", WARNING, (site,), Detail(message, f"round it up to {unit} bytes"))
        p = DataCopyParams(1, size_bytes // unit)
    block.issue(build(dst.dtype, src.dtype, *rows_of(block, site, forms.ROWS, p)), site, (dst, src))


def _enhanced(
    block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: DataCopyParams, enhanced: DataCopyEnhancedParams
) -> None:
    if (src.space, dst.space) == (L1, L0C):
        raise NotEmulated("DataCopy from L1 to L0C", "give Mmad a bias")
    if enhanced != DataCopyEnhancedParams():
        no_effect(block, site, "this chip's DataCopy ignores DataCopyEnhancedParams", "leave them out")
    data_copy(dst, src, p)


FORMS[DataCopyParams, DataCopyEnhancedParams] = _enhanced
FORMS[Nd2NzParams,] = _nd_to_nz
FORMS[Nz2NdParamsFull,] = _nz_to_nd
FORMS[L1, BT] = FORMS[L1, FB] = _to_table
FORMS[UB, L1] = _from_ub_to_l1
PAD_FORMS[UB, L1] = _padded_from_ub_to_l1
