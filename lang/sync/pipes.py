"""Synchronisation between the pipes of one core."""

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import ALL, S, flag_key
from ascemu.lang.calling.events import checked_id, flag_of, pipe_of
from ascemu.lang.calling.expect import member
from ascemu.lang.calling.origin import here
from ascemu.lang.enums import HardEvent, MemDsbT, PipeID

__all__ = ["TQueSync", "data_sync_barrier", "init_soc_state", "pipe_barrier", "set_flag", "wait_flag"]


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    block, site = here()
    block.set_flag(flag_of("set_flag", event, event_id), site)


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    block, site = here()
    block.wait_flag(flag_of("wait_flag", event, event_id), site)


def pipe_barrier(pipe: PipeID) -> None:
    block, site = here()
    if member("pipe_barrier", "pipe", pipe, PipeID) is PipeID.PIPE_S:
        raise Fault("bad-argument", "a barrier on PIPE_S is illegal: the scalar unit orders itself")
    block.barrier(pipe_of(pipe), site)


def data_sync_barrier(arg0: MemDsbT) -> None:
    """Holds the scalar unit until its earlier accesses to UB, GM or both are complete."""
    block, site = here()
    arg0 = member("data_sync_barrier", "arg0", arg0, MemDsbT)
    block.scalar.spend(f"DataSyncBarrier {arg0.name}", block.chip.scalar_write_cycles, site)
    if arg0 == MemDsbT.ALL:
        block.barrier(ALL, site)
    elif arg0 == MemDsbT.UB:
        block.scalar_learns(block.vouched(S))


def init_soc_state() -> None:
    """Puts the mask and the atomic mode back to their defaults. Saturation and the cube's modes stay."""
    here()[0].registers.reset()


class TQueSync:
    """Flags between two pipes that are named instead of an event."""

    def __init__(self, src: PipeID, dst: PipeID) -> None:
        src, dst = member("TQueSync", "src", src, PipeID), member("TQueSync", "dst", dst, PipeID)
        self._event = flag_key(pipe_of(src), pipe_of(dst))

    def set_flag(self, id: int) -> None:
        block, site = here()
        block.set_flag(self._event + checked_id("set_flag", id), site)

    def wait_flag(self, id: int) -> None:
        block, site = here()
        block.wait_flag(self._event + checked_id("wait_flag", id), site)
