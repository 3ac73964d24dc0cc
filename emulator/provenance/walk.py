"""The walk back through a launch's events, from some bytes of GM to all that they came from."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import GM, UB
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.arena import Arena
from ascemu.emulator.provenance.history import Occurrence
from ascemu.emulator.provenance.lineage import Lanes, Lineage, hidden_results
from ascemu.emulator.state.launch import LaunchState

#: The times that a line's instruction is described in full. Any more are only counted.
MOST_IN_FULL: Final = 2
_LOOKED_BACK: Final = 256  # scalar loads, for one with the same value
_MOST_GUESSES: Final = 4


@attrs.define(eq=False)
class Derivation:
    """An event's part in the result: for some operands, the addresses of the bytes that matter.

    `loads` are the scalar loads that its scalar may come from, and `is_equal` says that one read that very value.
    `times` has every event of the same line and kind that had a part, the latest first.
    """

    event: Occurrence
    results: dict[int, Array]
    sources: dict[int, Array]
    times: list[Occurrence]
    loads: list[Occurrence]
    is_equal: bool
    strays: bool = False  # whether a source lay outside its allocation


class Walk:
    """`links` are the latest first. `inputs` and `unwritten` have the bytes that no event had written, by reader."""

    def __init__(
        self,
        run: LaunchState,
        events: Sequence[Occurrence],
        arguments: dict[Occurrence, tuple[Any, ...]],
        start: int,
        end: int,
    ) -> None:
        self.links: list[Derivation] = []
        self.inputs: list[tuple[Occurrence, int, Array]] = []
        self.unwritten: list[tuple[Occurrence, int, Array]] = []
        self._arguments = arguments
        self._arena = Arena(run.machine.arena.size)
        self._wanted = self._arena.bytes  # 1 for each byte whose writer is still to be found
        self._wanted[start:end] = 1
        self._hidden: dict[int, Lanes] = defaultdict(dict)
        self._lineage = Lineage()
        self._times: dict[Hashable, list[Occurrence]] = defaultdict(list)
        self._followed: set[Occurrence] = set()
        self._read: dict[int | None, list[tuple[Occurrence, int]]] = defaultdict(list)  # by block, or None for GM
        self._parts: dict[tuple[Occurrence, int], Array] = {}
        self._scalar_work: dict[int, list[Occurrence]] = defaultdict(list)
        firsts: dict[int, Occurrence] = {}
        for event in events:
            firsts.setdefault(event.block, event)
            if event.instruction is None or event.scalars:
                self._scalar_work[event.block].append(event)
        for work in self._scalar_work.values():
            work.sort(key=lambda event: event.seq)
        for event in reversed(events):
            self._visit(event)
            if event is firsts[event.block]:
                self.unwritten += self._left_over(event.block)
        self.inputs = self._left_over(None)

    def _left_over(self, where: int | None) -> list[tuple[Occurrence, int, Array]]:
        found = []
        for event, index in reversed(self._read.pop(where, [])):
            addresses = _bytes_of(event, index, self._unpacked(event, index))
            if len(left := addresses[self._wanted[addresses] > 0]):
                found.append((event, index, left))
                self._wanted[left] = 0
        return found

    def _unpacked(self, event: Occurrence, index: int) -> Array:
        shape = event.operands[index].shape
        return np.unpackbits(self._parts.pop((event, index)), count=int(np.prod(shape))).view(bool).reshape(shape)

    def _claim(self, event: Occurrence, index: int) -> Array | None:
        """The lanes of a destination that hold wanted bytes."""
        operand, address, inside = event.operands[index], event.addresses[index], event.inside(index)
        if inside is None and operand.dense and not self._wanted[address + operand.start : address + operand.end].any():
            return None
        if inside is None:
            marks = operand.byte_view(self._wanted, address)
            if not marks.any():
                return None
            lanes: Array = np.asarray(marks.any(axis=-1))
        else:
            lanes = inside & (self._wanted.take(operand.offsets() + address, mode="clip") > 0)
        lanes = lanes if operand.mask is None else lanes & operand.mask
        return lanes if lanes.any() else None

    def _visit(self, event: Occurrence) -> None:
        instruction = event.instruction
        claims = ((index, self._claim(event, index)) for index, each in enumerate(event.operands) if each.writes)
        wanted = {index: lanes for index, lanes in claims if lanes is not None}
        hidden = self._hidden[event.block]
        if hidden and instruction is not None:
            wanted |= {at: hidden.pop(at) for at in hidden_results(instruction, event.arguments) if at in hidden}
        if not wanted and event not in self._followed:
            return
        results = {}
        for index, lanes in wanted.items():
            if index >= 0:
                addresses = _bytes_of(event, index, lanes)
                results[index] = addresses[self._wanted[addresses] > 0]
                self._wanted[addresses] = 0
        sources: Lanes = {}
        if instruction is not None:
            sources |= self._lineage.sources(instruction, self._arguments.get(event, event.arguments), wanted)
            if event.atomic:
                sources[instruction.gm] = wanted[instruction.gm]
        elif event.is_scalar_load:
            sources[0] = np.ones(event.operands[0].shape, bool)
        loads, is_equal = self._loads_behind(event)
        self._followed.update(loads)
        spaces = tuple(operand.space for operand in event.operands)
        times = self._times[event.site, event.name, spaces, event.allocation]
        times.append(event)
        link = Derivation(event, results, {}, times, loads, is_equal)
        for index, lanes in sources.items():
            if index < 0:
                hidden[index] = lanes | hidden.get(index, False)
            else:
                self._want(link, index, lanes)
        if len(times) <= MOST_IN_FULL:
            self.links.append(link)

    def _want(self, link: Derivation, index: int, lanes: Array) -> None:
        event = link.event
        lanes = np.broadcast_to(lanes, event.operands[index].shape)
        if (inside := event.inside(index)) is not None:
            link.strays |= bool((lanes & ~inside).any())
            lanes = lanes & inside
        if lanes.any():
            link.sources[index] = addresses = _bytes_of(event, index, lanes)
            self._wanted[addresses] = 1
            self._parts[event, index] = np.packbits(lanes)
            self._read[None if event.operands[index].space == GM else event.block].append((event, index))

    def _loads_behind(self, event: Occurrence) -> tuple[list[Occurrence], bool]:
        """The scalar unit's own arithmetic is not seen. So this gives a load of the same bits or, failing that, those
        since it last handed on another value.
        """
        is_store = event.instruction is None and not event.is_scalar_load
        if not (is_store or event.scalars):
            return [], False
        work = self._scalar_work[event.block]
        end = bisect_left(work, event.seq + event.is_summary, key=lambda each: each.seq)
        earlier, values = work[max(end - _LOOKED_BACK, 0) : end][::-1], _handed_on(event)
        latest: list[Occurrence] = []
        for other in earlier:
            if other.is_scalar_load:
                latest += [other] * (is_store or other.operands[0].space == UB)
            elif other.seq != event.seq and (latest or _handed_on(other) != values):
                break
        for other in latest if is_store and latest else earlier:
            if other.is_scalar_load and other.data in values and any(other.data) and not (is_store and latest[1:]):
                return [other], True
        return latest[:_MOST_GUESSES], False


def _handed_on(event: Occurrence) -> list[bytes]:
    return [event.data] if event.instruction is None else [each.tobytes() for each in event.scalars]


def _bytes_of(event: Occurrence, index: int, lanes: Array) -> Array:
    operand = event.operands[index]
    starts = sum(places * stride for places, stride in zip(np.nonzero(lanes), operand.strides, strict=True))
    first = event.addresses[index] + operand.offset
    return np.add.outer(starts, np.arange(first, first + operand.dtype.itemsize)).ravel()
