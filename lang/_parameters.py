"""Holds a launch's arguments against what the kernel's annotations say they are."""

import inspect
import numbers
from typing import Any

import numpy as np

from ascemu.emulator.checks.arguments import described
from ascemu.emulator.errors import UsageError
from ascemu.lang.tensor import GlobalAddress


def check_annotation(kernel: str, parameter: inspect.Parameter, value: Any) -> None:
    """Refuses a pointer for a number, and the reverse. `value` is what the kernel would receive."""
    annotation = parameter.annotation
    name = annotation.rpartition(".")[2] if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    if name == "GlobalAddress" and not isinstance(value, GlobalAddress):
        needs = "a NumPy array, a torch tensor or a device buffer"
    elif name in ("int", "float", "bool") and not isinstance(value, numbers.Real | np.generic):
        needs = "a number"
    else:
        return
    given = "an array" if isinstance(value, GlobalAddress) else described(value)
    raise UsageError(f"{kernel}() needs {needs} for {parameter.name}, not {given}")
