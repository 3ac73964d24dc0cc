"""Synchronisation between vector cores through a workspace in GM. On a cube core these calls do nothing."""

from functools import lru_cache

from ascemu.emulator.architecture import ALL, MTE3, UB, CoreKind, S, V, round_up
from ascemu.emulator.block import Block
from ascemu.emulator.dtypes import Array, uint8
from ascemu.emulator.errors import Fault
from ascemu.emulator.instruction import WRITE, Instruction, packed
from ascemu.emulator.mailbox import SLOT_BYTES, Mailbox
from ascemu.emulator.timing.costs import VectorCost
from ascemu.lang._call import here, library
from ascemu.lang._expect import expect, whole
from ascemu.lang.copy import DataCopyExtParams, data_copy_pad
from ascemu.lang.pools import pop_stack_buffer
from ascemu.lang.tensor import GlobalAddress, GlobalTensor, LocalTensor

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

_GROUP_SLOTS = 16  # a GroupBarrier keeps its counters 512 bytes apart


def _fill(dst: Array, value: Array) -> None:
    dst.view(value.dtype)[...] = value


@lru_cache(maxsize=256)
def _filling(name: str, size_bytes: int) -> Instruction:
    cost = VectorCost("vectordup", 16, -(-size_bytes // 256))
    return Instruction(name, V, [packed(WRITE, UB, uint8, size_bytes)], _fill, cost)


def _begin(name: str, ub_workspace: LocalTensor, slots: int, block: Block, site: int) -> Mailbox | None:
    """Drains the core and overwrites the UB workspace, as each of these calls does."""
    if block.core.kind is CoreKind.CUBE:
        return None
    block.barrier(ALL, site)
    block.issue(_filling(name, slots * SLOT_BYTES), site, (ub_workspace,), uint8.convert(0))
    block.barrier(ALL, site)
    mailbox: Mailbox = block.run.state(Mailbox)
    return mailbox


def _vector_cores(block: Block, is_aiv_only: bool) -> int:
    return block.run.block_dim * (1 if is_aiv_only else block.run.kernel_type.vector_cores)


def software_sync_all(
    block: Block, site: int, gm_workspace: GlobalTensor, ub_workspace: LocalTensor, used_cores: int, is_aiv_only: bool
) -> None:
    """Each core counts its arrivals in its own slot, and waits until every slot has caught up."""
    cores = used_cores or _vector_cores(block, is_aiv_only)
    if mailbox := _begin("SyncAll", ub_workspace, cores, block, site):
        turn = mailbox.read(block, "SyncAll", gm_workspace, block.block_idx, site) + 1
        mailbox.put(block, "SyncAll", gm_workspace, block.block_idx, lambda _: turn, site)

        def arrived(slot: int) -> bool:
            return mailbox.read(block, "SyncAll", gm_workspace, slot, site) >= turn

        mailbox.wait(block, "SyncAll", gm_workspace, range(cores), arrived, site)


def _toggle(
    name: str, value: int, workspaces: tuple[GlobalTensor, LocalTensor], slot: int, block: Block, site: int
) -> None:
    """Waits until a slot holds the other value, then stores this one."""
    gm, ub = workspaces
    if mailbox := _begin(name, ub, 1, block, site):
        mailbox.wait(block, name, gm, [slot], lambda _: mailbox.read(block, name, gm, slot, site) == 1 - value, site)
        mailbox.put(block, name, gm, slot, lambda _: value, site)


def ib_set(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Sets the flag (block_idx, event_id), once its last set has been waited for."""
    block, site = here()
    slot = _vector_cores(block, is_aiv_only) * event_id + block_idx
    _toggle("IBSet", 1, (gm_workspace, ub_workspace), slot, block, site)


def ib_wait(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    block, site = here()
    slot = _vector_cores(block, is_aiv_only) * event_id + block_idx
    _toggle("IBWait", 0, (gm_workspace, ub_workspace), slot, block, site)


class _Turns:
    """How often this block has waited for its turn, if it has initialised the workspace."""

    taken: int | None = None


def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Prepares for blocks to take turns, in the order of their indices."""
    block, site = here()
    name = "InitDetermineComputeWorkspace"
    if mailbox := _begin(name, ub_workspace, block.run.block_dim + 1, block, site):
        block.state(_Turns).taken = 0
        mailbox.put(block, name, gm_workspace, block.block_idx, lambda _: 0, site)


def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Waits for the block before to notify. Block 0 waits for the last block's previous round."""
    block, site = here()
    blocks, turns = block.run.block_dim, block.state(_Turns)
    if mailbox := _begin("WaitPreBlock", ub_workspace, blocks + 1, block, site):
        if turns.taken is None:
            raise Fault("flag-misuse", "WaitPreBlock comes before InitDetermineComputeWorkspace")
        turns.taken += 1
        needed = turns.taken - (block.block_idx == 0)

        def notified(slot: int) -> bool:
            return mailbox.was_put(gm_workspace, slot) and mailbox.read(block, "", gm_workspace, slot, site) >= needed

        mailbox.wait(
            block, "WaitPreBlock", gm_workspace, [(block.block_idx - 1) % blocks] if needed else [], notified, site
        )


def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    block, site = here()
    if mailbox := _begin("NotifyNextBlock", ub_workspace, block.run.block_dim + 1, block, site):
        mailbox.put(block, "NotifyNextBlock", gm_workspace, block.block_idx, lambda count: count + 1, site)


class GroupBarrier:
    """`wait_size` cores wait until `arrive_size` others have finished their stores. The workspace starts as zeros."""

    def __init__(self, group_workspace: GlobalAddress, arrive_size: int, wait_size: int) -> None:
        self._workspace = GlobalTensor()
        self._workspace.set_global_buffer(group_workspace)
        self._arrive_size, self._wait_size = arrive_size, wait_size
        self._arrivals = self._waits = 0

    def get_workspace_len(self) -> int:
        return 2 * max(self._arrive_size, self._wait_size, 1) * _GROUP_SLOTS * SLOT_BYTES

    def arrive(self, arrive_index: int) -> None:
        """Arrives, once every waiter has passed the last round."""
        block, site = here()
        block.receive(block.send(MTE3, S, "GroupBarrier", site), MTE3, S, "GroupBarrier", site)
        self._pass(
            block, "Arrive", arrive_index, self._arrive_size, _GROUP_SLOTS, self._arrivals * self._wait_size, site
        )
        self._arrivals += 1

    def wait(self, wait_index: int) -> None:
        block, site = here()
        self._waits += 1
        self._pass(block, "Wait", wait_index, self._wait_size, 0, self._waits * self._arrive_size, site)

    def _pass(self, block: Block, call: str, index: int, size: int, slot: int, needed: int, site: int) -> None:
        """Waits until one counter reaches `needed`, then adds to the other."""
        name, mailbox, workspace = f"GroupBarrier::{call}", block.run.state(Mailbox), self._workspace
        if not 0 <= index < size:
            raise Fault("bad-argument", f"{name}'s index is {index}, in a group of {size}")
        mailbox.wait(
            block, name, workspace, [slot], lambda _: mailbox.read(block, name, workspace, slot, site) >= needed, site
        )
        mailbox.put(block, name, workspace, _GROUP_SLOTS - slot, lambda count: count + 1, site)


@library
def init_output(gm_workspace: GlobalTensor, size: int, value: float = 0) -> None:
    """Fills `size` elements of GM, by way of the UB that the TPipe has not given out."""
    block, site = here()
    if block.core.kind is CoreKind.CUBE or not size:
        return
    dtype = expect("init_output", "gm_workspace", gm_workspace, GlobalTensor).dtype
    size = whole("init_output", "size", size)
    scratch = pop_stack_buffer(dtype)
    tile = min(size, scratch.get_size())
    if not tile:
        raise Fault("capacity", "InitOutput needs some UB that the TPipe has not given out")
    block.barrier(ALL, site)
    block.issue(_filling("InitOutput", round_up(tile * dtype.sizeof())), site, (scratch,), dtype.convert(value))
    block.receive(block.send(V, MTE3, "InitOutput", site), V, MTE3, "InitOutput", site)
    for first in range(0, size, tile):
        data_copy_pad(gm_workspace[first], scratch, DataCopyExtParams(1, min(tile, size - first) * dtype.sizeof()))
    block.barrier(ALL, site)


def set_next_task_start() -> None:
    """Matters only to kernels that are fused into one; a launch of its own ends before the next begins."""
    block, site = here()
    block.scalar.spend("SetNextTaskStart", block.chip.issue_cycles, site)


def wait_pre_task_end() -> None:
    """The other half of `set_next_task_start`."""
    block, site = here()
    block.scalar.spend("WaitPreTaskEnd", block.chip.issue_cycles, site)
