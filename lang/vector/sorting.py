"""Sorting, into records of eight bytes: a score and an index."""

from collections.abc import MutableSequence, Sequence
from operator import index as as_int
from typing import Annotated

import attrs

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import DataType, float32, int32, uint32
from ascemu.emulator.hardware.widths import U8, U16, CType
from ascemu.emulator.isa.copy import contiguous
from ascemu.emulator.isa.vector import sorting as isa
from ascemu.emulator.isa.vector.lanes import check_range
from ascemu.emulator.isa.vector.sorting import RECORD_BYTES
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import FULL_SORT
from ascemu.lang.vector._context import VectorCall
from ascemu.lang.vector._forms import overloaded

__all__ = [
    "MrgSort4Info", "MrgSortSrcList", "get_mrg_sort_result", "get_sort_len", "get_sort_offset", "mrg_sort", "sort",
    "sort32",
]  # fmt: skip


@attrs.define
class MrgSortSrcList:
    dtype: DataType
    src1: LocalTensor
    src2: LocalTensor
    src3: LocalTensor | None = None
    src4: LocalTensor | None = None


@attrs.define
class MrgSort4Info:
    """Lengths count records. `valid_bit` is 3, 7 or 15, for two, three or four queues."""

    element_lengths: Annotated[Sequence[int], CType("uint16_t", length=4)]
    if_exhausted_suspension: bool = False
    valid_bit: U16 = 15
    repeat_times: U8 = 1


def _sort32(call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: U8) -> None:
    if src1.dtype not in (uint32, int32):
        raise Fault("bad-argument", f"{call.name}'s indices are uint32, not {src1.dtype}")
    plan = isa.sort32(repeat_time, dst.dtype, src0.dtype)
    call.issue(plan, (dst, src0, src1), call.memory(src0, 32 * repeat_time * src0.dtype.sizeof()))


def _merge(
    call: VectorCall,
    dst: LocalTensor,
    sources: Sequence[LocalTensor],
    lengths: Sequence[int],
    repeats: int,
    stops: bool,
) -> tuple[int, ...]:
    """Returns the records taken from each queue. An empty queue takes no part."""
    live = [source for source, length in zip(sources, lengths, strict=True) if length]
    if not live or not repeats:
        return (0,) * len(sources)
    taken = sizes = tuple(filter(None, lengths))
    operands = isa.queues(repeats, sizes)
    records = [
        operand.view(call.memory(source, operand.end), 0) for operand, source in zip(operands, live, strict=True)
    ]
    if stops:
        call.require_values()
        taken = isa.taken_until_exhausted(records, dst.dtype)
    call.issue(isa.merge(repeats, dst.dtype, sizes, sum(taken)), (dst, *live), records)
    counts = iter(taken)
    return tuple(length and next(counts) for length in lengths)


def _mrg_sort(call: VectorCall, dst: LocalTensor, sort_list: MrgSortSrcList, params: MrgSort4Info) -> None:
    if params.valid_bit not in (3, 7, 15):
        raise Fault("bad-argument", f"MrgSort's validBit is 3, 7 or 15, not {params.valid_bit}")
    count, repeats = as_int(params.valid_bit).bit_length(), as_int(params.repeat_times)
    sources = list(filter(None, (sort_list.src1, sort_list.src2, sort_list.src3, sort_list.src4)[:count]))
    lengths = [as_int(length) for length in params.element_lengths][:count]
    if not len(sources) == len(lengths) == count:
        raise Fault("bad-argument", f"MrgSort's validBit asks for {count} queues, each with a tensor and a length")
    isa.MERGE.require(dst.dtype, sort_list.dtype, *[s.dtype for s, n in zip(sources, lengths, strict=True) if n])
    for length in lengths:
        check_range(call.name, "queue length", length, 4095)
    stops = bool(params.if_exhausted_suspension)
    in_a_row = all(s.address == sources[0].address + n * lengths[0] * RECORD_BYTES for n, s in enumerate(sources))
    if repeats > 1 and (stops or count < 4 or len(set(lengths)) > 1 or not in_a_row):
        raise Fault(
            "bad-argument",
            f"MrgSort is given {repeats} repeats, which needs four queues of one length, one after another, and "
            "no suspension",
            "call it once for each group of queues",
        )
    taken = _merge(call, dst, sources, lengths, repeats, stops)
    if stops and not call.has_values:
        taken = tuple(call.skipped(uint32, count) for count in taken)
    call.registers.merged = (*taken, 0, 0)[:4] if stops else None


def _mrg_sort_counting(
    call: VectorCall, dst: LocalTensor, sort_list: MrgSortSrcList, element_count_list: Sequence[int],
    sorted_num: Sequence[int], valid_bit: U16, repeat_time: U8, is_exhausted_suspension: bool = False,
) -> None:  # fmt: skip
    """With suspension, `sorted_num` receives the records taken from each queue."""
    _mrg_sort(call, dst, sort_list, MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time))
    if is_exhausted_suspension:
        if not isinstance(sorted_num, MutableSequence) or len(sorted_num) != 4:
            raise Fault("bad-argument", "MrgSort needs a list of four numbers to put its counts in")
        for queue, taken in enumerate(_result(call)):
            sorted_num[queue] = taken


def _result(call: VectorCall) -> tuple[int, ...]:
    return tuple(call.result(call.registers.merged, "MrgSort with suspension"))


def _sort(
    call: VectorCall, dst: LocalTensor, concat: LocalTensor, index: LocalTensor, tmp: LocalTensor, repeat_time: U8,
    is_full_sort: bool = False,
) -> None:  # fmt: skip
    """Sorts each 32 and, for a full sort, merges four runs at a time from a copy in tmp."""
    _sort32(call, dst, concat, index, repeat_time)
    if not (is_full_sort and repeat_time):
        return
    total, run, per_record = 32 * repeat_time, 32, RECORD_BYTES // dst.dtype.sizeof()
    source = tmp.reinterpret_cast(dst.dtype)
    while True:
        call.sync(FULL_SORT.within)
        call.block.issue(contiguous(UB, UB, total * RECORD_BYTES), call.site, (source, dst))
        if run >= total:
            break
        call.sync(FULL_SORT.within)
        groups, rest = divmod(total, 4 * run)
        tail = [min(run, rest - start) for start in range(0, rest, run)]
        for first, lengths, repeats in ((0, [run] * 4, groups), (total - rest, tail, 1)):
            queues = [source[(first + number * run) * per_record] for number in range(len(lengths))]
            _merge(call, dst[first * per_record], queues, lengths, repeats, False)
        run *= 4
    call.end(FULL_SORT)


def _elements(call: VectorCall, elem_count: int, dtype: DataType = float32) -> int:
    """The elements of `dtype` that this many records take."""
    isa.SORT32.require(dtype)
    return elem_count * RECORD_BYTES // dtype.sizeof()


def _offset(call: VectorCall, elem_offset: int, dtype: DataType = float32) -> int:
    return _elements(call, elem_offset, dtype)


sort32 = overloaded("sort32", "Sort32", _sort32)
mrg_sort = overloaded("mrg_sort", "MrgSort", _mrg_sort, _mrg_sort_counting)
get_mrg_sort_result = overloaded("get_mrg_sort_result", "GetMrgSortResult", _result)
sort = overloaded("sort", "Sort", _sort)
get_sort_len = overloaded("get_sort_len", "GetSortLen", _elements)
get_sort_offset = overloaded("get_sort_offset", "GetSortOffset", _offset)
