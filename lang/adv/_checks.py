"""The rules that library functions share: types, counts, overlap and scratch."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, Final

from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import DataType, float16, float32, uint8
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.pools import pop_stack_buffer
from ascemu.lang.memory.tensor import LocalTensor

FLOATS: Final = (float16, float32)

#: A tensor, and how many of its bytes a call touches.
Extent = tuple[LocalTensor, int]


def require(holds: object, message: str, repair: str = "") -> None:
    if not holds:
        raise Fault("bad-argument", message, repair)


def common_type(name: str, allowed: Sequence[DataType], *tensors: Any) -> DataType:
    """The type that all these UB tensors have, which must be an allowed one."""
    for tensor in tensors:
        if not isinstance(tensor, LocalTensor):
            raise Fault("bad-argument", f"{name} needs a LocalTensor, not {type(tensor).__name__}")
        require_bound(name, tensor)
        if tensor.space != UB:
            raise Fault("bad-argument", f"{name} works in UB, and {tensor.describe()} is not there")
        if tensor.dtype not in allowed:
            choices = " or ".join(map(str, allowed))
            raise Fault("bad-argument", f"{name} takes {choices} for {tensor.describe()}, not {tensor.dtype}")
        if tensor.dtype is not tensors[0].dtype:
            message = f"{name} needs {tensor.describe()} to be {tensors[0].dtype} too, not {tensor.dtype}"
            raise Fault("bad-argument", message, "cast it first")
    dtype: DataType = tensors[0].dtype
    return dtype


def number(name: str, what: str, value: Any, minimum: int = 1, maximum: int = 2**31 - 1) -> int:
    """A whole number in a range, as a plain int."""
    if not hasattr(value, "__index__") or not minimum <= value <= maximum:
        limits = f"at least {minimum}" if maximum == 2**31 - 1 else f"from {minimum} to {maximum}"
        raise Fault("bad-argument", f"{name} needs {what} to be a whole number, {limits}, not {value!r}")
    return int(value)


def count_of(name: str, count: int | None, src: LocalTensor) -> int:
    """A call's element count, which by default is all of its source."""
    return src.get_size() if count is None else number(name, "its count", count, 0)


def row_length(name: str, what: str, value: Any, dtype: DataType) -> int:
    """The length of a row that must fill whole 32-byte blocks."""
    length = number(name, what, value)
    if length * dtype.bits % 256:
        message = f"{name} needs rows of whole 32-byte blocks, but {what} is {length} {dtype}"
        raise Fault("bad-argument", message, f"pad each row to a multiple of {256 // dtype.bits} elements")
    return length


def require_basic_block(name: str, rows: int, columns: int) -> None:
    if rows % 8 or columns % 64 or columns >= 2048:
        message = f"{name} is promised a basic block, but {rows} x {columns} is not one"
        raise Fault("bad-argument", message, "that takes a multiple of 8 rows, each a multiple of 64 below 2048")


def overlap(a: Extent, b: Extent) -> bool:
    return a[0].address < b[0].address + b[1] and b[0].address < a[0].address + a[1]


def keep_apart(name: str, *targets: Extent) -> None:
    """Reports destinations that overlap each other."""
    for first, second in combinations(targets, 2):
        if overlap(first, second):
            report_overlap(name, first, second, "its destinations must lie apart")


def report_overlap(name: str, a: Extent, b: Extent, rule: str, severity: str = ERROR) -> None:
    def detail() -> Detail:
        first, second = (f"{t.describe()} at bytes [{t.address}, {t.address + size})" for t, size in (a, b))
        return Detail(f"{name} writes {first} of UB, which overlaps {second}: {rule}", "give it a buffer of its own")

    block, site = here()
    block.report("overlap", severity, (site,), detail, tag=rule)


def scratch_for(
    name: str, given: LocalTensor | None, sizes: tuple[int, int], operands: Iterable[Extent], short_passes: bool
) -> tuple[LocalTensor, int]:
    """A call's scratch and how many bytes of it the call uses, given the most and least that it can use.

    Without one from the caller it is the UB that the TPipe has not given out. The calculators' minimum is for passes
    of 64 lanes, so a function that can make `short_passes` of 32 gets by with half of it.
    """
    most, least = sizes
    if given is None:
        scratch = pop_stack_buffer(uint8)
    else:
        common_type(name, (getattr(given, "dtype", uint8),), given)
        scratch = given
    size_bytes = scratch.get_length()
    if size_bytes < least:
        source = f"UB has only {size_bytes} left over" if given is None else f"{given.describe()} has {size_bytes}"
        message = f"{name} needs at least {least} bytes of scratch here, and {source}"
        repair = "size it with the function's calculator, such as GetXxxMaxMinTmpSize or asc.adv.xxx.tmp_size"
        if not short_passes or 2 * size_bytes < least:
            raise Fault("capacity", message, repair)
        block, site = here()
        block.report("capacity", WARNING, (site,), Detail(f"{message}. On this chip it makes do with half", repair))
    used = min(size_bytes, max(most, least))
    for operand in operands:
        if overlap((scratch, used), operand):
            report_overlap(name, (scratch, used), operand, "scratch must not overlap an operand")
    return scratch, used
