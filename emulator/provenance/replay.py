"""Gives a launch's events their effects again, in memory of their own. No kernel runs, and the device is untouched."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascemu.emulator.hardware.architecture import GM, POISON
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.arena import Arena
from ascemu.emulator.provenance.history import Occurrence
from ascemu.emulator.state.launch import LaunchState


def is_as_found(run: LaunchState, allocation: Allocation) -> bool:
    """Whether GM still holds what the launch found there."""
    return allocation.is_there and allocation.changed_cycle <= run.diary.started


def is_as_left(run: LaunchState, allocation: Allocation) -> bool:
    return run.machine.values and allocation.is_there and allocation.changed_cycle <= run.diary.ended


def are_known(run: LaunchState, allocation: Allocation, addresses: Array) -> bool:
    """Whether a replay starts with the right values in these bytes."""
    known = np.full(len(addresses), is_as_found(run, allocation))
    for kept in run.diary.inputs:
        known |= (kept.start <= addresses) & (addresses < kept.start + len(kept.data))
    return run.machine.values and bool(known.all())


class Replay:
    """`bytes` has the addresses of the device's arena. It starts with the inputs, or poison for those that are lost."""

    def __init__(self, run: LaunchState, events: Sequence[Occurrence]) -> None:
        self._run = run
        self._real = run.machine.arena.bytes
        self._arena = Arena(len(self._real))
        self.bytes = self._arena.bytes
        self._registers: dict[int, VectorRegisters] = {}
        self._waiting: dict[int, dict[str, Array]] = defaultdict(dict)
        spans: dict[Allocation, tuple[int, int]] = {}
        for event in events:
            for operand, address in zip(event.operands, event.addresses, strict=True):
                if operand.space == GM and event.allocation and (operand.reads or event.atomic):
                    start, end = spans.get(event.allocation, (len(self._real), 0))
                    spans[event.allocation] = min(start, address + operand.start), max(end, address + operand.end)
        for allocation, (start, end) in spans.items():
            part = slice(max(start, allocation.start), max(min(end, allocation.end), 0))
            self.bytes[part] = self._real[part] if run.machine.values and is_as_found(run, allocation) else POISON
        for kept in run.diary.inputs:
            if kept.allocation in spans:
                self.bytes[kept.start : kept.start + len(kept.data)] = kept.data

    def arguments(self, event: Occurrence, frozen: bool = False) -> tuple[Any, ...]:
        """An instruction's arguments, with this memory and its registers in place of the device's."""

        def moved(value: Any) -> Any:
            if isinstance(value, VectorRegisters):
                return self._registers[event.block]
            if isinstance(value, dict):
                return self._waiting[event.block]
            if type(value) in (list, tuple):
                return type(value)(map(moved, value))
            if isinstance(value, np.ndarray) and np.may_share_memory(value, self._real):
                offset = value.ctypes.data - self._real.ctypes.data
                view: Array = np.ndarray(value.shape, value.dtype, self.bytes, offset, value.strides)
                return view.copy() if frozen else view
            return value

        return tuple(map(moved, event.arguments))

    def begin(self, event: Occurrence) -> None:
        """Gives a block that is new fresh memories."""
        if event.block not in self._registers:
            self._registers[event.block] = VectorRegisters()
            for memory in self._run.diary.cores[event.block].memories.values():
                self.bytes[memory.base : memory.base + memory.size] = POISON

    def apply(self, event: Occurrence) -> None:
        if event.instruction is None:
            place = self.bytes[event.addresses[0] : event.addresses[0] + event.operands[0].end]
            if event.is_scalar_load:
                event.data = place.tobytes()
            else:
                place[: len(event.data)] = np.frombuffer(event.data, np.uint8)
            return
        slot = event.instruction.gm
        inside = None if slot < 0 else event.inside(slot)
        is_plain = inside is None and event.atomic is None
        views = [
            operand.view(self.bytes, address) if is_plain or operand.space != GM else self.bytes[:0]
            for operand, address in zip(event.operands, event.addresses, strict=True)
        ]
        if is_plain:
            event.instruction.effect(*views, *self.arguments(event))
            return
        operand = event.operands[slot]
        on = np.broadcast_to(True if inside is None else inside, operand.shape)
        on = on if operand.mask is None else on & operand.mask
        places = (operand.offsets() + event.addresses[slot])[on][:, None] + np.arange(operand.dtype.itemsize)
        old = np.full((*operand.shape, operand.dtype.itemsize), POISON, np.uint8)
        old[on] = self.bytes[places]
        new = old.copy()
        views[slot] = new.view(operand.dtype)[..., 0]
        event.instruction.effect(*views, *self.arguments(event))
        if operand.writes:
            self.bytes[places] = (event.atomic.apply(old, new) if event.atomic else new)[on]
