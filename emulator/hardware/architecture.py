"""The pipes, memories and kinds of core of dav-2201."""

from enum import Enum
from functools import cached_property
from typing import Final

# Pipes and memories are plain integers because they index lists on every instruction.
S: Final = 0
V: Final = 1
M: Final = 2
MTE1: Final = 3
MTE2: Final = 4
MTE3: Final = 5
FIX: Final = 6
ALL: Final = 7
PIPE_NAMES: Final = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")

GM: Final = 0
UB: Final = 1
L1: Final = 2
L0A: Final = 3
L0B: Final = 4
L0C: Final = 5
BT: Final = 6
FB: Final = 7
SPACE_NAMES: Final = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "the bias table", "the fixpipe buffer")
ALIGNMENT: Final = (1, 32, 32, 512, 512, 64, 64, 128)

BLOCK_BYTES: Final = 32
L2_LINE_BYTES: Final = 512
EVENT_IDS: Final = 8
MAX_BLOCK_DIM: Final = 65535
POISON: Final = 0xFF  # NaN in every floating-point type, -1 in every signed integer


class CoreKind(Enum):
    VECTOR = "aiv"
    CUBE = "aic"

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are keys on every launch


PIPES: Final = {CoreKind.VECTOR: (S, MTE2, V, MTE3), CoreKind.CUBE: (S, MTE2, MTE1, M, FIX, MTE3)}
SPACES: Final = {CoreKind.VECTOR: (UB,), CoreKind.CUBE: (L1, L0A, L0B, L0C, BT, FB)}


class KernelType(Enum):
    """Which cores run each block of a launch."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7

    @cached_property
    def cube_cores(self) -> int:
        return int("AIC" in self.name)

    @cached_property
    def vector_cores(self) -> int:
        return int(self.name[-1]) if self.name.startswith("MIX_AIC_1") else 1 - self.cube_cores


def flag_key(source: int, target: int, event_id: int = 0) -> int:
    """One number for a flag. Add an id to the key of id 0 to get that id's key."""
    return source << 6 | target << 3 | event_id


def flag_parts(key: int) -> tuple[int, int, int]:
    """The source pipe, target pipe and id of a flag."""
    return key >> 6, key >> 3 & 7, key & 7


def event_name(key: int) -> str:
    source, target, _ = flag_parts(key)
    return f"{PIPE_NAMES[source]}_{PIPE_NAMES[target]}"


def round_up(value: int, multiple: int = BLOCK_BYTES) -> int:
    return -(-value // multiple) * multiple
