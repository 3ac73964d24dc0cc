"""The instruction: the one definition that values, checks, time and the trace all follow from.

A builder of instructions also takes the names for operands from here.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Final, NamedTuple, Protocol

import numpy as np

from ascemu.emulator.hardware.architecture import GM, UB
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.operand import READ as READ
from ascemu.emulator.memory.operand import UPDATE as UPDATE
from ascemu.emulator.memory.operand import WRITE as WRITE
from ascemu.emulator.memory.operand import Operand as Operand
from ascemu.emulator.memory.operand import packed as packed
from ascemu.emulator.memory.operand import rows as rows

#: What a flow marks the lanes with that only fill out a block.
FILLER: Final = 2


class Timing(NamedTuple):
    """An instruction holds its pipe for `occupancy` cycles and completes `latency` later.

    `penalty` is the part of the occupancy that a better layout would avoid, such as bank conflicts.
    """

    occupancy: int
    latency: int = 0
    penalty: int = 0


class Cost(Protocol):
    def timing(self, chip: Chip, instruction: "Instruction", addresses: tuple[int, ...]) -> Timing:
        """The time on `chip`, given each local operand's address. It never depends on values."""


class Flow(Enum):
    """How unwritten bytes pass from sources to destinations."""

    LANES = "each destination lane comes from the same lane of every source"
    MOVE = "the effect only moves elements, so it can move their marks too"
    ANY = "every destination lane depends on every source lane"


#: Clears the marks of results that do not depend on their unwritten sources after all. It gets each operand's marks,
#: its address and its values (None where they were not computed), and then the run-time scalars.
Settle = Callable[[Sequence[Array], Sequence[int], Sequence[Array | None], Sequence[Any]], None]


def nothing(*_: object) -> None:
    """The effect of an instruction that only stands for accesses, and leaves every byte as it was."""


class Instruction:
    """An immutable plan, reusable at any address. Builders cache theirs, since the engine keys its work on identity.

    `effect(*views, *arguments)` gets a NumPy view of each operand, then the run-time scalars that were passed to
    `Block.issue`. At most one operand is in GM.

    `flow` is a `Flow`, or a function called like `effect` on uint8 marks of the operands' shapes (0 where the lane was
    written, and all 0 in a pure destination) that fills in the destinations' marks, usually with `np.maximum`.
    With `leaves_garbage` it runs every time, and marks with 1 the lanes that the hardware leaves undefined.
    With `leaves_filler` it does too, and marks with `FILLER` the lanes whose value nobody asked for.
    Unwritten bytes do not pass through one that is `excused`, whatever its flow. A builder may also set `settle`,
    which then runs after the flow.

    `ordered` says that the hardware orders it after earlier work on its own pipe. `estimated` marks a cost that
    stands in for many real instructions. `flops` counts arithmetic operations. `whole_blocks` marks a copy that cannot
    move less than 32 bytes, and `verbatim` one whose effect is to copy one run of bytes.
    """

    def __init__(
        self,
        name: str,
        pipe: int,
        operands: Sequence[Operand],
        effect: Callable[..., Any],
        cost: Cost,
        flow: Flow | Callable[..., Any] = Flow.LANES,
        *,
        leaves_garbage: bool = False,
        leaves_filler: bool = False,
        excused: bool = False,
        ordered: bool = False,
        estimated: bool = False,
        whole_blocks: bool = False,
        verbatim: bool = False,
        flops: int = 0,
    ) -> None:
        self.name = name
        self.pipe = pipe
        self.operands = tuple(operands)
        self.effect = effect
        self.cost = cost
        self.flow = flow
        self.settle: Settle | None = None
        self.leaves_garbage = leaves_garbage
        self.leaves_filler = leaves_filler
        self.excused = excused
        self.ordered = ordered
        self.estimated = estimated
        self.whole_blocks = whole_blocks
        self.verbatim = verbatim
        self.flops = flops
        self.in_ub = any(operand.space == UB for operand in operands)
        self.gm = next((index for index, operand in enumerate(operands) if operand.space == GM), -1)

    def carry(self, lanes: Sequence[Array], arguments: Sequence[Any]) -> None:
        """Fills in the destinations' marks from the sources', as `flow` says. `lanes` has an array for each operand."""
        flow, operands = self.flow, self.operands
        if not isinstance(flow, Flow):
            flow(*lanes, *arguments)
        elif flow is Flow.MOVE:
            self.effect(*lanes, *arguments)
        else:
            sources = [marks for marks, operand in zip(lanes, operands, strict=True) if operand.reads]
            for marks, operand in zip(lanes, operands, strict=True):
                for source in sources if operand.writes else ():
                    np.maximum(marks, source if flow is Flow.LANES else source.max(), out=marks)

    def __repr__(self) -> str:
        return f"<{self.name}>"
