"""Loading the cube's calls when they are first needed, since a vector kernel starts sooner without them."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from ascemu.emulator.hardware.architecture import BT, FB, L1, UB
from ascemu.lang.memory.copy import FORMS, PAD_FORMS

_loaded = cache(importlib.import_module)


def names() -> dict[str, Any]:
    cube = _loaded("ascemu.lang.cube")
    return {name: getattr(cube, name) for name in cube.__all__}


def _form(name: str) -> Callable[..., None]:
    """Stands for a function of `cube/copies.py`, which is imported at the first call."""
    return lambda *arguments: getattr(_loaded("ascemu.lang.cube.copies"), name)(*arguments)


# A kernel can make these copies without naming anything of the cube's, so they must be known before it is loaded.
FORMS[L1, BT] = FORMS[L1, FB] = _form("to_table")
FORMS[UB, L1] = _form("from_ub_to_l1")
PAD_FORMS[UB, L1] = _form("padded_from_ub_to_l1")
