"""The few steps that compiled modules take in C, from `native/ascemu/emulator/primitives.pxd`, as plain Python.

Call them as `primitives.name(...)`, which is the form that Cython replaces.
"""

import struct
import sys
from operator import attrgetter
from types import FrameType

_ROW = struct.Struct("<4I3q").pack
_CHARGE = struct.Struct("<2I").pack
_ENTRY = struct.Struct("<q9I2BH").pack


def append_row(rows: bytearray, seq: int, code: int, site: int, extra: int, issue: int, start: int, end: int) -> None:
    """Adds a `trace.ROW`."""
    rows += _ROW(seq, code, site, extra, issue, start, end)


def append_charge(charges: bytearray, seq: int, cycles: int) -> None:
    """Adds a pair to `BlockTrace.charges`."""
    charges += _CHARGE(seq, cycles)


def append_entry(
    log: bytearray, address: int, allocation: int, code: int, site: int, block: int, seq: int, mte2: int, mte3: int,
    fix: int, pipe: int, kind: int, variant: int,
) -> None:  # fmt: skip
    """Adds a `gm_log.ENTRY` that begins and ends at one instruction."""
    log += _ENTRY(address, allocation, code, site, block, seq, seq, mte2, mte3, fix, pipe, kind, variant)


def all_zero(memory: memoryview, start: int, end: int) -> bool:
    return bytes(end - start).startswith(memory[start:end])


def zero(memory: memoryview, start: int, end: int) -> None:
    memory[start:end] = bytes(end - start)


def calling_frame() -> FrameType:
    """The frame that called the caller of this function's caller. Compiled functions have none, so skip none."""
    return sys._getframe(3)


identity = id
code_of = attrgetter("f_code")
offset_of = attrgetter("f_lasti")
caller_of = attrgetter("f_back")
