"""Comparing a kernel's output with a reference, and explaining where they differ."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array, bfloat16
from ascemu.emulator.provenance import pattern, replay, why
from ascemu.emulator.state.diary import Argument
from ascemu.host import Device, DeviceBuffer, Launch, current_device

_MOST_CANDIDATES = 8
#: The default rtol and atol, by type. Integers must be equal.
_TOLERANCES = {"float16": (1e-3, 1e-3), "bfloat16": (1.6e-2, 1e-2), "float32": (1e-5, 1e-5), "float64": (1e-7, 1e-7)}


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    launch: Launch | None = None,
    argument: str | None = None,
) -> None:
    """Passes if `abs(actual - expected) <= atol + rtol * abs(expected)` everywhere, or else explains a wrong element.

    The output is looked for among the current device's launches, unless `launch` or `argument` says where it is.
    """
    __tracebackhide__ = True
    ours, theirs = to_numpy(actual), to_numpy(expected)
    if ours.shape != theirs.shape and theirs.ndim:
        raise AssertionError(f"the shape is {ours.shape}, and the expected one is {theirs.shape}")
    theirs = np.broadcast_to(theirs, ours.shape)
    usual = _TOLERANCES.get(ours.dtype.name, (0, 0))
    rtol, atol = usual[0] if rtol is None else rtol, usual[1] if atol is None else atol
    if not (rtol >= 0 and atol >= 0):
        raise UsageError(f"a tolerance is at least 0, not rtol={rtol} and atol={atol}")
    if rtol or atol or not {ours.dtype.kind, theirs.dtype.kind} <= set("iub"):
        wrong = ~np.isclose(ours.astype(np.float64), theirs.astype(np.float64), rtol, atol, equal_nan=True)
    else:
        wrong = ours != theirs
    if wrong.any():
        first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
        raise AssertionError(
            f"{wrong.sum():,} of {wrong.size:,} values differ by more than rtol={rtol:g} and atol={atol:g}, first at "
            f"{list(first)}: {ours[first]!s} for {theirs[first]!s}\n"
            + explain_difference(ours, wrong, [launch] if launch else _device_of(actual).launches, argument)
        )


def _device_of(output: Any) -> Device:
    return Device.of(output) if isinstance(output, DeviceBuffer) else current_device()


def to_numpy(value: Any) -> Array:
    """The values of an array, a buffer, or a torch tensor on any device."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return np.asarray(value)
    value = value.detach().cpu()
    is_bfloat16 = value.dtype is torch.bfloat16
    return np.asarray(value.view(torch.int16).numpy().view(bfloat16.numpy) if is_bfloat16 else value.numpy())


def explain_difference(actual: Array, wrong: Array, launches: Sequence[Launch], argument: str | None = None) -> str:
    """The pattern of an output's `wrong` elements, and the steps that made the first; or why there are none to show.

    The output is the argument of the latest of `launches` that stored those very bytes.
    """
    data, first = np.ascontiguousarray(actual).reshape(-1).view(np.uint8), int(np.argmax(wrong))
    unsure, refusal = [], ""
    for _, (launch, output) in zip(range(_MOST_CANDIDATES), _outputs(launches, len(data), argument), strict=False):
        run = launch.run
        is_there = replay.is_as_left(run, output.allocation)
        if is_there and not argument and not np.array_equal(run.machine.arena.bytes[output.start : output.end], data):
            continue
        try:
            dtype = why.argument_of(why.history_of(run), output.name).dtype
            assert dtype is not None
            explanation = launch.why(output.name, first * actual.itemsize // dtype.itemsize)
            found = pattern.pattern(run, output.name, wrong)
        except UsageError as error:
            refusal = refusal or error.message
            continue
        text = "\n".join([f"the wrong elements of {output.name}:", *(f"  {line}" for line in found), str(explanation)])
        if is_there or argument:
            return text
        if explanation.value is None:
            unsure.append(f"it has the size of {output.name} of {launch.kernel}, and is taken to be that\n{text}")
        elif explanation.value.tobytes() == data[first * actual.itemsize :][: dtype.itemsize].tobytes():
            return text
    if len(unsure) == 1:
        return unsure[0]
    return f"it is not explained: {refusal or 'no launch is known to have stored it as the whole of one argument'}"


def _outputs(launches: Sequence[Launch], size_bytes: int, name: str | None) -> Iterator[tuple[Launch, Argument]]:
    """The arguments of that size that were stored to, the latest first."""
    for launch in reversed(launches):
        run = launch.run
        for each in reversed(run.diary.arguments) if run.done else ():
            is_stored = name is not None or not run.machine.checks or each.allocation in run.log.stored_to()
            if name in (None, each.name) and each.end - each.start == size_bytes and is_stored:
                yield launch, each
