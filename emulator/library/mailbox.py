"""The words of GM through which the library's software barriers signal.

On the card each waiter polls. Here it sleeps until a word changes, and then pays for one last poll, which takes the
same simulated time without the host's. The words are real, so a workspace that was not zeroed misbehaves as it would.
"""

from collections.abc import Callable, Sequence
from typing import Final

import simpy

from ascemu.emulator.block import Block
from ascemu.emulator.checks import operands
from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.cache import scalar_access
from ascemu.emulator.state.gm_log import ATOMIC

SLOT_BYTES: Final = 32


class Mailbox:
    """One launch's words. Each is the first int32 of a 32-byte slot of a workspace."""

    def __init__(self) -> None:
        # By address and block: the seq of that block's latest change, and what the change vouches for.
        self._writers: dict[int, dict[int, tuple[int, Knowledge]]] = {}
        self._sleepers: dict[int, list[simpy.Event]] = {}

    def read(self, block: Block, name: str, workspace: Tensor, slot: int, site: int) -> int:
        """A slot's word as it stands, which the host or the kernel must have given a value."""
        address, allocation = _locate(block, name, workspace, slot)
        value = _word(block, address)
        is_zeroed = block.machine.gm.is_zeroed
        if (
            value == (0 if is_zeroed else -1)
            and not allocation.written.complete
            and not allocation.written.byte_map()[address - allocation.start]
        ):
            message = (
                f"{name} in {block} reads its workspace, {block.run.name_of(allocation)}, which nothing has written"
            )
            detail = Detail(message, "zero the workspace before the launch")
            block.report("uninitialized", WARNING if is_zeroed else ERROR, (site,), detail)
        return value

    def was_put(self, workspace: Tensor, slot: int) -> bool:
        return workspace.address + slot * SLOT_BYTES in self._writers

    def put(
        self, block: Block, name: str, workspace: Tensor, slot: int, change: Callable[[int], int], site: int
    ) -> None:
        """Changes a word. Whoever sees that is ordered after all that this block's scalar unit has waited for."""
        address, allocation = _locate(block, name, workspace, slot)
        link = block.chip.links["ub_to_gm"]
        block.scalar.spend(name, link.min_cycles + link.latency_cycles, site)
        block.catch_up()
        data = change(_word(block, address)).to_bytes(4, "little", signed=True).ljust(SLOT_BYTES, b"\0")
        block.scalar.cache.store_through(scalar_access(name, True, len(data)), address, data, allocation, site, ATOMIC)
        vouched = pooled(block.known, {block.index: (block.seq, *block.clocks[S][1:])})
        self._writers.setdefault(address, {})[block.index] = block.seq, vouched
        for sleeper in self._sleepers.pop(address, ()):
            sleeper.succeed()

    def wait(
        self,
        block: Block,
        name: str,
        workspace: Tensor,
        slots: Sequence[int],
        ready: Callable[[int], bool],
        site: int,
    ) -> None:
        """Holds the scalar unit until `ready` has held for each of the slots."""
        addresses = [_locate(block, name, workspace, slot)[0] for slot in slots]
        block.catch_up()
        pending = list(zip(slots, addresses, strict=True))

        def reason() -> str:
            return f"{name}: no running block sets slot {pending[-1][0]} of its workspace"

        with block.waiting_row(name, 0, site):
            while pending:
                if ready(pending[-1][0]):
                    pending.pop()
                else:
                    changed = block.machine.env.event()
                    self._sleepers.setdefault(pending[-1][1], []).append(changed)
                    block.sleep(changed, reason, site)
        seen = [item for address in addresses for item in self._writers.get(address, {}).items()]
        sources = [(index, seq) for index, (seq, _) in seen]
        block.learn(pooled({}, *(knowledge for _, (_, knowledge) in seen)), sources, site)
        link = block.chip.links["gm_to_ub"]
        block.scalar.spend(name, link.min_cycles + link.latency_cycles, site)


def _word(block: Block, address: int) -> int:
    return int.from_bytes(block.machine.arena.map[address : address + 4], "little", signed=True)


def _locate(block: Block, name: str, workspace: Tensor, slot: int) -> tuple[int, Allocation]:
    operands.require_bound(name, workspace)
    allocation = workspace.buffer
    if not isinstance(allocation, Allocation):
        raise Fault("bad-argument", f"{name}'s first workspace must be in GM")
    if slot < 0 or allocation.state or workspace.room < (slot + 1) * SLOT_BYTES:
        raise Fault(
            "use-after-free" if allocation.state else "out-of-bounds",
            f"{name} needs {(slot + 1) * SLOT_BYTES} bytes of GM workspace, and {block.run.name_of(allocation)} has "
            f"{0 if allocation.state else max(workspace.room, 0)} from there",
        )
    return workspace.address + slot * SLOT_BYTES, allocation
