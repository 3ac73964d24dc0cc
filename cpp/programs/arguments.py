"""Converts Python arguments for a C++ kernel or launcher, and copies arrays back."""

from __future__ import annotations

import numbers
import sys
from typing import Any

import numpy as np

from ascemu import host
from ascemu.cpp.bridge.wire import CParameter
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array
from ascemu.host.buffer import BaseBuffer
from ascemu.host.structs import Struct
from ascemu.lang.kernel import npu_tensors


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def as_array(value: Any) -> Array | None:
    """The NumPy array that shares a host array's or a CPU torch tensor's memory."""
    if isinstance(value, np.ndarray):
        return value
    if not is_torch(value):
        return None
    if str(value.dtype) == "torch.bfloat16":
        return np.asarray(value.detach().view(sys.modules["torch"].int16).numpy()).view(dtypes.bfloat16.numpy)
    return np.asarray(value.detach().numpy())


def _differs(first: Array, second: Array) -> Array:
    """Element by element, and bit for bit."""
    bits = f"V{first.itemsize}"
    return np.asarray(first.view(bits) != second.view(bits))


class PassedArguments:
    """One call's arguments: `values` for the child, and the `buffers` that they point into, by name."""

    def __init__(
        self,
        program: Program,
        stream: host.Stream,
        function: str,
        names: list[str],
        slots: list[CParameter],
        given: tuple[Any, ...],
    ):
        if len(given) != len(slots):
            raise UsageError(f"{function} takes {len(slots)} arguments ({', '.join(names)}), not {len(given)}")
        self._program = program
        self._copies: dict[object, tuple[str, Array, host.DeviceBuffer]] = {}
        self.buffers: dict[str, host.DeviceBuffer] = {}
        self.residents = npu_tensors.Residents(stream)
        self.values = [
            (self._pointer if slot.is_pointer else self._plain)(name, f"argument {name} of {function}", slot, value)
            for name, slot, value in zip(names, slots, given, strict=True)
        ]

    @property
    def has_arrays(self) -> bool:
        """Whether some arguments live on the host, which makes the call synchronous."""
        return bool(self._copies) or self.residents.are_borrowed

    def copy_back(self) -> None:
        """Give the host's arrays what the device changed in their copies, so that views of one array all count."""
        self.residents.give_back()
        copies = [(name, array, buffer.numpy().reshape(array.shape)) for name, array, buffer in self._copies.values()]
        if not self._program.device.machine.values:
            return
        arrays = [array for _, array, _ in copies]
        shared = [sum(np.may_share_memory(array, other) for other in arrays) > 1 for array in arrays]
        changes = [not is_shared or _differs(a, copy) for (_, a, copy), is_shared in zip(copies, shared, strict=True)]
        for (name, array, copy), changed in zip(copies, changes, strict=True):
            if array.flags.writeable:
                np.copyto(array, copy, where=changed)
            elif _differs(array, copy).any():
                raise UsageError(f"the kernel wrote to argument {name}, which is a read-only array")

    def _pointer(self, name: str, what: str, slot: CParameter, value: Any) -> int:
        program, device = self._program, self._program.device
        if value is None:
            return 0
        if npu_tensors.is_stream(value):
            value = npu_tensors.stream_for(value, [device.default_stream])
        if isinstance(value, host.Stream):
            device.require_own(value, host.Stream)
            program.streams[id(value)] = value
            return id(value)
        if npu_tensors.is_resident(value):
            value = self.residents.buffer(value)
        if isinstance(value, Struct | bytes | bytearray):
            value = device.to_device(np.frombuffer(bytes(value), np.uint8))
        elif (array := as_array(value)) is not None:
            place = array.ctypes.data, array.shape, array.strides, array.dtype
            if place not in self._copies:
                self._copies[place] = name, array, device.to_device(array)
            value = self._copies[place][2]
        if not isinstance(value, host.DeviceBuffer):
            raise UsageError(f"{what} is a pointer, so it takes a device buffer, an array or a Struct, not {value!r}")
        device.require_own(value, BaseBuffer)
        is_untyped = slot.dtype is None or slot.dtype.bits <= 8
        if slot.dtype is not None and not is_untyped and slot.dtype.numpy != value.dtype:
            raise UsageError(f"{what} points to {slot.dtype}, but is given {value.dtype}")
        self.buffers[name] = value
        return program.pointer_to(value.address)

    def _plain(self, name: str, what: str, slot: CParameter, value: Any) -> Any:
        if slot.dtype is None:
            if not isinstance(value, Struct | bytes | bytearray | np.void):
                raise UsageError(f"{what} is a struct, so it takes a Struct or its bytes, not {value!r}")
            data = value.tobytes() if isinstance(value, np.void) else bytes(value)
            if slot.size_bytes not in (len(data), round_up(len(data), 8)):
                raise UsageError(f"{what} is a struct of {slot.size_bytes} bytes, but is given {len(data)}")
            return data.ljust(slot.size_bytes, b"\0")
        if slot.dtype.is_float():
            if not isinstance(value, numbers.Real) and not (isinstance(value, np.generic) and value.dtype.kind == "V"):
                raise UsageError(f"{what} is a {slot.dtype}, but is given {value!r}")
            return float(value)
        limits = np.iinfo(slot.dtype.numpy)
        if not isinstance(value, int | np.integer | np.bool_) or not limits.min <= int(value) <= limits.max:
            raise UsageError(f"{what} is a whole number from {limits.min} to {limits.max}, but is given {value!r}")
        return int(value)
