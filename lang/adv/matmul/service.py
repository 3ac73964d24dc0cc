"""How a Matmul call reaches the cube: directly on a cube core, or as a request from a vector core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import attrs
import simpy

from ascemu.emulator.block import Block
from ascemu.emulator.core.queues import TPipe
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import (
    BLOCK_BYTES,
    FIX,
    GM,
    L1,
    MTE2,
    MTE3,
    UB,
    CoreKind,
    V,
    flag_key,
    round_up,
)
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.copy import padded_store
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.tensor import Buffer, Tensor
from ascemu.emulator.sync.cross_core import Message
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.adv.matmul.memories import Memories, view
from ascemu.lang.calling.origin import here
from ascemu.lang.cube import Nd2NzParams
from ascemu.lang.memory import forms
from ascemu.lang.memory.copy import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyParams,
    data_copy,
    data_copy_pad,
    rows_of,
)
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress, GlobalTensor
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

Work = Callable[[Engine], object]


_STAGING_ALIGNMENT = 512
#: A card builds each request in this many bytes at the end of UB.
_REQUEST_BYTES = 128


@attrs.define
class Ticket:
    """One piece of a request. `issued` triggers when the cube core has sent `reply`."""

    issued: simpy.Event
    reply: Message | None = None


@attrs.frozen
class Request:
    """Work for the cube core, which may start when all of `messages` have arrived."""

    work: Sequence[Work]
    tickets: Sequence[Ticket]
    messages: Sequence[Message]
    together: bool
    site: int


class Mailbox:
    """The requests of one AI Core's vector cores, each core's in order."""

    def __init__(self) -> None:
        self.queues: tuple[deque[Request], ...] = (deque(), deque())
        self.bell: simpy.Event | None = None

    def ring(self, _: object = None) -> None:
        if self.bell is not None and not self.bell.triggered:
            self.bell.succeed()


class _Mailboxes(dict[int, Mailbox]):
    """A launch's mailboxes, by the index of the cube core's block."""


def _mailbox(block: Block) -> Mailbox:
    mailboxes: _Mailboxes = block.run.state(_Mailboxes)
    return mailboxes.setdefault(block.group[0].index, Mailbox())


@lru_cache(maxsize=256)
def _unchecked(store: Instruction | None) -> Instruction | None:
    """`store`, for bytes that may never be read: it does not matter that some are unwritten."""
    return store and Instruction(
        store.name, store.pipe, store.operands, store.effect, store.cost, store.flow, excused=True
    )


class Link:
    """The link of a core that takes no part: a vector core of a cube-only kernel, which ends as it registers."""

    active = False
    remote = False

    def __init__(self, block: Block) -> None:
        self.block = block
        self.objects = 0

    def submit(self, work: Sequence[Work], together: bool = False, reply: bool = True) -> list[Ticket]:
        """Has `work` done in order, with a ticket for each piece. Work `together` waits for every vector core."""
        return [Ticket(self.block.machine.env.event()) for _ in work]

    def wait(self, ticket: Ticket) -> None:
        """Holds this core until the ticket's result is in memory. A cube core orders its own pipes, and goes on."""

    def serve(self) -> bool:
        """What a core does once its objects are registered. True if that was all of its work."""
        return not self.active

    def release(self, owner: object) -> None:
        """Gives up the tile that `owner` left in L0C."""

    def in_l1(self, tensor: BaseTensor) -> BaseTensor:
        """Where a tensor of this core's in L1 lies on the cube core."""
        return tensor

    def staging(self, key: Hashable, dtype: DataType, count: int) -> BaseTensor:
        """GM for `count` elements on their way between UB and the cube core."""
        raise Fault("bad-argument", "a cube core has no UB", "keep the matrices in GM, or call from a vector core")

    def send(self, key: Hashable, tensor: BaseTensor, count: int, rows: Any = None, spare: bool = False) -> BaseTensor:
        """`count` elements in GM that are copied from a tensor in UB: its first, or the `rows` of a DataCopyPad.

        With `spare`, the caller answers for any that are unwritten.
        """
        return self.staging(key, tensor.dtype, count)

    def receive(self, tensor: BaseTensor, source: BaseTensor, runs: int, run: int, pitch: int) -> None:
        """Starts to copy `runs` times `run` elements from GM to UB, where they start `pitch` elements apart."""
        self.staging(None, tensor.dtype, run)

    def receive_rows(self, tensor: BaseTensor, source: BaseTensor, rows: Sequence[int]) -> None:
        """Like `receive`, for a height, a width and the two gaps of DataCopyPad. Zeros fill each row's last block."""
        self.staging(None, tensor.dtype, 0)

    def arrived(self) -> None:
        """Holds vector instructions until what `receive` copied is in UB."""


class CubeLink(Link):
    """A cube core's own link. In a mixed kernel it serves the vector cores, or with `dual` keeps in step with them."""

    active = True

    def __init__(self, block: Block, serves: bool, dual: bool) -> None:
        super().__init__(block)
        self.serves, self.dual = serves, dual
        self._engine: Engine | None = None
        self._last = -1  # the vector core that was served last

    def _run(self, work: Work, site: int) -> None:
        block = self.block
        outer, block.site = block.site, site
        if self._engine is None or self._engine.memories.stale:
            self._drain()
            self._engine = Engine(Memories(block))
            block.at_exit.append(self._drain)
        work(self._engine)
        block.site = outer  # not after a fault, which is reported at the request's line

    def _drain(self) -> None:
        if self._engine is not None:
            self.block.site = self._engine.memories.pipe.site
            self._engine.memories.drain()

    def submit(self, work: Sequence[Work], together: bool = False, reply: bool = True) -> list[Ticket]:
        _, site = here()
        partners = self._next(site) if self.dual else []
        for piece in work:
            self._run(piece, site)
        self._answer(partners, 0, site)
        return super().submit(work)

    def release(self, owner: object) -> None:
        if self._engine is not None:
            self._engine.release(owner)

    def serve(self) -> bool:
        if not self.serves:
            return False
        _, site = here()
        while requests := self._next(site):
            for index, piece in enumerate(requests[0].work):
                self._run(piece, requests[0].site)
                self._answer(requests, index, requests[0].site)
        return True

    def _answer(self, requests: list[Request], index: int, site: int) -> None:
        tickets = [request.tickets[index] for request in requests if request.tickets]
        reply = Message(self.block, FIX, "Matmul reply", site) if tickets else None
        for ticket in tickets:
            ticket.reply = reply
            ticket.issued.succeed()

    def _next(self, site: int) -> list[Request]:
        """The next request, or one from each vector core if they go together. Empty when all have ended."""
        block, mailbox = self.block, _mailbox(self.block)
        clients = list(zip(block.group[1:], mailbox.queues, strict=False))
        if self._last < 0:
            self._last = len(clients) - 1
            for client, _ in clients:
                if not client.ended.triggered:
                    client.ended.callbacks.append(mailbox.ring)
        block.catch_up()
        while True:
            live = [index for index, (client, queue) in enumerate(clients) if queue or not client.ended.triggered]
            if not live:
                return []
            if self._engine is not None and self._engine.holding and self._last in live:
                live = [self._last]  # its tile is in L0C until it takes it out
            heads = {index: queue[0] for index in live if (queue := mailbox.queues[index])}
            ready = [index for index, head in heads.items() if all(sent.arrived.triggered for sent in head.messages)]
            alone = [index for index in ready if not heads[index].together]
            if alone or ready == live:
                break
            mailbox.bell = block.machine.env.event()
            names = " or ".join(str(clients[index][0]) for index in live if index not in ready)
            block.sleep(mailbox.bell, f"a Matmul request from {names}".__str__, site)
        chosen = [min(alone, key=lambda index: index == self._last)] if alone else ready
        self._last = chosen[0]
        requests = [mailbox.queues[index].popleft() for index in chosen]
        for request in requests:
            for message in request.messages:
                message.receive(block, "Matmul wait for a request", request.site)
        return requests


class VectorLink(Link):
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
        self._tscm: dict[Buffer, BaseTensor] = {}
        self._filling: Ticket | None = None
        block.relay = self._relay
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
        mailbox = _mailbox(block)
        pipe = TPipe.current(block)
        if pipe is not None and pipe.next[UB] > block.chip.ub_bytes - _REQUEST_BYTES:
            message = f"a buffer reaches into the last {_REQUEST_BYTES} bytes of UB, which a Matmul request overwrites"
            repair = "use no more UB than GetCoreMemSize reports"
            block.report("capacity", WARNING, (site,), Detail(message, repair))
        # A request follows this core's stores, and the loads of a staged result that the next one will overwrite.
        messages = [Message(block, unit, "Matmul request", site) for unit in (MTE3, MTE2)[: 1 + self._copied_in]]
        for sent in messages:
            sent.arrived.callbacks.append(mailbox.ring)
        tickets = super().submit(work) if reply else []
        mailbox.queues[block.sub_block_idx].append(Request(work, tickets, messages, together, site))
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
        key = TPipe.of(block).peek_id(block, flag_key(source, target))
        block.set_flag(key, site)
        block.wait_flag(key, site)


class _State:
    cube_only = False
    link: Link | None = None


def set_cube_only() -> None:
    """ASCENDC_CUBE_ONLY for this block: a cube core runs its own Matmul calls, and a vector core's do nothing."""
    here()[0].state(_State).cube_only = True


def copy_to_tscm(block: Block, site: int, dst: BaseTensor, src: BaseTensor, params: Any, rows: Any = None) -> None:
    """DataCopy from UB to L1, or DataCopyPad of `rows`. Lacking that path, it goes through the system workspace."""
    link = block.state(_State).link
    if not isinstance(link, VectorLink):
        raise NotEmulated("a copy from UB to L1 before a Matmul is registered", "it needs the system workspace")
    if isinstance(params, Nd2NzParams):
        last = (params.nd_num - 1) * params.src_nd_matrix_stride + (params.n_value - 1) * params.src_d_value
        count = last + params.d_value
    elif isinstance(params, DataCopyParams):
        blocks = params.block_count * (params.block_len + params.src_stride) - params.src_stride
        count = blocks * BLOCK_BYTES * 8 // src.dtype.bits
    else:
        count = int(params)
    if count > 0:
        data_copy(view(dst, dst.dtype), link.send(dst.address, src, count, rows), params)


def link_for(pipe: Any, workspace: GlobalAddress | None, registering: bool = False, dual: bool = False) -> Link:
    """The running core's link, which all of its Matmul objects share."""
    block, _ = here()
    state = block.state(_State)
    if pipe is not None and not hasattr(pipe, "init_buffer"):
        raise TypeError(f"Matmul takes its buffers from a TPipe, not from {pipe!r}")
    if workspace is not None and not isinstance(workspace, GlobalAddress):
        raise TypeError(f"the system workspace is a GlobalAddress, not {workspace!r}")
    if state.link is None:
        mixed = len(block.group) > 1 and (dual or not state.cube_only)
        if block.core.kind is CoreKind.CUBE:
            state.link = CubeLink(block, serves=mixed and registering and not dual, dual=mixed and dual)
        elif not block.run.kernel_type.cube_cores:
            message = f"Matmul needs a cube core, and a launch of type {block.run.kernel_type.name} has none"
            raise Fault("bad-argument", message, "launch it as a mixed or a cube-only kernel")
        elif not mixed:
            state.link = Link(block)
        elif registering:
            state.link = VectorLink(block, workspace)
        else:
            raise Fault("bad-argument", "this Matmul object is not registered", "call register_matmul first")
    return state.link
