"""TPipe and its queues. They are the scalar unit's bookkeeping: all that they issue is sets and waits."""

from collections.abc import Sequence
from typing import Final

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import memory_map
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import (
    ALL,
    EVENT_IDS,
    FB,
    MTE1,
    SPACE_NAMES,
    CoreKind,
    M,
    event_name,
    flag_key,
    round_up,
)
from ascemu.emulator.memory.tensor import FREED, QUEUED, USABLE, MemoryRange

MAX_BUFFERS: Final = 64
#: A TPipe hands out this much of the fixpipe buffer, which is more than instructions can reach.
FB_RESERVABLE_BYTES: Final = 7 << 10
_NO_FLAG: Final = -1
_PRESET: Final = [flag_key(M, MTE1, event_id) for event_id in range(3)]  # a cube core's TPipe holds these
_LOWEST_FREE: Final = bytes((~taken & taken + 1).bit_length() - 1 for taken in range(1 << EVENT_IDS))


class Slot(MemoryRange):
    """A queue's buffer, with the flags that are set for it and not yet waited for."""

    __slots__ = ("filled_flag", "freed_flag", "queue")

    def __init__(self, queue: "Queue", start: int, end: int, site: int) -> None:
        super().__init__(queue.space, start, end, site, FREED, queue.position)
        self.queue = queue
        self.filled_flag = self.freed_flag = _NO_FLAG


class Pool:
    """Hands out buffers from ranges of local memory, upwards. A TPipe has all of them; a TBufPool, part of one."""

    def __init__(self, name: str, ranges: dict[int, tuple[int, int]], max_buffers: int) -> None:
        self.name = name
        self.ranges = dict(ranges)
        self.max_buffers = max_buffers
        self.next = {space: start for space, (start, _) in ranges.items()}
        self.buffers: list[MemoryRange] = []
        self.queues: list[Queue] = []
        self._whole = ranges

    def reserve(self, block: Block, space: int, size_bytes: int) -> int:
        """The address of the next `size_bytes`."""
        if space not in self.ranges:
            raise Fault("bad-argument", f"{self.name} has no {SPACE_NAMES[space]} to give")
        start, (first, limit) = self.next[space], self.ranges[space]
        if start + size_bytes > limit:
            owner = SPACE_NAMES[space] if limit - first == block.chip.capacity(space) else self.name
            raise Fault(
                "capacity",
                f"{size_bytes} more bytes do not fit: {owner} holds {limit - first}, and this makes the demand "
                f"{start - first + size_bytes}.{memory_map(block, space)}",
                "use smaller tiles or fewer buffers",
            )
        self.next[space] = start + size_bytes
        return start

    def reserve_top(self, block: Block, space: int, size_bytes: int) -> int:
        """The address of the last `size_bytes` that are left."""
        self.next[space] = self.reserve(block, space, size_bytes)
        first, limit = self.ranges[space]
        self.ranges[space] = first, limit - size_bytes
        return limit - size_bytes

    def carve(
        self, block: Block, space: int, count: int, size_bytes: int, from_top: bool = False
    ) -> list[tuple[int, int]]:
        """InitBuffer: the start and end of each of `count` new buffers."""
        if count < 1 or size_bytes < 0:
            raise Fault("bad-argument", f"InitBuffer cannot make {count} buffers of {size_bytes} bytes")
        if len(self.buffers) + count > self.max_buffers:
            raise Fault(
                "capacity", f"{self.name} holds {self.max_buffers} buffers, and this makes {len(self.buffers) + count}"
            )
        size_bytes = round_up(size_bytes)
        block.backlog.bookkeeping += count * block.chip.buffer_setup_cycles
        start = (self.reserve_top if from_top else self.reserve)(block, space, count * size_bytes)
        return [(start + index * size_bytes, start + (index + 1) * size_bytes) for index in range(count)]

    def adopt(self, block: Block, buffers: Sequence[MemoryRange]) -> None:
        self.buffers += buffers
        for buffer in buffers:
            block.trace.buffers[buffer.space, buffer.start, buffer.end] = buffer.site
        RootPool.of(block).check_overlaps(block, self, buffers)

    def drain(self, block: Block, site: int) -> None:
        """Waits for the pending free events of its own queues, with no barrier."""
        for queue in self.queues:
            queue.free_all_events(block, site)

    def take_back(self, block: Block, site: int) -> None:
        """Forgets every buffer, and so any flag that is still set for one."""
        for queue in self.queues:
            queue.close(block)
        for buffer in self.buffers:
            buffer.state, buffer.changed_at = FREED, site
        self.buffers, self.queues = [], []
        self.ranges = dict(self._whole)
        self.next = {space: start for space, (start, _) in self.ranges.items()}

    def reset(self, block: Block, site: int) -> None:
        self.drain(block, site)
        self.take_back(block, site)


class _LiveTPipes:
    """A block's TPipes that are not destroyed, the newest last, and the one that GetTPipePtr gives without them."""

    def __init__(self) -> None:
        self.live: list[RootPool] = []
        self.last: RootPool | None = None


class RootPool(Pool):
    """The owner of a core's local memories and event ids."""

    def __init__(self, block: Block, site: int) -> None:
        ranges = {space: (0, block.chip.capacity(space)) for space in range(1, 8)}
        ranges[FB] = 0, max(FB_RESERVABLE_BYTES, block.chip.capacity(FB))
        super().__init__("a TPipe", ranges, MAX_BUFFERS)
        self.site = site
        self.taken = bytearray(64)  # for each event, a bit for each id in use
        self.pools: list[Pool] = []
        self._live = block.state(_LiveTPipes).live
        self._presets = False
        self._reset_at = 0
        block.registers.reset()
        block.at_exit.append(lambda: self.end(block, site))
        self.init(block, site)

    def init(self, block: Block, site: int) -> None:
        """Init: starts afresh without waiting for anything."""
        self._forget(block, site)
        block.backlog.bookkeeping += block.chip.pipe_setup_cycles
        if self in self._live:
            self._live.remove(self)
        self._presets, self._reset_at = block.core.kind is CoreKind.CUBE and not self._live, 0
        self._live.append(self)
        block.state(_LiveTPipes).last = self
        for key in _PRESET if self._presets else ():
            self.taken[key >> 3] |= 1 << (key & 7)
            block.set_flag(key, site)

    def _forget(self, block: Block, site: int) -> None:
        self.take_back(block, site)
        self.taken, self.pools = bytearray(64), []

    @staticmethod
    def current(block: Block) -> "RootPool | None":
        pipes = block.state(_LiveTPipes)
        return pipes.live[-1] if pipes.live else pipes.last

    @staticmethod
    def of(block: Block) -> "RootPool":
        pipe = RootPool.current(block)
        if pipe is None:
            raise Fault("queue-misuse", "this needs a TPipe, and none is alive", "construct a TPipe first")
        return pipe

    def peek_id(self, block: Block, event: int) -> int:
        """The key of an event's lowest free id."""
        event_id = _LOWEST_FREE[self.taken[event >> 3]]
        if event_id < EVENT_IDS:
            return event + event_id
        pools = [self, *self.pools]
        slots = [slot for pool in pools for queue in pool.queues for slot in queue.slots]
        flags = sorted(
            (flag, s.site) for s in slots for flag in (s.filled_flag, s.freed_flag) if flag >> 3 == event >> 3
        )
        holders = "".join(
            f"\n    id {flag & 7}: a buffer of the InitBuffer at {sites.location(site)}" for flag, site in flags
        )
        raise Fault(
            "queue-misuse",
            f"all {EVENT_IDS} event ids of {event_name(event)} are in use, so a position can have at most {EVENT_IDS} "
            f"buffers in use; double buffering counts twice.{holders}",
            "use fewer queues or buffers at this position, or call FreeAllEvent on a queue that is finished",
            [site for _, site in flags],
        )

    def take_id(self, block: Block, event: int) -> int:
        """AllocEventID: the key of an event's lowest free id, which is now taken."""
        taken = self.taken[event >> 3]
        event_id = _LOWEST_FREE[taken]
        if event_id >= EVENT_IDS:
            self.peek_id(block, event)
        self.taken[event >> 3] = taken | 1 << event_id
        return event + event_id

    def release_id(self, key: int) -> None:
        taken = self.taken[key >> 3]
        self.taken[key >> 3] = taken & ~(1 << (key & 7))

    def check_overlaps(self, block: Block, pool: Pool, buffers: Sequence[MemoryRange]) -> None:
        """A second TPipe starts from address 0 again, on top of the first one's buffers."""
        for pipe in self._live if pool in self._live else ():
            for old in pipe.buffers if pipe is not pool else ():
                for new in buffers:
                    if old.space == new.space and old.start < new.end and new.start < old.end:
                        message = (
                            f"bytes [{new.start}, {new.end}) of {SPACE_NAMES[new.space]} overlap a live buffer of the "
                            f"TPipe made at {sites.location(pipe.site)}: only one TPipe may be alive."
                            f"{memory_map(block, new.space)}"
                        )
                        repair = "pass the first TPipe on, or Destroy it before making another"
                        block.report("queue-misuse", ERROR, (new.site, old.site), Detail(message, repair))
                        return

    def check_presets(self, block: Block, event: int, site: int) -> None:
        """Reset forgets that a cube core's first M_MTE1 flags are set, so the card hands their ids out again."""
        if self._presets and self._reset_at and event == _PRESET[0]:
            message = (
                "after TPipe::Reset this takes M_MTE1 id 0, whose flag the TPipe set when it was made. Its wait then "
                "passes early, and the TPipe's own wait can hang"
            )
            repair = "call Destroy and Init instead of Reset"
            block.report("flag-misuse", ERROR, (site, self._reset_at), Detail(message, repair))

    def reset(self, block: Block, site: int) -> None:
        self.drain(block, site)
        self._forget(block, site)
        self.taken[_PRESET[0] >> 3] = 0b111 if self._presets else 0
        self._reset_at = site
        block.registers.reset()

    def destroy(self, block: Block, site: int, barrier: bool = True) -> None:
        """Waits for pending free events, then for every pipe. The buffers stay where they are, and usable."""
        if self in self._live:
            self.drain(block, site)
            for key in _PRESET if self._presets else ():
                block.wait_flag(key, site)
                self.release_id(key)
            if barrier:
                block.barrier(ALL, site)
            self._live.remove(self)

    def end(self, block: Block, site: int) -> None:
        """The destructor."""
        self.destroy(block, site)
        for queue in self.queues:
            queue.close(block)
        if block.state(_LiveTPipes).last is self:
            block.state(_LiveTPipes).last = None


class Queue:
    """TQueBind. `filled` is the event from EnQue to DeQue, `freed` the one from FreeTensor to AllocTensor.

    Depth 0 is the in-place form, whose ids are fixed and whose free flag starts set.
    """

    def __init__(self, position: int, space: int, filled: int, freed: int, depth: int) -> None:
        self.position = position
        self.space = space
        self.filled = filled
        self.freed = freed
        self.depth = depth
        self.slots: list[Slot] = []
        self.queued: list[Slot] = []
        self._cursor = 0
        self._call_cycles = 0
        self._pipe: RootPool

    def open(self, block: Block, pool: Pool, ranges: Sequence[tuple[int, int]], site: int) -> None:
        """Gives the queue a buffer at each (start, end)."""
        self._pipe = RootPool.of(block)
        self._call_cycles = block.chip.deep_queue_call_cycles if self.depth > 1 else block.chip.queue_call_cycles
        if self.slots:
            self.free_all_events(block, site)
            self.close(block)
        self._pipe.check_presets(block, self.freed, site)
        self.slots = [Slot(self, start, end, site) for start, end in ranges]
        self._cursor = 0
        pool.queues.append(self)
        pool.adopt(block, self.slots)
        for slot in self.slots if self.depth == 0 else ():
            slot.filled_flag = self._pipe.take_id(block, self.filled)
            slot.freed_flag = self._pipe.take_id(block, self.freed)
            block.set_flag(slot.freed_flag, site)

    def alloc(self, block: Block, site: int) -> Slot:
        block.backlog.bookkeeping += self._call_cycles
        slots = self.slots
        for _ in slots:
            slot = slots[self._cursor]
            self._cursor = (self._cursor + 1) % len(slots)
            if slot.state == FREED:
                break
        else:
            raise self._exhausted()
        slot.state = USABLE
        slot.changed_at = site
        key = slot.freed_flag
        if key >= 0:
            block.wait_flag(key, site)
            if self.depth:
                self._pipe.release_id(key)
                slot.freed_flag = _NO_FLAG
        return slot

    def enque(self, block: Block, buffer: MemoryRange, site: int, event: int = _NO_FLAG) -> None:
        block.backlog.bookkeeping += self._call_cycles
        slot = self._own("EnQue", buffer, USABLE)
        slot.state = QUEUED
        slot.changed_at = site
        if self.depth:
            if len(self.queued) >= self.depth:
                raise Fault(
                    "queue-misuse",
                    f"EnQue on a full queue: its depth is {self.depth}",
                    "DeQue first, or declare a greater depth",
                    [self.queued[0].changed_at],
                )
            self.queued.append(slot)
            slot.filled_flag = self._pipe.take_id(block, self.filled if event < 0 else event)
        block.set_flag(slot.filled_flag, site)

    def deque(self, block: Block, site: int, event: int = _NO_FLAG) -> Slot:
        block.backlog.bookkeeping += self._call_cycles
        if not self.queued:
            raise Fault("queue-misuse", "DeQue on an empty queue", "EnQue a tensor first")
        slot = self.queued[0]
        del self.queued[0]
        key = slot.filled_flag
        if key >> 3 != (self.filled if event < 0 else event) >> 3:
            expected = event_name(self.filled if event < 0 else event)
            message = f"DeQue waits for {expected}, but EnQue set {event_name(key)}"
            raise Fault("queue-misuse", message, "give both the same positions", [slot.changed_at])
        slot.state = USABLE
        slot.changed_at = site
        block.wait_flag(key, site)
        self._pipe.release_id(key)
        slot.filled_flag = _NO_FLAG
        return slot

    def deque_in_place(self, block: Block, buffer: MemoryRange, site: int) -> None:
        block.backlog.bookkeeping += self._call_cycles
        slot = self._own("DeQue", buffer, QUEUED)
        slot.state, slot.changed_at = USABLE, site
        block.wait_flag(slot.filled_flag, site)

    def free(self, block: Block, buffer: MemoryRange, site: int) -> None:
        block.backlog.bookkeeping += self._call_cycles
        slot = self._own("FreeTensor", buffer, USABLE)
        slot.state = FREED
        slot.changed_at = site
        if self.depth:
            slot.freed_flag = self._pipe.take_id(block, self.freed)
        block.set_flag(slot.freed_flag, site)

    def free_all_events(self, block: Block, site: int) -> None:
        for slot in self.slots:
            if slot.freed_flag >= 0 and slot.state == FREED:
                block.wait_flag(slot.freed_flag, site)
                self._pipe.release_id(slot.freed_flag)
                slot.freed_flag = _NO_FLAG

    def close(self, block: Block) -> None:
        for slot in self.slots:
            if slot.state != FREED:
                message = f"{block} never frees this tensor. Once every buffer of its queue is held, AllocTensor hangs"
                block.report("leak", WARNING, (slot.changed_at,), Detail(message, "call FreeTensor after its last use"))
            if self.depth == 0:
                self._pipe.release_id(slot.filled_flag)
        self.slots = []
        self.queued.clear()

    def _exhausted(self) -> Fault:
        if not self.slots:
            return Fault("queue-misuse", "AllocTensor on a queue that has no buffers", "call InitBuffer on it first")
        held = list(dict.fromkeys(slot.changed_at for slot in self.slots))
        return Fault(
            "queue-misuse",
            f"AllocTensor would spin for ever: none of the queue's {len(self.slots)} buffers is free. They were last "
            f"taken at {', '.join(map(sites.describe, held))}",
            "call FreeTensor on each tensor after its last use",
            held,
        )

    def _own(self, call: str, buffer: MemoryRange, state: int) -> Slot:
        """`buffer`, if it is one of this queue's and in the state that the call needs."""
        slot = buffer if isinstance(buffer, Slot) else None
        if slot is None or slot.queue is not self:
            raise Fault("queue-misuse", f"{call} is given a tensor that is not from this queue", "", [buffer.site])
        if buffer.state != state:
            actual = {FREED: "already free", QUEUED: "still in the queue", USABLE: "not in the queue"}[buffer.state]
            raise Fault("queue-misuse", f"{call} is given a tensor that is {actual}", "", [buffer.changed_at])
        return slot
