"""The cube core's end of the relay: it takes requests in turn, carries them out and replies."""

from __future__ import annotations

from collections.abc import Sequence

from ascemu.emulator.block import Block
from ascemu.emulator.hardware.architecture import (
    FIX,
)
from ascemu.emulator.sync.cross_core import Message
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.adv.matmul.memories import Memories
from ascemu.lang.adv.matmul.relay.link import MatmulLink, Ticket, Work
from ascemu.lang.adv.matmul.relay.queues import MatmulRequest, queues_of
from ascemu.lang.calling.origin import here


class CubeLink(MatmulLink):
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

    def _answer(self, requests: list[MatmulRequest], index: int, site: int) -> None:
        tickets = [request.tickets[index] for request in requests if request.tickets]
        reply = Message(self.block, FIX, "Matmul reply", site) if tickets else None
        for ticket in tickets:
            ticket.reply = reply
            ticket.issued.succeed()

    def _next(self, site: int) -> list[MatmulRequest]:
        """The next request, or one from each vector core if they go together. Empty when all have ended."""
        block, queues = self.block, queues_of(self.block)
        clients = list(zip(block.group[1:], queues.by_core, strict=False))
        if self._last < 0:
            self._last = len(clients) - 1
            for client, _ in clients:
                if not client.ended.triggered:
                    client.ended.callbacks.append(queues.ring)
        block.catch_up()
        while True:
            live = [index for index, (client, queue) in enumerate(clients) if queue or not client.ended.triggered]
            if not live:
                return []
            if self._engine is not None and self._engine.holding and self._last in live:
                live = [self._last]  # its tile is in L0C until it takes it out
            heads = {index: queue[0] for index in live if (queue := queues.by_core[index])}
            ready = [index for index, head in heads.items() if all(sent.arrived.triggered for sent in head.messages)]
            alone = [index for index in ready if not heads[index].together]
            if alone or ready == live:
                break
            queues.bell = block.machine.env.event()
            names = " or ".join(str(clients[index][0]) for index in live if index not in ready)
            block.sleep(queues.bell, f"a Matmul request from {names}".__str__, site)
        chosen = [min(alone, key=lambda index: index == self._last)] if alone else ready
        self._last = chosen[0]
        requests = [queues.by_core[index].popleft() for index in chosen]
        for request in requests:
            for message in request.messages:
                message.receive(block, "Matmul wait for a request", request.site)
        return requests
