"""Integer results that are the same whatever an unwritten source holds, such as `x - x` and `x * 0`.

A plan's flow takes a result for garbage if any lane that it came from is unwritten. The functions here are a plan's
`settle`, which runs after the flow and clears the marks of these results. Floats have no such results, because
unwritten bytes may be a NaN.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Operand, Settle


def same_elements(operands: Sequence[Operand], addresses: Sequence[int]) -> Array:
    """The lanes in which the two sources, which follow the destination, are one element of memory."""
    same: Array = operands[1].offsets() + addresses[1] == operands[2].offsets() + addresses[2]
    return same


def cancelling(operands: Sequence[Operand]) -> Settle:
    """For an operation that gives a constant when its two sources are equal."""

    def settle(marks: Sequence[Array], addresses: Sequence[int], *_: Any) -> None:
        marks[0][same_elements(operands, addresses)] = 0

    return settle


def absorbing(operands: Sequence[Operand], value: float) -> Settle:
    """For an operation whose result is fixed once its scalar, or a written lane of either source, has a certain value.

    An infinite `value` stands for that end of the type's range.
    """
    limits = np.iinfo(operands[1].dtype)
    decisive = min(max(value, limits.min), limits.max)

    def settle(
        marks: Sequence[Array], _: Sequence[int], values: Sequence[Array | None], scalars: Sequence[Any]
    ) -> None:
        if scalars:
            if scalars[0] == decisive:
                marks[0].fill(0)
            return
        for source_marks, source in zip(marks[1:], values[1:], strict=True):
            if source is not None:
                marks[0][(source_marks == 0) & (source == decisive)] = 0

    return settle
