"""Timing-only mode: which values still exist, and what happens to a kernel that depends on one that does not.

Arithmetic is skipped, and so are big tensors. Small copies and fills still run, so that tiling, index tables and flags
reach the scalar unit. A scalar read of anything else gives a `Skipped`, which may be computed with and passed to an
instruction, but is reported when it decides a branch or an address.
"""

import sys
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE, WARNING, Detail
from ascemu.emulator.hardware.architecture import GM, UB
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.allocations import SMALL_BYTES
from ascemu.emulator.memory.range_map import RangeMap
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding

KIND: Final = "skipped-value"
_REPAIR: Final = f"run with values, or have the host upload the number in a buffer of at most {SMALL_BYTES >> 20} MiB"
_RECORD_BYTES: Final = 4096  # the most that is copied to or from a part of a big allocation
_TRUE_EVERY: Final = 1024  # a test of a skipped value is now and then true, so that a loop ends whichever it waits for


class Skipper:
    """One block's knowledge of which bytes of UB hold no value. The device keeps that of GM."""

    def __init__(self, block: BlockState) -> None:
        self._block = block
        self._gm = block.machine.gm.skipped
        self._ub: RangeMap[bool] = RangeMap()
        self._tests = 0
        self.tainted: set[int] = set()  # the sites that gave a skipped value to an instruction

    def runs(self, binding: Binding, site: int, tensors: Sequence[Tensor], atomic: bool) -> bool:
        """Whether an instruction is to have its effect. Either way, what it writes is noted."""
        instruction = binding.instruction
        runs = site not in self.tainted and _is_cheap(instruction, tensors)
        for operand, tensor in zip(instruction.operands, tensors, strict=True) if runs else ():
            if (operand.reads or (atomic and operand.writes)) and self._of(operand.space).overlaps(
                tensor.address + operand.start, tensor.address + operand.end
            ):
                runs = False
        for operand, tensor in zip(instruction.operands, tensors, strict=True):
            if operand.writes and operand.space in (GM, UB):
                skipped, address = self._of(operand.space), tensor.address
                if operand.dense or not runs:
                    skipped.mark(address + operand.start, address + operand.end, not runs)
                elif skipped.overlaps(address + operand.start, address + operand.end):
                    for start, end in np.transpose(operand.runs.shifted(address)).tolist():
                        skipped.mark(start, end, False)
        return runs

    def _of(self, space: int) -> RangeMap[bool]:
        return self._gm if space == GM else self._ub

    def lacks(self, space: int, address: int, size: int) -> bool:
        return self._of(space).overlaps(address, address + size)

    def store(self, space: int, address: int, size: int, site: int) -> None:
        """Notes a scalar store, whose value has just been converted."""
        self._of(space).mark(address, address + size, site in self.tainted)

    def value(self, dtype: DataType, site: int) -> Any:
        """What a scalar read of a skipped value gives, in place of a NumPy scalar."""
        skipped = Skipped(self, dtype, site)
        if not self._block.site:
            return skipped
        self.report(skipped, "passes to C++ code, where it cannot be followed,", WARNING if dtype.is_int() else NOTE)
        return dtype.convert(1)

    def here(self) -> int:
        return self._block.site or sites.caller()

    def report(self, value: "Skipped", verb: str, severity: str) -> None:
        message = f"{self._describe(value, verb)}. If that decides what it issues, the times are not the real ones"
        self._block.report(KIND, severity, list(dict.fromkeys((self.here(), value.site))), Detail(message, _REPAIR))

    def test(self, value: "Skipped") -> bool:
        self.report(value, "branches on", WARNING)
        self._tests += 1
        return self._tests % _TRUE_EVERY == 0

    def refusal(self, value: "Skipped") -> Fault:
        return Fault(KIND, self._describe(value, "takes an index or a count from"), _REPAIR, (value.site,))

    def _describe(self, value: "Skipped", verb: str) -> str:
        return f"{self._block} {verb} a value that timing-only mode skipped, read at {sites.location(value.site)}"


def _is_cheap(instruction: Instruction, tensors: Sequence[Tensor]) -> bool:
    """Whether it is a fill of UB, or a copy between UB and GM that brings no big tensor into memory."""
    operands = instruction.operands
    if instruction.gm < 0:
        return len(operands) == 1 and operands[0].space == UB and not (operands[0].reads or instruction.leaves_garbage)
    allocation = tensors[instruction.gm].buffer
    small = allocation.end - allocation.start <= SMALL_BYTES or operands[instruction.gm].size_bytes <= _RECORD_BYTES
    return small and len(operands) == 2 and operands[1 - instruction.gm].space == UB


class Skipped:
    """A number that was not computed. Whatever is computed from it is skipped too."""

    __slots__ = ("_skipper", "dtype", "site")

    def __init__(self, skipper: Skipper, dtype: DataType, site: int) -> None:
        self._skipper = skipper
        self.dtype = dtype
        self.site = site

    def _same(self, *others: object) -> Any:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _same
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __pow__ = __rpow__ = __neg__ = __pos__ = __abs__ = _same
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = _same
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __round__ = __floor__ = __ceil__ = __trunc__ = _same
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _same
    item = ceildiv = logical_and = logical_or = _same

    def cast(self, dtype: DataType) -> "Skipped":
        return Skipped(self._skipper, dtype, self.site)

    def __bool__(self) -> bool:
        return self._skipper.test(self)

    def __index__(self) -> int:
        raise self._skipper.refusal(self)

    __hash__ = __index__

    def __int__(self) -> int:
        return self._stand_in(WARNING)

    def __float__(self) -> float:
        return float(self._stand_in(NOTE))

    def _stand_in(self, severity: str) -> int:
        """Becoming an instruction's operand is harmless. Any other conversion loses track of the value."""
        if sys._getframe(2).f_code is DataType.convert.__code__:
            self._skipper.tainted.add(self._skipper.here())
        else:
            self._skipper.report(self, "makes a plain number, which cannot be followed, of", severity)
        return 1

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return "<skipped>"
