"""What the Matmul object can ask of its core's link to the cube, whichever kind of core that is."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import attrs
import simpy

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.sync.cross_core import Message
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.memory.tensor import BaseTensor

#: A piece of a product, for the cube core to carry out.
Work = Callable[[Engine], object]


@attrs.define
class Ticket:
    """One piece of a request. `issued` triggers when the cube core has sent `reply`."""

    issued: simpy.Event
    reply: Message | None = None


class MatmulLink:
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
