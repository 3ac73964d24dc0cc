"""One vector call in progress: the mask register that it reads and leaves, and the way that it issues."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import UB, S, V
from ascemu.emulator.hardware.dtypes import Array, DataType, uint8
from ascemu.emulator.hardware.widths import CType
from ascemu.emulator.isa.vector.lanes import FULL_MASK, Lanes, Strides, check_range
from ascemu.emulator.isa.vector.overlap import Plan, placed
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.isa.vector.rounding import Saturation
from ascemu.emulator.isa.vector.scratch import RESERVED_ADDRESS, in_two, spoil
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import Leaves, ModeRule, Syncs, VectorConduct

#: A number of leading lanes, or a bit for each lane in 64-bit words, low word first.
Mask = int | tuple[int, ...]
#: The repeats of a mask form, which do not count in counter mode.
Repeats = Annotated[int, CType("uint8_t", "repeatTime")]

_WORD = (1 << 64) - 1
_FAR = 1 << 29


def mask_bits(name: str, mask: Mask) -> int:
    """What the 128-bit register holds for a mask."""
    if isinstance(mask, int):
        check_range(name, "mask", mask, _WORD)
        return (1 << min(mask, 128)) - 1
    if not mask or not all(-(1 << 63) <= word <= _WORD for word in mask) or any(mask[2:]):
        raise Fault("bad-argument", f"{name}'s bit mask is one or two 64-bit words, low word first, not {list(mask)}")
    return mask[0] & _WORD | (mask[1] & _WORD if len(mask) > 1 else 0) << 64


def converted(name: str, dtype: DataType, value: Any, shifts: bool) -> Any:
    """A call's scalar in a tensor's type. One that `shifts` is a number of bits."""
    try:
        result = dtype.convert(value)
    except (ValueError, OverflowError):
        raise Fault("bad-argument", f"{name}'s scalar, {value}, has no value in {dtype}") from None
    if shifts and dtype.is_int():
        check_range(name, "shift", int(value), dtype.bits)
    return result


def place(block: Block, site: int, plan: Plan, tensors: Sequence[Tensor]) -> Plan:
    """Reports any breach of a plan's overlap rule by these tensors, and returns the plan to run on them."""
    plan, problem = placed(plan, *distances(plan, tensors))
    if problem is not None and {tensor.space for tensor in tensors} == {UB}:  # else the engine has a better complaint
        block.report(problem.kind, problem.severity, (site,), problem.detail)
    return plan


def distances(plan: Plan, tensors: Sequence[Tensor]) -> list[int]:
    """How far each tensor lies after the first. Those that are clear of a sole destination all count as far away."""
    found, operands, is_sole = [0], plan.operands, plan.destinations == 1
    first, dst = tensors[0], operands[0]
    for index in range(1, len(operands)):
        tensor, operand = tensors[index], operands[index]
        distance = tensor.address - first.address
        is_clear = is_sole and (distance + operand.start >= dst.end or distance + operand.end <= dst.start)
        found.append(_FAR if is_clear else distance)
    return found


class _Reserved:
    """The lowest of UB's reserved bytes that one of a block's buffers covers."""

    def __init__(self) -> None:
        self.buffers_seen = 0
        self.lowest: int | None = None


class VectorCall:
    """The first argument of every form, through which it reads the registers, reports findings and issues plans.

    A form that uses `block` or `registers`, even through another method, cannot be replayed. See `_replay.py`.
    """

    def __init__(self, block: Block, site: int, name: str) -> None:
        self._block = block
        self.site = site
        self.name = name

    @property
    def block(self) -> Block:
        return self._block

    @property
    def registers(self) -> VectorRegisters:
        return self.block.registers.vector

    @property
    def for_instruction(self) -> VectorRegisters:
        """The same as `registers`, for a form that only passes them to an instruction and so can be replayed."""
        return self._block.registers.vector

    @property
    def saturation(self) -> Saturation:
        return self._block.registers.saturation

    @property
    def counter_mode(self) -> bool:
        return self._block.registers.counter_mode

    def held_mask(self) -> int:
        return self._block.registers.mask

    def set_mask(self, bits: int, answers: bool = False) -> None:
        """With `answers`, this call's line is blamed if the kernel ends with the mask still set."""
        registers = self._block.registers
        registers.mask, registers.mask_site = bits, self.site if answers else 0

    def set_mode(self, counter: bool) -> None:
        registers = self._block.registers
        registers.counter_mode, registers.counter_mode_site = counter, self.site if counter else 0

    def first(self, width: int, count: int, is_set_mask: bool = True) -> Lanes:
        """The lanes of a count form, which leaves normal mode and a full mask behind."""
        if not is_set_mask:
            return self.lanes(width, 0, 1, False)
        check_range(self.name, "count", count, 2**31 - 1)
        self.set_mask(FULL_MASK)
        self.set_mode(False)
        return Lanes.first(width, count)

    def mask(self, mask: Mask, is_set_mask: bool) -> int:
        """The mask register, after the call has set it if it is to."""
        if not is_set_mask:
            return self.held_mask()
        bits = mask_bits(self.name, mask)
        if isinstance(mask, int) and mask > 1 and self.counter_mode:
            self.warn(
                f"{self.name} is given the mask {mask} in counter mode. The card turns it into {mask} one bits and "
                f"reads those as the count; here it counts {mask}",
                f"pass the count as the bit mask [{mask}, 0], or call SetMaskNorm first",
            )
            bits = mask
        self.set_mask(bits)
        return bits

    def lanes(self, width: int, mask: Mask, repeats: int, is_set_mask: bool = True) -> Lanes:
        """The lanes of a mask form. In counter mode the mask is their number, and `repeats` does not count."""
        bits = self.mask(mask, is_set_mask)
        if self.counter_mode:
            return Lanes.first(width, bits & 0xFFFFFFFF)
        return Lanes.masked(width, repeats, bits)

    def strides(self, lanes: Lanes, dst: DataType, strides: tuple[Strides, ...]) -> tuple[Strides, ...]:
        """Checks strides, of which the first are the destination's."""
        reach = min(lanes.mask.bit_length(), lanes.tail if lanes.repeats == 1 else lanes.width)
        if not strides[0][0] and lanes.repeats and reach * dst.bits > 256:
            self.zero_block_stride()
        return strides

    def zero_block_stride(self) -> None:
        message = f"{self.name}'s destination has a block stride of 0, for which the card's result is undefined"
        self.error(message, "use 1 for consecutive blocks")

    def scalar(self, dtype: DataType, value: Any, shifts: bool = False) -> Any:
        return converted(self.name, dtype, value, shifts)

    def warn(self, message: str, repair: str = "") -> None:
        self.block.report("bad-argument", WARNING, (self.site,), Detail(message, repair))

    def always_sets(self, is_set_mask: bool) -> None:
        if not is_set_mask:
            self.warn(f"the count form of {self.name} always sets the mask", "use the mask form with is_set_mask=False")

    def error(self, message: str, repair: str = "") -> None:
        self.block.report("bad-argument", ERROR, (self.site,), Detail(message, repair))

    def issue(self, plan: Plan | None, tensors: Sequence[Tensor], *arguments: Any) -> None:
        if plan is not None:
            self._block.issue_with(place(self._block, self.site, plan, tensors), self.site, tensors, arguments)

    def perform(
        self,
        conduct: VectorConduct,
        plan: Plan | None,
        tensors: Sequence[Tensor],
        *arguments: Any,
        mask: int | None = None,
        any_mode: bool = False,
        spoils: Sequence[tuple[Tensor, int]] = (),
    ) -> None:
        """Issues a plan with the barriers, flags and masks that `conduct` gives.

        `spoils` lists tensors that the call uses as scratch before it stores its result, each with a number of bytes.
        """
        self.begin(conduct, any_mode)
        if plan is not None and conduct.within:
            place(self.block, self.site, plan, tensors)
            work, result = in_two(plan)
            waiting: dict[str, Array] = {}
            self.block.issue(work, self.site, tensors[1:], *arguments, waiting)
            self.sync(conduct.within)
            for tensor, size_bytes in spoils:
                self.spoil(tensor, size_bytes)
                self.sync(conduct.within)
            self.block.issue(result, self.site, tensors[:1], waiting)
        else:
            self.issue(plan, tensors, *arguments)
        self.end(conduct, mask)

    def begin(self, conduct: VectorConduct, any_mode: bool = False) -> None:
        """`any_mode` says that the call happens to be right in counter mode too."""
        if conduct.mode is ModeRule.NEEDS_NORMAL and self.counter_mode and not any_mode:
            self.error(
                f"this form of {self.name} is called in counter mode. It sets masks of its own, which the card would "
                "read as counts",
                "call SetMaskNorm first",
            )
        self.sync(conduct.before)

    def end(self, conduct: VectorConduct, mask: int | None = None) -> None:
        """`mask` is what the call's last instruction set, if any did."""
        self.sync(conduct.after)
        left = None if conduct.mask is Leaves.USUAL else FULL_MASK if conduct.mask is Leaves.FULL else mask
        if left is not None:
            self.set_mask(left)
        if conduct.mode is ModeRule.NORMAL:
            self.set_mode(False)

    def sync(self, steps: Syncs) -> None:
        """The call's own barriers and flags. Automatic sync leaves a barrier nothing to order."""
        block, site = self.block, self.site
        for source, target in steps if block.core.has_pipe[V] else ():
            if source != target:
                block.receive(block.send(source, target, self.name, site), source, target, self.name, site)
                if target == S:  # it waits in order to read a result, and store it
                    block.backlog.bookkeeping += block.chip.scalar_read_cycles + block.chip.scalar_write_cycles
            elif not block.auto_sync:
                block.barrier(source, site)

    def spoil(self, tensor: Tensor, size_bytes: int) -> None:
        self.block.issue(spoil(f"{self.name} (as its scratch)", size_bytes), self.site, (tensor,))

    def reserved(self, size_bytes: int) -> list[tuple[Tensor, int]]:
        """The reserved bytes of UB that the call helps itself to, if the kernel has a buffer there."""
        reserved, buffers = self.block.state(_Reserved), self.block.trace.buffers
        if reserved.buffers_seen != len(buffers):
            reserved.buffers_seen = len(buffers)
            starts = [start for space, start, end in buffers if space == UB and end > RESERVED_ADDRESS]
            reserved.lowest = min(starts, default=None)
        if reserved.lowest is None or reserved.lowest >= RESERVED_ADDRESS + size_bytes:
            return []
        return [(LocalTensor(uint8, TPosition.VECCALC, RESERVED_ADDRESS), size_bytes)]

    def wait(self) -> None:
        """Holds the scalar unit until the vector pipe is done, as the calls that fetch a result from it do."""
        if self.block.core.has_pipe[V]:
            self.block.sync_automatically(V, S, self.site)

    def memory(self, tensor: Tensor, size_bytes: int) -> Array:
        """A live view of a tensor's bytes, for the few instructions whose footprint or flow depends on values."""
        require_bound(self.name, tensor)
        ub = self.block.core.memories.get(UB)
        if size_bytes > self.block.chip.capacity(UB):
            raise Fault(
                "capacity", f"{self.name} reads {size_bytes} bytes through {tensor.describe()}, more than UB holds"
            )
        if ub is None or tensor.space != UB or not 0 <= tensor.address <= ub.size - size_bytes:
            return np.zeros(size_bytes, np.uint8)  # the instruction is about to be skipped or refused
        return ub.bytes[tensor.address : tensor.address + size_bytes]

    @property
    def has_values(self) -> bool:
        """Whether UB holds what an instruction issued now will find there."""
        return self.block.machine.values and self.block.core.has_pipe[V] and V not in self.block.held

    def skipped(self, dtype: DataType, stand_in: Any) -> Any:
        """What to return for a result that was not computed: a skipped value in timing-only mode, else `stand_in`."""
        skipper = self.block.skipper
        return stand_in if skipper is None else skipper.value(dtype, self.site).item()

    def require_values(self) -> None:
        if V in self.block.held:
            raise NotEmulated(
                f"{self.name} behind a WaitFlag whose SetFlag comes later",
                "what it touches depends on values that do not exist yet. Issue the SetFlag first",
            )

    def result(self, value: Any, source: str) -> Any:
        """A register's value, which only `source` sets."""
        if value is None:
            raise Fault("uninitialized", f"{self.name} reads a register that nothing has set", f"call {source} first")
        return value
