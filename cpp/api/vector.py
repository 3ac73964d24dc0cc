"""The vector calls whose C++ form cannot go straight to `lang`."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from ascemu import lang
from ascemu.cpp.bridge.tensors import local_at
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.lang import MASK_PLACEHOLDER, DataType, LocalTensor, SaturationMode

_ARITHMETIC: Final = {
    "+": lang.add, "-": lang.sub, "*": lang.mul, "/": lang.div, "&": lang.bitwise_and, "|": lang.bitwise_or,
}  # fmt: skip
_COMPARISONS: Final = dict(zip(("<", ">", "==", "<=", ">=", "!="), lang.CMPMODE, strict=True))
_REDUCTIONS: Final[dict[str, dict[str, Callable[..., None]]]] = {
    "ReducePairElem": {"SUM": lang.pair_reduce_sum},
    "ReduceDataBlock": {"SUM": lang.block_reduce_sum, "MAX": lang.block_reduce_max, "MIN": lang.block_reduce_min},
    "ReduceRepeat": {"SUM": lang.whole_reduce_sum, "MAX": lang.whole_reduce_max, "MIN": lang.whole_reduce_min},
}


def _saturation_mode(name: str) -> SaturationMode:
    if name not in SaturationMode.__members__:
        raise Fault("bad-argument", f"this chip has saturation flags for FLOAT, INT and CAST, not {name}")
    return SaturationMode[name]


def set_saturation_flag(mode: str, on: bool) -> None:
    lang.set_saturation_flag(_saturation_mode(mode), on)


def get_saturation_flag(mode: str) -> bool:
    return bool(lang.get_saturation_flag(_saturation_mode(mode)))


def _control_bit(start_bit: int, end_bit: int) -> SaturationMode:
    if not start_bit == end_bit == 48:
        raise Fault("bad-argument", f"of CTRL this chip offers bit 48, not bits {start_bit} to {end_bit}")
    return SaturationMode.FLOAT


def set_control(start_bit: int, end_bit: int, value: int) -> None:
    lang.set_saturation_flag(_control_bit(start_bit, end_bit), not value)


def get_control(start_bit: int, end_bit: int) -> int:
    return int(not lang.get_saturation_flag(_control_bit(start_bit, end_bit)))


def apply_operator(symbol: str, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor) -> None:
    """`dst = src0 + src1` and its kin, which work on whole tensors."""
    if symbol in _COMPARISONS:
        lang.compare(dst, src0, src1, _COMPARISONS[symbol], src0.get_size())
        return
    if symbol in "&|" and dst.dtype in (lang.int32, lang.uint32):
        dst, src0, src1 = (tensor.reinterpret_cast(lang.uint16) for tensor in (dst, src0, src1))
    _ARITHMETIC[symbol](dst, src0, src1, dst.get_size())


def reduce(
    name: str, kind: str, is_set_mask: bool, dst: LocalTensor, src: LocalTensor, mask: Any, repeats: int, *rest: Any
) -> None:
    """`rest` is three strides and, for ReduceRepeat, an order, which says nothing of a sum."""
    functions = _REDUCTIONS[name]
    if kind not in functions:
        raise Fault("bad-argument", f"{name} takes {', '.join(functions)}, not {kind}")
    amount = (mask, repeats) if name == "ReduceRepeat" else (repeats, mask)
    functions[kind](dst, src, *amount, *(rest[:3] if kind == "SUM" else rest), is_set_mask)


def reduce_at(name: str, dtype: DataType, dst: int, src: int, repeats: int, *strides: int, program: Program) -> None:
    """A reduction by pairs or blocks, on pointers and under the mask that is set."""
    function = _REDUCTIONS["ReducePairElem" if name.startswith("Pair") else "ReduceDataBlock"][name[-3:].upper()]
    function(local_at(program, dst, dtype), local_at(program, src, dtype), repeats, MASK_PLACEHOLDER, *strides, False)


def duplicate_at(dtype: DataType, dst: int, scalar: float, repeats: int, *strides: int, program: Program) -> None:
    lang.duplicate(local_at(program, dst, dtype), scalar, MASK_PLACEHOLDER, repeats, *strides, False)


def trans_data_at(
    dtype: DataType, dst: Sequence[int], src: Sequence[int], params: lang.TransDataTo5HDParams, program: Program
) -> None:
    lang.trans_data_to_5hd(*[[local_at(program, pointer, dtype) for pointer in side] for side in (dst, src)], params)


def queues(**sources: LocalTensor) -> lang.MrgSortSrcList:
    return lang.MrgSortSrcList(sources["src1"].dtype, **sources)


def merge(
    dst: LocalTensor, sources: lang.MrgSortSrcList, lengths: Sequence[int], valid_bit: int, repeats: int, stops: bool
) -> None:
    lang.mrg_sort(dst, sources, lengths, [0] * 4, valid_bit, repeats, stops)


def concat(src: LocalTensor, tmp: LocalTensor, repeats: int) -> LocalTensor:
    dst = LocalTensor()
    lang.adv.concat(dst, src, tmp, repeats)
    return dst
