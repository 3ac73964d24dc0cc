"""Element-wise instructions. Adding one is a line in `OPERATIONS`."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.architecture import UB, V
from ascemu.emulator.dtypes import Array, DataType, float16, float32, int16, int32
from ascemu.emulator.errors import Fault
from ascemu.emulator.instruction import READ, WRITE, Instruction, packed
from ascemu.emulator.timing.costs import VectorCost

REPEAT_BYTES: Final = 256
ARITHMETIC: Final = (float16, float32, int16, int32)


class Elementwise(NamedTuple):
    """`function(*sources, *scalars, out=...)` gives the lanes; `unit` names the cost in the chip file."""

    function: Callable[..., Any]
    sources: int
    dtypes: tuple[DataType, ...]
    unit: str


OPERATIONS: Final = {
    "Add": Elementwise(np.add, 2, ARITHMETIC, "vadd"),
    "Sub": Elementwise(np.subtract, 2, ARITHMETIC, "vsub"),
    "Mul": Elementwise(np.multiply, 2, ARITHMETIC, "vmul"),
    "Adds": Elementwise(np.add, 1, ARITHMETIC, "vadds"),
    "Muls": Elementwise(np.multiply, 1, ARITHMETIC, "vmuls"),
    "Duplicate": Elementwise(np.positive, 0, ARITHMETIC, "vectordup"),
}


@lru_cache(maxsize=4096)
def counted(name: str, count: int, dtype: DataType, *source_types: DataType) -> Instruction | None:
    """The count form: the first `count` elements of each tensor."""
    function, sources, dtypes, unit = OPERATIONS[name]
    if dtype not in dtypes or any(other is not dtype for other in source_types):
        given = ", ".join(map(str, (dtype, *source_types)))
        raise Fault(
            "bad-argument", f"{name} takes tensors of one type out of {', '.join(map(str, dtypes))}, not {given}"
        )
    if count < 0:
        raise Fault("bad-argument", f"{name}'s count is {count}")
    if count == 0:
        return None

    def effect(dst: Array, *inputs: Any) -> None:
        function(*inputs, out=dst)

    operands = [packed(WRITE, UB, dtype, count), *[packed(READ, UB, dtype, count)] * sources]
    cost = VectorCost(unit, dtype.bits, -(-count * dtype.sizeof() // REPEAT_BYTES), ((1, 8),) * len(operands))
    return Instruction(name, V, operands, effect, cost, flops=count)
