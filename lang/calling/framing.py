"""What each call that is made of several instructions issues before and after its own work, and what it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple

from ascemu.emulator.block import Block
from ascemu.emulator.hardware.architecture import ALL
from ascemu.emulator.hardware.dtypes import int32
from ascemu.emulator.library.queues import RootPool
from ascemu.lang.calling.events import EVENTS
from ascemu.lang.enums import HardEvent


class Framing(NamedTuple):
    """A step is `PIPE_ALL`, for a barrier, or the name of an event, for a set and its wait."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    resets_mask: bool = False
    ends_atomic: bool = False


_ALL: Final = ("PIPE_ALL",)
FRAMES: Final = {
    "SyncAll": Framing(_ALL),
    "IBSet": Framing(_ALL, _ALL),
    "IBWait": Framing(_ALL, _ALL),
    "InitDetermineComputeWorkspace": Framing(_ALL, _ALL),
    "WaitPreBlock": Framing(_ALL, _ALL),
    "NotifyNextBlock": Framing(_ALL, _ALL, resets_mask=True),
    "GroupBarrier::Arrive": Framing(ends_atomic=True),
    "GroupBarrier::Wait": Framing(ends_atomic=True),
    "InitOutput": Framing(resets_mask=True),
    "WriteSpmBuffer": Framing(("V_MTE3", "MTE2_MTE3"), ("MTE3_MTE2", "MTE3_V")),
    "ReadSpmBuffer": Framing(("V_MTE2",), ("MTE2_V", "MTE2_MTE3")),
}


def step(block: Block, name: str, site: int) -> None:
    """Issues one step. An event takes the id that FetchEventID gives."""
    if name == "PIPE_ALL":
        block.barrier(ALL, site)
    else:
        key = RootPool.of(block).peek_id(block, EVENTS[HardEvent[name]])
        block.set_flag(key, site)
        block.wait_flag(key, site)


@contextmanager
def framed(call: str, block: Block, site: int) -> Iterator[None]:
    """Puts a call's frame around its work."""
    frame, registers = FRAMES[call], block.registers
    for name in frame.before:
        step(block, name, site)
    yield
    for name in frame.after:
        step(block, name, site)
    if frame.resets_mask:
        registers.reset_mask()
    if frame.ends_atomic:
        registers.atomic, registers.atomic_site, registers.atomic_type = None, 0, int32
