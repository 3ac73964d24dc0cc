"""Carries the arguments of a launch to the device, and arrays back."""

from __future__ import annotations

import copy
import inspect
import numbers
import sys
from typing import Any

import numpy as np

import ascemu.lang.kernel.npu_tensors as npu_tensors
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array, DataType, bfloat16, data_type
from ascemu.host import Device, DeviceBuffer, Stream
from ascemu.host.buffer import BaseBuffer
from ascemu.host.structs import Struct
from ascemu.lang.calling.mistakes import described
from ascemu.lang.memory.tensor import GlobalAddress
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import Int8


def _shared_array(tensor: Any, name: str) -> Array:
    """A NumPy array over a torch tensor's memory."""
    if not tensor.is_cpu:
        raise UsageError(f"argument {name} is on {tensor.device}; a kernel takes tensors on the CPU or on npu")
    torch, tensor = sys.modules["torch"], tensor.detach()
    array: Array = tensor.view(torch.int16).numpy() if tensor.dtype is torch.bfloat16 else tensor.numpy()
    return array.view(bfloat16.numpy) if tensor.dtype is torch.bfloat16 else array


def _element_type(dtype: np.dtype[Any], name: str) -> DataType:
    try:
        if dtype.isnative:
            return data_type(dtype)
    except UsageError:
        pass
    raise UsageError(f"argument {name} has elements of type {dtype}, which the device does not have")


def check_annotation(kernel: str, parameter: inspect.Parameter, value: Any) -> None:
    """Refuses a pointer for a number, and the reverse. `value` is what the kernel would receive."""
    annotation, value = parameter.annotation, Constant.unwrap(value)
    name = annotation.rpartition(".")[2] if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    if name == "GlobalAddress" and not isinstance(value, GlobalAddress):
        needs = "a NumPy array, a torch tensor or a device buffer"
    elif name in ("int", "float", "bool") and not isinstance(value, numbers.Real | np.generic):
        needs = "a number"
    else:
        return
    given = "an array" if isinstance(value, GlobalAddress) else described(value)
    raise UsageError(f"{kernel}() needs {needs} for {parameter.name}, not {given}")


class Arguments:
    """The buffers of one launch. Each host array gets a copy of its own, as in pyasc, even if it is passed twice."""

    def __init__(self, stream: Stream) -> None:
        self.buffers: dict[str, BaseBuffer] = {}
        self.residents = npu_tensors.Residents(stream)
        self._device = Device.of(stream)
        self._copies: list[tuple[str, Array, DeviceBuffer]] = []
        self._storages: dict[int, DeviceBuffer] = {}

    @property
    def has_host_arrays(self) -> bool:
        return bool(self._copies) or self.residents.are_borrowed

    def for_device(self, name: str, value: Any) -> Any:
        """What the kernel receives for `value`. Numbers get their types when the kernel is entered."""
        torch = sys.modules.get("torch")
        if npu_tensors.is_resident(value):
            value = self.residents.buffer(value)
        if torch is not None and isinstance(value, torch.Tensor):
            if getattr(value, "is_npu", False) and value.numel():
                return self._stood_in(name, value)
            value = _shared_array(value, name)
        if isinstance(value, np.ndarray):
            _element_type(value.dtype, name)
            value = self._upload(name, value)
        if isinstance(value, BaseBuffer):
            self.buffers[name] = value
            return GlobalAddress(value.allocation, value.address, _element_type(value.dtype, name))
        if isinstance(value, Struct):
            return copy.copy(value)
        return Int8(value) if isinstance(value, bool) else value

    def _upload(self, name: str, array: Array) -> DeviceBuffer:
        buffer = self._device.to_device(array)
        self._copies.append((name, array, buffer))
        return buffer

    def _stood_in(self, name: str, tensor: Any) -> GlobalAddress:
        """A tensor on the stand-in's "npu" points into its storage, so that views and repeated arguments alias."""
        array, storage = _shared_array(tensor, name), tensor.untyped_storage()
        dtype = _element_type(array.dtype, name)
        buffer = self._storages.get(storage.data_ptr())
        if buffer is None:
            whole = tensor.detach().as_strided((storage.nbytes() // array.itemsize,), (1,), 0)
            buffer = self.buffers[name] = self._storages[storage.data_ptr()] = self._upload(
                name, _shared_array(whole, name)
            )
        return GlobalAddress(buffer.allocation, buffer.address + tensor.storage_offset() * array.itemsize, dtype)

    def copy_back(self) -> None:
        """Give each host array what the kernel left in its copy."""
        self.residents.give_back()
        copies, self._copies = self._copies, []
        for name, array, buffer in copies:
            if not self._device.machine.values:
                continue
            if array.flags.writeable and array.flags.c_contiguous and array.size:
                self._device.copy(array, buffer)
            elif array.flags.writeable:
                array[...] = buffer.raw.reshape(array.shape)
            elif array.tobytes() != buffer.raw.tobytes():
                raise UsageError(f"the kernel wrote to argument {name}, which is a read-only array")
