"""Loading the cube's calls when they are first needed, since a vector kernel starts sooner without them."""

from functools import cache
from types import ModuleType
from typing import Any

from ascemu.emulator.hardware.architecture import BT, FB, L1, UB
from ascemu.lang.memory.copy import FORMS, PAD_FORMS


@cache
def _cube() -> ModuleType:
    import ascemu.lang.cube as cube

    return cube


def names() -> dict[str, Any]:
    return {name: getattr(_cube(), name) for name in _cube().__all__}


# A kernel can make these copies without naming anything of the cube's, so they must be known before it is loaded.
FORMS[L1, BT] = FORMS[L1, FB] = lambda *arguments: _cube().copies.to_table(*arguments)
FORMS[UB, L1] = lambda *arguments: _cube().copies.from_ub_to_l1(*arguments)
PAD_FORMS[UB, L1] = lambda *arguments: _cube().copies.padded_from_ub_to_l1(*arguments)
