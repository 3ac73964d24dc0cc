"""What calls do besides their work, as the vendor implements them: a row for each form that is out of the ordinary.

An ordinary count form leaves a full mask in normal mode, and an ordinary mask form the mask that it is given. Neither
has a barrier or a flag.
"""

from enum import Enum
from typing import Final, NamedTuple

from ascemu.emulator.hardware.architecture import MTE3, S, V

#: Pairs of pipes, in order. V with V is a barrier, and any other pair a flag that is set and waited for.
Syncs = tuple[tuple[int, int], ...]
BARRIER: Final[Syncs] = ((V, V),)
FROM_SCALAR: Final[Syncs] = ((S, V),)
BY_SCALAR: Final[Syncs] = ((V, S), (S, V), (S, MTE3))


class Leaves(Enum):
    """The mask that a call leaves in the register."""

    USUAL = "As usual"
    FULL = "Full"
    LAST = "That of its last instruction"
    RAW = "Its `mask` argument, as bits"


class ModeRule(Enum):
    """What a call does with the mode of the mask register, or requires of it."""

    USUAL = "As usual"
    KEPT = "Kept"
    NORMAL = "Becomes normal"
    NEEDS_NORMAL = "Must be normal"


class VectorConduct(NamedTuple):
    """One row of the table "Barriers, flags and registers" in docs/reference/instructions.md, which explains it.

    `calls` and `scratch` are only text for that table. The other fields also decide what the call does.
    """

    calls: str
    before: Syncs = ()
    within: Syncs = ()
    after: Syncs = ()
    mask: Leaves = Leaves.USUAL
    mode: ModeRule = ModeRule.USUAL
    scratch: str = ""


_RESERVED: Final = "128 bytes at 184 KiB, or 64 for a 16-bit scalar"
_LAST: Final = Leaves.LAST
_NEEDS: Final = ModeRule.NEEDS_NORMAL

BY_BLOCKS: Final = VectorConduct("Brcb, Gatherb", mask=Leaves.FULL, mode=ModeRule.KEPT)
GATHER_COUNT: Final = VectorConduct("Gather with a count", mask=_LAST, mode=_NEEDS)
GATHER_MASK: Final = VectorConduct("GatherMask", mask=Leaves.RAW, mode=ModeRule.NORMAL)
SELECT_TENSORS: Final = VectorConduct(
    "Select of two tensors, with a count", BARRIER, after=BARRIER, scratch=f"{_RESERVED}; none in VSEL_CMPMASK_SPR"
)
SELECT_OTHERS: Final = VectorConduct(
    "Select with a scalar and a count, or with a mask in VSEL_CMPMASK_SPR", BARRIER, scratch="The same"
)
SELECT_MASKED: Final = VectorConduct("Select with a mask, in the other modes", BARRIER, mode=_NEEDS, scratch="The same")
SUM_COUNT: Final = VectorConduct("ReduceSum with a count", within=BARRIER, after=BY_SCALAR)
IN_PASSES: Final = VectorConduct(
    "ReduceMax, ReduceMin; ReduceSum with a mask", (), BARRIER, BY_SCALAR, _LAST, _NEEDS, "`sharedTmpBuffer`"
)
ONE_INDEXED_REPEAT: Final = VectorConduct(
    "ReduceMax and ReduceMin of one repeat, with an index", mask=_LAST, mode=_NEEDS
)
LONG_SUM: Final = VectorConduct(
    "ReduceSum with a mask, of more repeats than a repeat has lanes", (), BARRIER, (), _LAST, _NEEDS, IN_PASSES.scratch
)
INDICES: Final = VectorConduct(
    "CreateVecIndex, after the scalar unit has written its first block or, with a bit mask, its first repeat",
    FROM_SCALAR,
    mask=_LAST,
    mode=_NEEDS,
)
ADD_DEQ_RELU: Final = VectorConduct(
    "AddDeqRelu", within=BARRIER, after=BARRIER, scratch="Both sources, and 4 bytes a lane at 184 KiB, up to 8 KiB"
)
DEQ_RELU_MASKED: Final = VectorConduct("AddDeqRelu with a mask, besides", mode=ModeRule.NORMAL)
DEQ_RELU_UNSET: Final = VectorConduct("The same with `is_set_mask=False`", mask=Leaves.FULL, mode=ModeRule.NORMAL)
BILINEAR: Final = VectorConduct(
    "BilinearInterpolation", within=BARRIER, mode=ModeRule.NORMAL, scratch=IN_PASSES.scratch
)
CHANNELS: Final = VectorConduct(
    "Transpose of NCHW or NHWC, with several channels", within=BARRIER, after=BARRIER, scratch=IN_PASSES.scratch
)
LISTED_5HD: Final = VectorConduct(
    "TransDataTo5HD, after the scalar unit has read its addresses from two tensors",
    FROM_SCALAR,
    scratch="The first 32 bytes of both",
)
FULL_SORT: Final = VectorConduct(
    "Sort, in full", within=BARRIER, after=BARRIER, scratch="`tmp` holds a copy of the result"
)

CONDUCT: Final = tuple(row for row in dict(globals()).values() if isinstance(row, VectorConduct))
