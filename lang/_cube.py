"""Loading the cube's calls when they are first needed, since a vector kernel starts sooner without them."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from ascemu.emulator.hardware.architecture import BT, FB, L1, UB
from ascemu.lang.memory.copy import FORMS, PAD_FORMS


def names() -> dict[str, Any]:
    cube = importlib.import_module("ascemu.lang.cube")
    return {name: getattr(cube, name) for name in cube.__all__}


def _load_and_copy(forms: dict[Any, Callable[..., None]], path: tuple[int, int], *arguments: Any) -> None:
    names()  # puts the real form in this one's place
    forms[path](*arguments)


# These copies can be reached without naming anything of the cube's.
for _path in ((L1, BT), (L1, FB), (UB, L1)):
    FORMS[_path] = partial(_load_and_copy, FORMS, _path)
PAD_FORMS[UB, L1] = partial(_load_and_copy, PAD_FORMS, (UB, L1))
