"""What every vector instruction declares: the types that dav-2201 takes, the unit that times it, its overlap rule."""

from collections.abc import Iterable
from enum import Enum
from typing import Final, NamedTuple

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import (
    DataType,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    uint8,
    uint16,
    uint32,
)

#: The (destination, source) types that an instruction takes.
Types = tuple[tuple[DataType, DataType], ...]


def same(*dtypes: DataType) -> Types:
    return tuple((dtype, dtype) for dtype in dtypes)


FLOATS: Final = same(float16, float32)
NUMBERS: Final = FLOATS + same(int16, int32)
HALF_WORDS: Final = same(int16, uint16)
INTEGERS: Final = HALF_WORDS + same(int32, uint32)
WORDS: Final = same(float16, bfloat16, float32, int16, uint16, int32, uint32)
BYTES_AND_WORDS: Final = same(int8, uint8, float16, float32, int16, uint16, int32, uint32)


class Overlap(Enum):
    """How a destination may share bytes with a source."""

    SAME_LANES = "Same lanes"  # within a repeat they coincide or are apart, and as FORWARD
    FORWARD = "Forward"  # no repeat reads what an earlier one wrote
    NONE = "No"
    FREE = "Freely"


class Declaration(NamedTuple):
    """`unit` names the cost in the chip file."""

    name: str
    unit: str
    types: Types
    overlap: Overlap

    def require(self, dst: DataType, *sources: DataType) -> None:
        if len(set(sources)) > 1 or (dst, sources[0] if sources else dst) not in self.types:
            given = f"{' and '.join(map(str, sources))} to {dst}" if set(sources) - {dst} else str(dst)
            raise Fault("bad-argument", f"{self.name} takes {describe(self.types)} on this chip, not {given}")


#: Every instruction that has been declared, by its name in Ascend C. The manual's table is made from this.
INSTRUCTIONS: Final[dict[str, Declaration]] = {}


def declare(name: str, unit: str, types: Iterable[tuple[DataType, DataType]], overlap: Overlap) -> Declaration:
    entry = INSTRUCTIONS[name] = Declaration(name, unit, tuple(types), overlap)
    return entry


def describe(types: Types) -> str:
    return ", ".join(str(dst) if dst is src else f"{src} to {dst}" for dst, src in types)
