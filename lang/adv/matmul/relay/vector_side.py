"""A vector core's end of the relay: it sends requests, and moves data between its UB and the cube core."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import (
    BLOCK_BYTES,
    GM,
    L1,
    MTE2,
    MTE3,
    UB,
    V,
    flag_key,
    round_up,
)
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.copy import padded_store
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.library.queues import RootPool
from ascemu.emulator.memory.tensor import MemoryRange, Tensor
from ascemu.emulator.sync.cross_core import Message
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.relay.link import MatmulLink, Ticket, Work
from ascemu.lang.adv.matmul.relay.queues import MatmulRequest, queues_of
from ascemu.lang.calling.origin import here
from ascemu.lang.cube.copies import RouteToL1
from ascemu.lang.memory import forms
from ascemu.lang.memory.copy import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    data_copy,
    data_copy_pad,
    rows_of,
)
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress, GlobalTensor
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

_STAGING_ALIGNMENT = 512
#: A card builds each request in this many bytes at the end of UB.
_REQUEST_BYTES = 128


@lru_cache(maxsize=256)
def _unchecked(store: Instruction | None) -> Instruction | None:
    """`store`, for bytes that may never be read: it does not matter that some are unwritten."""
    return store and Instruction(
        store.name, store.pipe, store.operands, store.effect, store.cost, store.flow, excused=True
    )


class VectorLink(MatmulLink):
    """A vector core's link. Data between its UB and the cube core goes through its share of the system workspace."""

    active = True
    remote = True

    def __init__(self, block: Block, workspace: GlobalAddress | None) -> None:
        super().__init__(block)
        self._workspace: BaseTensor | None = None
        self._places: dict[Hashable, tuple[int, int]] = {}
        self._free = self._end = 0
        self._unanswered: object = None  # the latest work that this core has not seen finished
        self._copied_in = False
        self._tscm: dict[MemoryRange, BaseTensor] = {}
        self._filling: Ticket | None = None
        block.relay = self._relay
        block.state(RouteToL1).copy = self._copy_to_l1
        if workspace is not None:
            self._workspace = tensor = GlobalTensor()
            tensor.set_global_buffer(workspace)
            block.run.scratch.add(tensor.buffer)
            if tensor.room < SYSTEM_WORKSPACE_BYTES:
                message = f"the system workspace has {tensor.room} bytes; Matmul may use {SYSTEM_WORKSPACE_BYTES}"
                block.report("capacity", WARNING, (here()[1],), Detail(message, "allocate 16 MiB for it"))
            cores = block.run.block_dim * block.run.kernel_type.vector_cores
            share = min(tensor.room, SYSTEM_WORKSPACE_BYTES) // cores // _STAGING_ALIGNMENT * _STAGING_ALIGNMENT
            self._free, self._end = block.block_idx * share, (block.block_idx + 1) * share

    def submit(self, work: Sequence[Work], together: bool = False, reply: bool = True) -> list[Ticket]:
        block, site = here()
        queues = queues_of(block)
        pipe = RootPool.current(block)
        if pipe is not None and pipe.next[UB] > block.chip.ub_bytes - _REQUEST_BYTES:
            message = f"a buffer reaches into the last {_REQUEST_BYTES} bytes of UB, which a Matmul request overwrites"
            repair = "use no more UB than GetCoreMemSize reports"
            block.report("capacity", WARNING, (site,), Detail(message, repair))
        # A request follows this core's stores, and the loads of a staged result that the next one will overwrite.
        messages = [Message(block, unit, "Matmul request", site) for unit in (MTE3, MTE2)[: 1 + self._copied_in]]
        for sent in messages:
            sent.arrived.callbacks.append(queues.ring)
        tickets = super().submit(work) if reply else []
        queues.by_core[block.sub_block_idx].append(MatmulRequest(work, tickets, messages, together, site))
        self._unanswered, self._copied_in = tickets[-1] if tickets else work, False
        return tickets

    def wait(self, ticket: Ticket) -> None:
        block, site = here()
        if ticket.reply is None:
            block.sleep(ticket.issued, f"{block.group[0]} to answer its Matmul request".__str__, site)
        assert ticket.reply is not None
        ticket.reply.receive(block, "Matmul wait for the result", site)
        if ticket is self._unanswered:
            self._unanswered = None

    def release(self, owner: object) -> None:
        self.submit([lambda engine: engine.release(owner)], reply=False)

    def _relay(self, instruction: Instruction, site: int, tensors: Sequence[Tensor], arguments: Sequence[Any]) -> None:
        """Has the cube core run a copy from GM into this core's TSCM."""
        if instruction.pipe != MTE2 or [tensor.space for tensor in tensors] != [L1, GM]:
            return
        target, source = tensors[0], view(tensors[1], tensors[1].dtype)
        if target.room < instruction.operands[0].end or target.buffer.state:
            raise Fault("out-of-bounds", f"{instruction.name} writes outside the live bytes of {target.describe()}")
        buffer, offset, dtype = target.buffer, target.address - target.buffer.start, target.dtype

        def work(engine: Engine) -> None:
            if buffer not in self._tscm:
                self._tscm[buffer] = engine.memories.set_aside(buffer.end - buffer.start)
            engine.fill_l1(instruction, (view(self._tscm[buffer], dtype, offset), source), arguments)

        self._filling = self.submit([work])[0]

    def _copy_to_l1(self, dst: BaseTensor, src: BaseTensor, count: int, params: Any, rows: Any) -> None:
        """Copies from UB to the system workspace, and from there to L1, which `_relay` passes to the cube core."""
        data_copy(view(dst, dst.dtype), self.send(dst.address, src, count, rows), params)

    def in_l1(self, tensor: BaseTensor) -> BaseTensor:
        if tensor.buffer not in self._tscm and self._filling is not None:  # its first copy gives it a place
            self.wait(self._filling)
        if tensor.buffer not in self._tscm:
            raise Fault("uninitialized", f"nothing was copied into {tensor.describe()} since Matmul was registered")
        return view(self._tscm[tensor.buffer], tensor.dtype, tensor.address - tensor.buffer.start)

    def staging(self, key: Hashable, dtype: DataType, count: int) -> BaseTensor:
        if self._workspace is None:
            raise Fault("bad-argument", "a matrix in UB goes through the system workspace, and Matmul was given none")
        size = round_up(count * dtype.bits // 8, _STAGING_ALIGNMENT)
        start, room = self._places.get(key, (0, 0))
        if size > room:
            if self._free + size > self._end:
                message = (
                    f"{size} more bytes on their way to or from UB do not fit this core's share of the system workspace"
                )
                raise Fault("capacity", message, "launch fewer blocks, or keep less in UB")
            start, self._free = self._free, self._free + size
            self._places[key] = start, size
        return view(self._workspace, dtype, start)

    def send(self, key: Hashable, tensor: BaseTensor, count: int, rows: Any = None, spare: bool = False) -> BaseTensor:
        if self._unanswered is not None and key in self._places:  # the cube core may still be reading the last copy
            self.wait(*self.submit([Engine.settle]))
        staged = self.staging(key, tensor.dtype, count)
        self._flag(V, MTE3)
        block, site = here()
        size = tensor.dtype.numpy.itemsize
        params = rows or DataCopyExtParams(1, count * tensor.dtype.bits // 8)
        plan = padded_store(size, *rows_of(block, site, forms.PADDED_STORE, params))
        block.issue(_unchecked(plan) if spare else plan, site, (staged, tensor))
        return staged

    def receive(self, tensor: BaseTensor, source: BaseTensor, runs: int, run: int, pitch: int) -> None:
        size = tensor.dtype.sizeof()
        if runs == 1 or pitch == run:
            runs, run, pitch = 1, runs * run, runs * run
        elif pitch * size % BLOCK_BYTES:
            message = f"rows of C in UB are {pitch * size} bytes apart, which is not a multiple of {BLOCK_BYTES}"
            raise Fault("misaligned", message, "give C the format ND_ALIGN")
        gap = max(pitch * size - round_up(run * size), 0) // BLOCK_BYTES
        padding = DataCopyPadExtParams(tensor.dtype, False, 0, 0, 0)
        data_copy_pad(tensor, source, DataCopyExtParams(runs, run * size, 0, gap), padding)
        self._copied_in = True

    def receive_rows(self, tensor: BaseTensor, source: BaseTensor, rows: Sequence[int]) -> None:
        height, width, source_gap, gap = rows
        size = tensor.dtype.sizeof()
        padding = DataCopyPadExtParams(tensor.dtype, True, 0, -width % (BLOCK_BYTES // size), 0)
        data_copy_pad(tensor, source, DataCopyExtParams(height, width * size, source_gap, gap), padding)
        self._copied_in = True

    def arrived(self) -> None:
        self._flag(MTE2, V)

    def _flag(self, source: int, target: int) -> None:
        block, site = here()
        key = RootPool.of(block).peek_id(block, flag_key(source, target))
        block.set_flag(key, site)
        block.wait_flag(key, site)
