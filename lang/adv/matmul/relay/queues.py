"""The requests that wait for a cube core."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import attrs
import simpy

from ascemu.emulator.block import Block
from ascemu.emulator.sync.cross_core import Message
from ascemu.lang.adv.matmul.relay.link import Ticket, Work


@attrs.frozen
class MatmulRequest:
    """Work for the cube core, which may start when all of `messages` have arrived."""

    work: Sequence[Work]
    tickets: Sequence[Ticket]
    messages: Sequence[Message]
    together: bool
    site: int


class RequestQueues:
    """A queue for each vector core of one AI Core. The cube core sleeps on `bell` while it has nothing to do."""

    def __init__(self) -> None:
        self.by_core: tuple[deque[MatmulRequest], ...] = (deque(), deque())
        self.bell: simpy.Event | None = None

    def ring(self, _: object = None) -> None:
        if self.bell is not None and not self.bell.triggered:
            self.bell.succeed()


class _QueuesByCube(dict[int, RequestQueues]):
    """A launch's queues, by the index of the cube core's block."""


def queues_of(block: Block) -> RequestQueues:
    """Those of the AI Core on which `block` runs."""
    every: _QueuesByCube = block.run.state(_QueuesByCube)
    return every.setdefault(block.group[0].index, RequestQueues())
