"""Synchronisation between vector cores through a workspace in GM. On a cube core these calls do nothing."""

from functools import lru_cache

import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import UINT32, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import ALL, MTE3, UB, CoreKind, S, V
from ascemu.emulator.hardware.dtypes import Array, int32, uint8
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import WRITE, Instruction, packed
from ascemu.emulator.library.mailbox import SLOT_BYTES, Mailbox
from ascemu.lang.calling.expect import expect, whole
from ascemu.lang.calling.framing import framed, step
from ascemu.lang.calling.origin import here, library
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.copy import DataCopyExtParams, data_copy_pad
from ascemu.lang.memory.pools import pop_stack_buffer
from ascemu.lang.memory.tensor import GlobalAddress, GlobalTensor, LocalTensor

__all__ = [
    "GroupBarrier",
    "ib_set",
    "ib_wait",
    "init_determine_compute_workspace",
    "init_output",
    "notify_next_block",
    "set_next_task_start",
    "wait_pre_block",
    "wait_pre_task_end",
]

_SLOT_WORDS = SLOT_BYTES // 4
_ARRIVERS, _WAITERS = 0, 2  # the slots of a GroupBarrier's counters
_GROUP_BYTES = 512  # the card keeps a copy of both for each core, this far apart
_GROUP_CORES = 50
_OUTPUT_TILE_BYTES = 255 * 32


def _fill(dst: Array, value: Array) -> None:
    dst.view(value.dtype)[...] = value


@lru_cache(maxsize=256)
def _filling(name: str, size_bytes: int) -> Instruction:
    cost = VectorCost("vectordup", 16, -(-size_bytes // 256))
    return Instruction(name, V, [packed(WRITE, UB, uint8, size_bytes)], _fill, cost)


def _borrow(name: str, ub_workspace: LocalTensor, slots: int, block: Block, site: int) -> Mailbox:
    """Overwrites the part of the UB workspace through which the card polls."""
    block.issue(_filling(name, slots * SLOT_BYTES), site, (ub_workspace,), uint8.convert(0))
    block.barrier(ALL, site)
    return block.run.state(Mailbox)


class _Owners:
    """The block that first counted in each slot of each workspace."""

    def __init__(self) -> None:
        self.of: dict[tuple[int, int], Block] = {}


def software_sync_all(
    block: Block, site: int, gm_workspace: GlobalTensor, ub_workspace: LocalTensor, used_cores: int, is_aiv_only: bool
) -> None:
    """Each core counts its arrivals in a slot, and waits until every slot has caught up.

    With `is_aiv_only` the slot is that of the logical block, which a mixed kernel's two vector cores share.
    """
    if block.core.kind is CoreKind.CUBE:
        return
    ratio = block.run.kernel_type.vector_cores
    cores = used_cores or block.run.block_dim * (1 if is_aiv_only else ratio)
    mine = block.block_idx // ratio if is_aiv_only else block.block_idx
    if block.run.state(_Owners).of.setdefault((gm_workspace.address, mine), block) is not block:
        message = "both vector cores of a block count in one slot, so this SyncAll can let a core through early or hang"
        block.report("flag-misuse", ERROR, (site,), Detail(message, "call SyncAll<false> in a mixed kernel"))
    with framed("SyncAll", block, site):
        mailbox = _borrow("SyncAll", ub_workspace, cores, block, site)
        turn = mailbox.read(block, "SyncAll", gm_workspace, mine, site) + 1
        mailbox.put(block, "SyncAll", gm_workspace, mine, lambda _: turn, site)

        def arrived(slot: int) -> bool:
            return mailbox.read(block, "SyncAll", gm_workspace, slot, site) >= turn

        mailbox.wait(block, "SyncAll", gm_workspace, range(cores), arrived, site)


def _toggle(
    name: str, value: int, gm: GlobalTensor, ub: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool
) -> None:
    """Waits until a flag's slot holds the other value, then stores this one."""
    block, site = here()
    if block.core.kind is CoreKind.CUBE:
        return
    slot = block.run.block_dim * (1 if is_aiv_only else 2) * event_id + block_idx
    with framed(name, block, site):
        mailbox = _borrow(name, ub, 1, block, site)
        mailbox.wait(block, name, gm, [slot], lambda _: mailbox.read(block, name, gm, slot, site) == 1 - value, site)
        mailbox.put(block, name, gm, slot, lambda _: value, site)


def ib_set(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Sets the flag (block_idx, event_id), once its last set has been waited for."""
    _toggle("IBSet", 1, gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only)


def ib_wait(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    _toggle("IBWait", 0, gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only)


class _Round:
    """The round that this block is in, or 0 before it has initialised the workspace."""

    round = 0


def _keep_round(block: Block, ub_workspace: LocalTensor, number: int) -> None:
    block.state(_Round).round = number
    ub_workspace.reinterpret_cast(int32).set_value(block.run.block_dim * _SLOT_WORDS, number)


def _round(name: str, block: Block, ub_workspace: LocalTensor) -> int:
    """The card keeps the round in the UB workspace, after the slots."""
    number = block.state(_Round).round
    if not number:
        raise Fault("flag-misuse", f"{name} comes before InitDetermineComputeWorkspace")
    if ub_workspace.reinterpret_cast(int32).get_value(block.run.block_dim * _SLOT_WORDS) != number:
        message = f"{name} finds that its UB workspace has lost the number of the round, and would spin for ever"
        raise Fault("flag-misuse", message, "give every call the same UB workspace, and use it for nothing else")
    return number


@library
def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Prepares for blocks to take turns, in the order of their indices."""
    block, site = here()
    name = "InitDetermineComputeWorkspace"
    if block.core.kind is CoreKind.VECTOR:
        with framed(name, block, site):
            mailbox = _borrow(name, ub_workspace, block.run.block_dim, block, site)
            mailbox.put(block, name, gm_workspace, block.block_idx, lambda _: 0, site)
            _keep_round(block, ub_workspace, 1)
            if block.block_idx == 0:  # on a card, it alone fills the slots with a vector instruction
                block.registers.reset_mask()


@library
def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Waits for the block before to notify. Block 0 waits for the last block's previous round."""
    block, site = here()
    name, blocks = "WaitPreBlock", block.run.block_dim
    if block.core.kind is CoreKind.CUBE:
        return
    with framed(name, block, site):
        mailbox = _borrow(name, ub_workspace, blocks, block, site)
        needed = _round(name, block, ub_workspace) - (block.block_idx == 0)

        def notified(slot: int) -> bool:
            return mailbox.was_put(gm_workspace, slot) and mailbox.read(block, "", gm_workspace, slot, site) >= needed

        mailbox.wait(block, name, gm_workspace, [(block.block_idx - 1) % blocks] if needed else [], notified, site)


@library
def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    block, site = here()
    name = "NotifyNextBlock"
    if block.core.kind is CoreKind.VECTOR:
        with framed(name, block, site):
            mailbox = _borrow(name, ub_workspace, block.run.block_dim, block, site)
            number = _round(name, block, ub_workspace)
            mailbox.put(block, name, gm_workspace, block.block_idx, lambda _: number, site)
            _keep_round(block, ub_workspace, number + 1)


class GroupBarrier:
    """`wait_size` cores wait until `arrive_size` others have finished their stores. The workspace starts as zeros.

    The counters grow by atomic copies of ones, which the constructor stores at the top of UB.
    """

    @library
    def __init__(self, group_workspace: GlobalAddress, arrive_size: int, wait_size: int) -> None:
        block = here()[0]
        self._workspace = GlobalTensor()
        self._workspace.set_global_buffer(group_workspace)
        self._arrive_size, self._wait_size = arrive_size, wait_size
        self._rounds = 0  # that this core has finished
        self._has_arrived = False
        if block.core.kind is CoreKind.VECTOR:
            start = block.chip.capacity(UB) - _GROUP_CORES * SLOT_BYTES
            self._ones = LocalTensor(int32, TPosition.VECCALC, start, _GROUP_CORES * _SLOT_WORDS)
            for core in range(_GROUP_CORES):
                self._ones.set_value(core * _SLOT_WORDS, 1)

    def get_workspace_len(self) -> int:
        return max(self._arrive_size, self._wait_size) * _GROUP_BYTES

    @library
    def arrive(self, arrive_index: int) -> None:
        """Arrives, once every waiter has passed the last round."""
        self._pass("Arrive", arrive_index, self._arrive_size, _WAITERS, self._rounds * self._wait_size)
        self._rounds += 1
        self._has_arrived = True

    @library
    def wait(self, wait_index: int) -> None:
        self._rounds += not self._has_arrived
        self._has_arrived = False
        self._pass("Wait", wait_index, self._wait_size, _ARRIVERS, self._rounds * self._arrive_size)

    def _pass(self, call: str, index: int, size: int, slot: int, needed: int) -> None:
        """Waits until one counter reaches `needed`, then adds to the other."""
        block, site = here()
        name, mailbox, workspace = f"GroupBarrier::{call}", block.run.state(Mailbox), self._workspace
        if block.core.kind is CoreKind.CUBE:
            return
        if not 0 <= index < size:
            raise Fault("bad-argument", f"{name}'s index is {index}, in a group of {size}")
        if workspace.room < self.get_workspace_len():
            raise Fault("out-of-bounds", f"{name} needs a workspace of {self.get_workspace_len()} bytes")
        if self._ones.get_value(index * _SLOT_WORDS) != 1:
            message = f"{name} counts with the ones in the top {self._ones.room} bytes of UB, which were overwritten"
            raise Fault("flag-misuse", message, "leave those bytes unused while the GroupBarrier lives")
        with framed(name, block, site):
            if slot == _WAITERS:
                block.receive(block.send(MTE3, S, "GroupBarrier", site), MTE3, S, "GroupBarrier", site)

            def reached(slot: int) -> bool:
                return mailbox.read(block, name, workspace, slot, site) >= needed

            mailbox.wait(block, name, workspace, [slot], reached, site)
            mailbox.put(block, name, workspace, _ARRIVERS + _WAITERS - slot, lambda count: count + 1, site)


class _Pattern:
    """Where InitOutput last laid its value out."""

    address = -1


@library
def init_output(gm_workspace: GlobalTensor, size: int, value: float = 0) -> None:
    """Fills `size` elements of GM, by way of the UB that the TPipe has not given out. MTE3 does the last of it."""
    block, site = here()
    if block.core.kind is CoreKind.CUBE or not size:
        return
    dtype = expect("init_output", "gm_workspace", gm_workspace, GlobalTensor).dtype
    size = narrow(block, site, "InitOutput", "size", whole("init_output", "size", size), UINT32)
    scratch = pop_stack_buffer(dtype)
    tile = min(_OUTPUT_TILE_BYTES // dtype.sizeof(), scratch.get_size())
    if not tile:
        raise Fault("capacity", "InitOutput needs some UB that the TPipe has not given out")
    with framed("InitOutput", block, site):
        # Laying the same bytes out again under the last call's stores changes nothing, and so is no race.
        pattern, tile_bytes, last = dtype.convert(value), tile * dtype.sizeof(), block.state(_Pattern)
        held = block.core.memories[UB].bytes[scratch.address : scratch.address + tile_bytes]
        if last.address != scratch.address or held.tobytes() != np.full(tile, pattern).tobytes():
            block.issue(_filling("InitOutput", tile_bytes), site, (scratch,), pattern)
        last.address = scratch.address
        step(block, "V_MTE3", site)
        for first in range(0, size, tile):
            data_copy_pad(gm_workspace[first], scratch, DataCopyExtParams(1, min(tile, size - first) * dtype.sizeof()))


def set_next_task_start() -> None:
    """Matters only to kernels that are fused into one; a launch of its own ends before the next begins."""
    block, site = here()
    block.scalar.spend("SetNextTaskStart", block.chip.issue_cycles, site)


def wait_pre_task_end() -> None:
    """The other half of `set_next_task_start`."""
    block, site = here()
    block.scalar.spend("WaitPreTaskEnd", block.chip.issue_cycles, site)
