"""A block's transfers to and from GM: their effect, and their record for the checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascemu.emulator import primitives
from ascemu.emulator.checks.stored_garbage import StoredGarbage
from ascemu.emulator.checks.unwritten import GARBAGE_MARKS
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, FIX, MTE2, MTE3, POISON, S
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.cells import Cell
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding
from ascemu.emulator.state.gm_log import ATOMIC, LOAD, STORE, variant_of
from ascemu.emulator.state.registers import Atomic
from ascemu.emulator.sync.store_history import BUDGET_BYTES, SMALL_BYTES, Store
from ascemu.emulator.units.monitors import Monitors


class GlobalPort:
    """`garbage` is the launch's record of the garbage that its blocks have stored.

    Once the block's traffic is `armed`, the prober is told of every load. Until then it is spared those that cannot be
    part of a poll.
    """

    def __init__(self, block: BlockState, monitors: Monitors, garbage: dict[Allocation, StoredGarbage]) -> None:
        self._block = block
        self._traffic = block.traffic
        self._log = block.run.log
        self._origins = monitors.origins
        self._prober = monitors.prober
        self._guard = monitors.guard
        self._skipper = monitors.skipper
        self._garbage = garbage
        self._arena = block.machine.arena.bytes
        self._map = block.machine.arena.map
        self._copy = self._map.move
        self._values = block.machine.values
        self._checks = block.machine.checks
        self._loaded = self._told = 0  # the seq of the latest load, and of the latest that the prober was told of
        self._histories = monitors.signals.histories
        self._shared = block.run.block_count > 1

    def transfer(
        self,
        binding: Binding,
        seq: int,
        site: int,
        tensors: Sequence[Tensor],
        arguments: Sequence[Any],
        atomic: Atomic | None,
        clean: bool,
        previous: int,
    ) -> None:
        """Runs an instruction with a GM operand.

        `clean` says that its local operands are known to be written. `previous` is the seq of its pipe's last work.
        """
        block, traffic, log, instruction = self._block, self._traffic, self._log, binding.instruction
        slot, pipe = instruction.gm, instruction.pipe
        operand, tensor = instruction.operands[slot], tensors[slot]
        address = tensor.address
        allocation: Allocation = tensor.buffer  # type: ignore[assignment]
        inside = None  # or which bytes are, if some are not
        if tensor.room < operand.end or tensor.buffer.state:
            inside = self._inside(operand, address, allocation)
            if not inside.any():
                self._guard.strayed()
        before = hidden = None
        earlier, traffic.latest = traffic.latest, (site, address, operand)
        traffic.touched = address
        number = allocation.number
        clock = block.clocks[pipe]
        if operand.writes:
            traffic.progress = seq
        elif self._shared:
            if traffic.armed or number in self._histories or block.clocks[S][pipe] >= self._loaded:
                if self._told < self._loaded and earlier == traffic.latest:  # it was a loop's first round after all
                    self._prober.read(number, operand, address, self._loaded, site)
                hidden = self._probe(binding, seq, site, number, address)
                self._told = seq
            self._loaded = seq
        traffic.recent[number, pipe] = seq

        if self._checks:
            written = allocation.written
            if self._garbage and allocation in self._garbage:
                clean = False
            if operand.writes:
                if not clean or (atomic and not written.complete):
                    self._follow_store(binding, site, tensors, arguments, atomic, inside)
                if not written.complete:
                    if inside is None:
                        written.store(operand, address - allocation.start)
                    elif not allocation.state:
                        written.add(operand.runs.shifted(address - allocation.start))
                if log.stored_before(allocation, operand, address) and self._values and not atomic:
                    before = self._gather(operand, address, inside)
            elif not (clean and written.complete and inside is None):
                loaded = self.unwritten(operand, address, allocation, inside, instruction.name, site)
                if inside is None and allocation in self._garbage:
                    loaded = self._with_stored_garbage(loaded, operand, address, allocation, site)
                self._origins.follow(binding, site, tensors, arguments, loaded)
            kind = ATOMIC if atomic else STORE if operand.writes else LOAD
            log.allocations[number] = allocation
            primitives.append_entry(
                log.packed, address, number, binding.code, site, block.index, seq,
                clock[MTE2], clock[MTE3], clock[FIX], pipe, kind, variant_of(atomic) if atomic else 0,
            )  # fmt: skip
        if not (self._values or self._skipper.runs(binding, site, tensors, bool(atomic))):  # type: ignore[union-attr]
            return

        replaced = self.replaced(number, operand, address) if operand.writes and inside is None else None
        if hidden:
            with self._histories[number].without(hidden, operand, address, self._arena):
                self._move(binding, address, arguments, inside, None)
        else:
            update = self._move(binding, address, arguments, inside, atomic)
            if replaced is not None:
                alone = instruction.ordered or clock[pipe] >= previous
                self._histories[number].added.append(
                    (block, pipe, seq, clock, alone, operand, address, replaced, update)
                )
        if before is not None:
            self._note_change(operand, address, before != self._gather(operand, address, inside))

    def _move(
        self,
        binding: Binding,
        address: int,
        arguments: Sequence[Any],
        inside: Array | None,
        atomic: Atomic | None,
    ) -> tuple[Atomic, Array] | None:
        """Gives a transfer its effect. An atomic one returns its mode, and the bytes that it combined with GM's."""
        instruction, views = binding.instruction, binding.views
        slot = instruction.gm
        operand = instruction.operands[slot]
        if inside is None and not atomic and instruction.verbatim:
            cell: Cell = binding.cells[1 - slot]  # type: ignore[assignment]
            local = cell.memory.base + cell.start
            self._copy(local if slot else address, address if slot else local, operand.size_bytes)
            return None
        if inside is None and not atomic:
            views[slot] = operand.view(self._arena, address)
            instruction.effect(*views, *arguments)
            return None
        old = self._gather(operand, address, inside)
        new = old.copy()
        views[slot] = new.view(operand.dtype)[..., 0]
        instruction.effect(*views, *arguments)
        if operand.writes:
            self._scatter(operand, address, inside, atomic.apply(old, new) if atomic else new)
        return (atomic, new) if atomic else None

    def replaced(self, number: int, operand: Operand, address: int) -> bytes | None:
        """The bytes that a store is about to replace, if they are to be kept for a block that may poll for it."""
        if not self._shared:
            return None
        if operand.end - operand.start > SMALL_BYTES:
            history = self._histories[number]
            if history.budget <= 0:
                return None
            history.spend(operand)
        if operand.plain_bytes:
            return self._map[address + operand.offset : address + operand.offset + operand.shape[0]]
        return operand.byte_view(self._arena, address).tobytes()

    def _probe(self, binding: Binding, seq: int, site: int, number: int, address: int) -> list[Store]:
        """Tells the prober of a load. Returns the stores that it is not to see."""
        block, instruction = self._block, binding.instruction
        prober, operand = self._prober, instruction.operands[instruction.gm]
        waited = block.clocks[S][instruction.pipe]
        if prober.spins_on(address, waited) and not block.held:
            self._histories[number].budget = BUDGET_BYTES
            block.catch_up()
        anew = prober.last_read(site, number, address) <= waited
        seen, hidden = prober.read(number, operand, address, seq, site, anew=anew)
        if seen or hidden:
            prober.land(binding.local[0][0], seq, site, operand, address, seen)
        return hidden

    def _inside(self, operand: Operand, address: int, allocation: Allocation) -> Array:
        where = _addresses(operand, address)
        return (allocation.start <= where) & (where < allocation.end) & allocation.is_there

    def _gather(self, operand: Operand, address: int, inside: Array | None) -> Array:
        """A packed copy of an operand's bytes, with poison for those outside its allocation."""
        if inside is None:
            return operand.byte_view(self._arena, address).copy()
        data = np.full(inside.shape, POISON, np.uint8)
        data[inside] = self._arena[_addresses(operand, address)[inside]]
        return data

    def _scatter(self, operand: Operand, address: int, inside: Array | None, data: Array) -> None:
        lanes = np.True_ if operand.mask is None else operand.mask[..., None]
        if inside is None:
            np.copyto(operand.byte_view(self._arena, address), data, where=lanes)
        else:
            self._arena[_addresses(operand, address)[inside & lanes]] = data[inside & lanes]

    def _note_change(self, operand: Operand, address: int, differs: Array) -> None:
        """Records the range that the latest store changed, which tells whether cores stored identical bytes."""
        flat = differs.reshape(-1)
        ends = [int(flat.argmax()), flat.size - 1 - int(flat[::-1].argmax())]
        changed = (0, 0)
        if flat[ends[0]]:
            strides = (*operand.strides, 1)
            if list(strides[:-1]) != sorted(strides[:-1], reverse=True):
                return
            first, last = (np.dot(strides, np.unravel_index(ends, differs.shape)) + address + operand.offset).tolist()
            changed = (first, last + 1)
        self._log.changed[len(self._log) - 1] = changed

    def unwritten(
        self, operand: Operand, address: int, allocation: Allocation, inside: Array | None, name: str, site: int
    ) -> Array | None:
        """The marks of a GM source's lanes, or None if all are written."""
        offset, gm = address - allocation.start, self._block.machine.gm
        if allocation.state or (inside is None and allocation.written.complete):
            return None
        if inside is None:
            if not self._values and allocation.written.covers(operand, offset):  # spares the map's memory
                return None
            missing = operand.byte_view(allocation.written.byte_map(), offset) == 0
        else:
            missing = ~inside
            if not allocation.written.complete:
                missing[inside] = allocation.written.byte_map()[_addresses(operand, offset)[inside]] == 0
        if self._values and missing.any():  # the host may have written them unseen, through a pointer
            fresh = gm.fresh_byte if inside is None else np.where(inside, gm.fresh_byte, POISON)
            missing &= ~(missing & (self._gather(operand, address, inside) != fresh)).any(axis=-1, keepdims=True)
        lanes: Array = missing.any(axis=-1) if operand.mask is None else missing.any(axis=-1) & operand.mask
        if not lanes.any():
            return None

        def describe() -> str:
            offsets = operand.offsets()[lanes] + offset
            reason = "which nothing had written" if inside is None else "outside its bounds or unwritten"
            if copy_site := allocation.written.copy_site:
                reason += f" (the copy at {sites.location(copy_site)} had a source that was not all written)"
            return (
                f"{self._block.run.name_of(allocation)}, within bytes [{offsets.min()}, "
                f"{offsets.max() + operand.dtype.itemsize}), {reason} when {name} read them at {sites.location(site)}"
            )

        is_zero = gm.is_zeroed and (inside is None or bool(inside[lanes].all()))
        return lanes * np.uint8(self._origins.mark(site, (allocation.number, is_zero), describe, is_zero=is_zero))

    def _with_stored_garbage(
        self, marks: Array | None, operand: Operand, address: int, allocation: Allocation, site: int
    ) -> Array | None:
        stored = self._garbage[allocation]
        lanes = stored.load(operand, address)
        if not lanes.any():
            return marks

        def describe() -> str:
            return (
                f"{self._block.run.name_of(allocation)}, where this launch had stored garbage, first at "
                f"{sites.location(stored.site)}"
            )

        more: Array = lanes * np.uint8(self._origins.mark(site, (allocation.number, "stored"), describe))
        return more if marks is None else np.maximum(marks, more)

    def _follow_store(
        self,
        binding: Binding,
        site: int,
        tensors: Sequence[Tensor],
        arguments: Sequence[Any],
        atomic: Atomic | None,
        inside: Array | None,
    ) -> None:
        block, instruction = self._block, binding.instruction
        operand, tensor = instruction.operands[instruction.gm], tensors[instruction.gm]
        allocation: Allocation = tensor.buffer  # type: ignore[assignment]
        marks = self._origins.follow(binding, site, tensors, arguments, None)
        if marks is None and atomic and inside is None:
            marks = self.unwritten(operand, tensor.address, allocation, None, f"the atomic {instruction.name}", site)
        if marks is None:
            if inside is None and allocation in self._garbage:
                self._garbage[allocation].store(operand, tensor.address, None, bool(atomic))
            return
        if inside is not None:
            marks = marks * inside.any(axis=-1)
        if operand.mask is not None:
            marks = marks * operand.mask
        lanes, address = marks, tensor.address

        def arrival() -> str:
            offsets = operand.offsets()[lanes > 0] + address - allocation.start
            size = operand.dtype.itemsize
            return (
                f"{instruction.name} in {block} stores {offsets.size * size} bytes of garbage in "
                f"{block.run.name_of(allocation)}, within bytes [{offsets.min()}, {offsets.max() + size})"
            )

        mark, garbage = int(lanes.max()), lanes >= GARBAGE_MARKS.start
        # DataCopy cannot move less than a block, so a result of a few bytes takes the rest of one along.
        filler = instruction.whole_blocks and operand.size_bytes == BLOCK_BYTES and not lanes.flat[0]
        may_be_padding = inside is None and mark in GARBAGE_MARKS and not filler and not garbage.all()
        seq = block.last[instruction.pipe]
        if may_be_padding:
            if allocation not in self._garbage:
                self._garbage[allocation] = StoredGarbage(allocation, site)
            self._garbage[allocation].defer(self._origins, mark, site, arrival, seq)
        elif mark:
            self._origins.report(mark, site, arrival, WARNING if filler else ERROR, seq)
        if inside is None and allocation in self._garbage:
            self._garbage[allocation].store(operand, address, garbage, bool(atomic))


def _addresses(operand: Operand, address: int) -> Array:
    """The address of every byte of every lane."""
    return operand.offsets()[..., None] + np.arange(address, address + operand.dtype.itemsize)
