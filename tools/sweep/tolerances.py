"""How far each output of a case may be from the reference."""

import numbers
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array

#: One number, or one for each output. None is the default for that output's type.
Tolerance = float | Sequence[float | None] | None

_USUAL: Final = 1e-3
_BFLOAT16_RTOL: Final = 2.0**-7  # its last place: merely rounding to it can be off by more than the usual


def _checked(given: Any) -> Tolerance:
    values = list(given) if isinstance(given, tuple | list) else [given]
    if not all(value is None or (isinstance(value, numbers.Real) and float(value) >= 0) for value in values):
        raise UsageError(f"a tolerance is a number, 0 or more, or a list with one for each output, not {given!r}")
    return values if isinstance(given, tuple | list) else values[0]


def _are_integers(*arrays: Array) -> bool:
    return all(array.dtype.kind in "iub" for array in arrays)


class Tolerances:
    """A sweep's `rtol` and `atol` as the user gave them."""

    def __init__(self, rtol: Tolerance, atol: Tolerance) -> None:
        self._rtol, self._atol = _checked(rtol), _checked(atol)

    def of(self, actual: Sequence[Array], expected: Sequence[Array]) -> list[tuple[float, float]]:
        """Each output's `rtol` and `atol`.

        A single number is meant for the floating-point outputs, and must not loosen the indices beside them. If there
        is none, a single `atol` can only be meant for the integers.
        """
        exact = [_are_integers(*pair) for pair in zip(actual, expected, strict=True)]
        rtols = _each("rtol", self._rtol, exact)
        atols = _each("atol", self._atol, [False] * len(exact) if all(exact) else exact)
        found = []
        for ours, theirs, is_exact, rtol, atol in zip(actual, expected, exact, rtols, atols, strict=True):
            usual = 0 if is_exact else _USUAL
            usual_rtol = _BFLOAT16_RTOL if "bfloat16" in (ours.dtype.name, theirs.dtype.name) else usual
            found.append((usual_rtol if rtol is None else rtol, usual if atol is None else atol))
        return found


def _each(name: str, given: Tolerance, is_left_out: list[bool]) -> Sequence[float | None]:
    if not isinstance(given, Sequence):
        return [None if left_out else given for left_out in is_left_out]
    if len(given) != len(is_left_out):
        raise UsageError(f"{name} is given for {len(given)} outputs, and the case has {len(is_left_out)}")
    return given


def beyond(actual: Array, expected: Array, rtol: float, atol: float) -> Array:
    """Where `abs(actual - expected)` exceeds `atol + rtol * abs(expected)`. Two NaNs are equal."""
    if not _are_integers(actual, expected):
        wide = np.result_type(np.float32, *(a.dtype for a in (actual, expected) if a.dtype.kind in "fiuc"))
        return np.asarray(~np.isclose(actual.astype(wide), expected.astype(wide), rtol, atol, equal_nan=True))
    wrong = np.array(actual != expected)
    if rtol or atol:  # Python's integers neither wrap nor round
        ours, theirs = actual[wrong].astype(object), expected[wrong].astype(object)
        wrong[wrong.copy()] = abs(ours - theirs) > atol + rtol * abs(theirs)
    return wrong
