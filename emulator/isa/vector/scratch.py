"""For calls that are several instructions on the card: a result that is stored late, and scratch that is spoilt."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import POISON, UB, V
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array, uint8
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import WRITE, Flow, Instruction, Timing, packed
from ascemu.emulator.isa.vector.lanes import store
from ascemu.emulator.memory.cells import NEVER_WRITTEN

#: The start of the 8 KiB of UB that calls help themselves to, and their size.
RESERVED_ADDRESS: Final = 184 * 1024
RESERVED_BYTES: Final = 8 * 1024


class _Counted(NamedTuple):
    """The cost of a step whose time is counted in another."""

    def timing(self, chip: Chip, instruction: Instruction, addresses: tuple[int, ...]) -> Timing:
        return Timing(1)


@lru_cache(maxsize=1024)
def spoil(name: str, size_bytes: int) -> Instruction:
    """Leaves bytes that no kernel may rely on."""
    operands = [packed(WRITE, UB, uint8, size_bytes)]
    return Instruction(
        name, V, operands, lambda x: x.fill(POISON), _Counted(), lambda x: x.fill(NEVER_WRITTEN), leaves_garbage=True
    )


@lru_cache(maxsize=4096)
def in_two(plan: Instruction) -> tuple[Instruction, Instruction]:
    """A plan as one step on all but its first operand, and one that stores the result there.

    Both take one more argument: a dictionary, in which the result waits.
    """
    dst, *others = plan.operands

    def lanewise(out: Array, *inputs: Any) -> None:
        out[...] = np.maximum.reduce(inputs[: len(others)])

    def kept(function: Callable[..., Any], dtype: Any, key: str) -> Callable[..., None]:
        def run(*inputs: Any) -> None:
            inputs[-1][key] = out = np.zeros(dst.shape, dtype)
            function(out, *inputs[:-1])

        return run

    def stored(key: str) -> Callable[..., None]:
        return lambda out, result: store(out, result[key], dst.mask)

    assert isinstance(plan.cost, VectorCost)
    flow = lanewise if isinstance(plan.flow, Flow) else plan.flow
    work = Instruction(
        plan.name,
        V,
        others,
        kept(plan.effect, dst.dtype, "values"),
        plan.cost._replace(blocks=plan.cost.blocks[1:]),
        kept(flow, np.uint8, "marks"),
        leaves_garbage=True,
        estimated=plan.estimated,
        flops=plan.flops,
    )
    name = f"{plan.name} (its result)"
    return work, Instruction(name, V, [dst], stored("values"), _Counted(), stored("marks"), leaves_garbage=True)
