"""Which of the measured kernels a launch is like, and how far off the model was on those."""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.emulator.hardware.architecture import KernelType

ERRORS: Final = Path(__file__).with_name("errors.csv")
SHORT_US: Final = 10
_VECTOR_LIMITS: Final = {"S": "scalar work", "V": "vector work"}


class ErrorRange(NamedTuple):
    """The lowest and highest error in task time, as fractions, over the measurements of some kernels."""

    kernels: str
    measurements: int
    set_aside: int  # how many of them the model was not fitted to
    lowest: float
    highest: float


def likeness(kernel_type: KernelType, busy: Mapping[str, float], task_us: float) -> str:
    """A name for the kernels of one kind of core, and for vector kernels of one length and busiest pipe."""
    if kernel_type.cube_cores:
        return "mixed kernels" if kernel_type.vector_cores else "cube kernels"
    if task_us < SHORT_US:
        return f"vector kernels under {SHORT_US} us"
    busiest = max(busy, key=busy.__getitem__, default="")
    return f"longer vector kernels limited by {_VECTOR_LIMITS.get(busiest, 'transfers')}"


@cache
def error_ranges() -> dict[str, ErrorRange]:
    """By likeness. `benchmarks/accuracy.py --docs` writes the file."""
    with ERRORS.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return {
        name: ErrorRange(name, int(count), int(apart), float(low), float(high))
        for name, count, apart, low, high in rows
    }
