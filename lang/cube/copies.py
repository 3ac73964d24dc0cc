"""The forms of DataCopy that change a layout or fill one of the cube's tables."""

from collections.abc import Callable
from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import skipped
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, BT, GM, L0C, L1, SPACE_NAMES, UB, CoreKind
from ascemu.emulator.isa.cube import layout, load
from ascemu.lang.cube import strips
from ascemu.lang.cube._state import no_effect, same_type, wrong_record
from ascemu.lang.cube.records import DataCopyEnhancedParams, Nd2NzParams, Nz2NdParamsFull
from ascemu.lang.memory import forms
from ascemu.lang.memory.copy import FORMS, DataCopyParams, data_copy, rows_of
from ascemu.lang.memory.tensor import BaseTensor

__all__: list[str] = []


def _no_path(record: object, dst: BaseTensor, src: BaseTensor) -> Fault:
    route = f"from {SPACE_NAMES[src.space]} to {SPACE_NAMES[dst.space]}"
    return Fault("bad-argument", f"DataCopy with {type(record).__name__} has no path {route}")


class RouteToL1:
    """A vector core has no path from UB to L1. A Matmul object brings a detour through GM when it is registered.

    It is called as `copy(dst, src, count, params, rows)`, where `count` is how many elements of `src` are read.
    """

    copy: Callable[[BaseTensor, BaseTensor, int, Any, Any], None] | None = None


def _elements_read(src: BaseTensor, p: Any) -> int:
    if isinstance(p, Nd2NzParams):
        return (p.nd_num - 1) * p.src_nd_matrix_stride + (p.n_value - 1) * p.src_d_value + p.d_value
    if isinstance(p, DataCopyParams):
        blocks = p.block_count * (p.block_len + p.src_stride) - p.src_stride
        return blocks * BLOCK_BYTES * 8 // src.dtype.bits
    return int(p)


def from_ub_to_l1(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Any, rows: Any = None) -> None:
    """DataCopy or, if `rows` are given, DataCopyPad."""
    same_type("DataCopy", dst, src)
    if block.core.kind is not CoreKind.VECTOR:
        skipped(block, "DataCopy", site)
    elif (copy := block.state(RouteToL1).copy) is None:
        raise NotEmulated("a copy from UB to L1 before a Matmul is registered", "it needs the system workspace")
    elif (count := _elements_read(src, p)) > 0:
        copy(dst, src, count, p, rows)


def padded_from_ub_to_l1(block: Block, site: int, dst: BaseTensor, src: BaseTensor, rows: Any, p: Any) -> None:
    if not isinstance(p, Nd2NzParams):
        raise wrong_record("DataCopyPad from UB to L1", p, "Nd2NzParams")
    from_ub_to_l1(block, site, dst, src, p, rows)


def _nd_to_nz(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Nd2NzParams) -> None:
    same_type("DataCopy", dst, src)
    p, path = forms.admit(block, site, forms.ND_TO_NZ, p), (src.space, dst.space)
    if path == (UB, L1):
        from_ub_to_l1(block, site, dst, src, p)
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


def to_table(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: int | DataCopyParams) -> None:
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


# The forms that are chosen by their memories, and need none of the cube's records, are entered by `lang/_cube.py`.
FORMS[DataCopyParams, DataCopyEnhancedParams] = _enhanced
FORMS[Nd2NzParams,] = _nd_to_nz
FORMS[Nz2NdParamsFull,] = _nz_to_nd
