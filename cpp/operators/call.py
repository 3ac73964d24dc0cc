"""One call of an operator from Python: its arrays on the way to the device and back."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.operators import types
from ascemu.cpp.operators.definition import Parameter, Presence, TensorDescription
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.launching import OperatorLaunch, TiledCall
from ascemu.cpp.programs.arguments import as_array, is_torch
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array
from ascemu.lang.kernel import npu_tensors


def _is_plain(value: Any) -> bool:
    """Whether it is a Python number or a list of them, whose type the definition chooses."""
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, numbers.Real) and not isinstance(value, np.generic)


def _host_array(value: Any) -> Array | None:
    return np.asarray(value) if isinstance(value, np.generic) else as_array(value)


def _as_torch(array: Array) -> Any:
    import torch

    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _empty_on_npu(shape: tuple[int, ...], dtype: Any) -> Any:
    import torch

    return torch.empty(shape, dtype=_as_torch(np.empty(0, dtype)).dtype, device="npu")


def _empty(device: host.Device, shape: tuple[int, ...], dtype: Any) -> host.DeviceBuffer:
    return device.empty(max(math.prod(shape), 1), dtype).view(dtype, shape)


def _listed(parameter: Parameter, value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if parameter.presence is Presence.DYNAMIC and isinstance(value, list | tuple) else [value]


class OperatorCall:
    """Making it binds the arguments, infers the outputs and runs the tiling function."""

    def __init__(self, driver: Driver, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
        self._driver, self._definition = driver, driver.definition
        given = self._by_name(positional, named)
        #: The caller's objects for each declared parameter. None stands for an output that is to be made.
        self._inputs = [_listed(parameter, given.get(parameter.name)) for parameter in self._definition.inputs]
        self._outputs = [self._wanted(parameter, given) for parameter in self._definition.outputs]
        for parameter in (*self._definition.inputs, *self._definition.outputs):
            given.pop(parameter.name, None)
        is_attribute = any(attribute.name == "stream" for attribute in self._definition.attributes)
        stream = None if is_attribute else given.pop("stream", None)
        if not npu_tensors.names_stream(stream):
            raise UsageError(f"stream takes a Stream, not {stream!r}")
        self._stream = npu_tensors.stream_for(stream, self._values)
        on_npu = list(filter(npu_tensors.is_resident, self._values))
        if stream is not None and not all(tensor.is_contiguous() for tensor in on_npu):
            raise UsageError(f"with stream=, {self._definition.type} takes only contiguous npu tensors")
        self._is_on_npu = bool(on_npu)
        self._definition.attribute_values(given)
        self._device = host.Device.of(self._stream)
        self._copies: dict[object, tuple[Array, host.DeviceBuffer]] = {}
        self._residents = npu_tensors.Residents(self._stream)
        self._packed: dict[int, Any] = {}  # each npu tensor, or else a contiguous copy of it, by its id
        self._results: list[list[host.DeviceBuffer]] = []
        self.plan = self._planned(given)

    def _by_name(self, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        operator, names = self._definition.type, [parameter.name for parameter in self._definition.inputs]
        if len(positional) > len(names):
            raise UsageError(
                f"{operator} takes {len(names)} inputs ({', '.join(names)}), not {len(positional)}; "
                "attributes and outputs are given by name"
            )
        if twice := named.keys() & names[: len(positional)]:
            raise UsageError(f"{operator} is given {', '.join(sorted(twice))} twice")
        return {**dict(zip(names, positional, strict=False)), **named}

    def _wanted(self, output: Parameter, given: Mapping[str, Any]) -> list[Any]:
        if values := _listed(output, given.get(output.name)):
            if any(map(_is_plain, values)):
                raise UsageError(f"{output.name} is an output of {self._definition.type}, so it takes an array")
            return values
        if output.presence is Presence.OPTIONAL and output.name in given:
            return []
        pairs = zip(self._definition.inputs, self._inputs, strict=True)
        lengths = (len(values) for parameter, values in pairs if parameter.presence is Presence.DYNAMIC)
        return [None] * (next(lengths, 1) if output.presence is Presence.DYNAMIC else 1)

    @property
    def _values(self) -> list[Any]:
        return [value for values in (*self._inputs, *self._outputs) for value in values]

    def _described(self, parameters: Sequence[Parameter], given: list[list[Any]]) -> list[list[TensorDescription]]:
        def described(name: str, value: Any) -> TensorDescription:
            if value is None or _is_plain(value):
                return TensorDescription((), None)
            if npu_tensors.is_resident(value):
                value = np.broadcast_to(np.zeros((), npu_tensors.dtype_of(value)), value.shape)
            array = value if isinstance(value, host.DeviceBuffer) else _host_array(value)
            if array is None or (dtype := types.name_of(array.dtype)) is None:
                what = repr(value) if array is None else f"an array of {array.dtype}"
                raise UsageError(f"{name} of {self._definition.type} takes an array, a tensor or a buffer, not {what}")
            return TensorDescription(tuple(array.shape), dtype)

        return [[described(p.name, value) for value in values] for p, values in zip(parameters, given, strict=True)]

    def _typed(self, name: str, value: Any, dtype: str) -> Array:
        """Python's numbers as an array. A float may be rounded to the type, but a whole number must fit."""
        exact = np.array(value, ndmin=1)
        array = exact.astype(types.in_numpy(dtype) if dtype in types.NUMPY else object)
        if array.dtype.hasobject or (array.dtype.kind in "iub" and (array != exact).any()):
            kind = types.shown(dtype)
            raise UsageError(f"{name} of {self._definition.type} is of type {kind}, which cannot hold {value!r}")
        return array

    def _planned(self, attributes: Mapping[str, Any]) -> TiledCall:
        definition = self._definition
        outputs = self._described(definition.outputs, self._outputs)
        column = definition.match(self._described(definition.inputs, self._inputs), outputs)
        for parameter, values, (dtype, _) in zip(definition.inputs, self._inputs, column.inputs, strict=True):
            if any(value is None for value in values):
                raise UsageError(f"the list {parameter.name} of {definition.type} holds None")
            values[:] = [self._typed(parameter.name, value, dtype) if _is_plain(value) else value for value in values]
        inputs = self._described(definition.inputs, self._inputs)
        for place in definition.read_on_host:
            on_host = (value.cpu() if npu_tensors.is_resident(value) else value for value in self._inputs[place])
            arrays = (np.asarray(v) if isinstance(v, host.DeviceBuffer) else _host_array(v) for v in on_host)
            pairs = zip(inputs[place], arrays, strict=True)
            inputs[place] = [attrs.evolve(tensor, values=np.asarray(array).tobytes()) for tensor, array in pairs]
        if any(value is None for value in self._values):
            outputs = self._driver.infer(self._device, inputs, outputs, attributes)
        return self._driver.plan(self._device, inputs, outputs, attributes)

    def _output_type(self, tensor: TensorDescription) -> Any:
        if tensor.dtype not in types.NUMPY:
            raise UsageError(f"an output of {self._definition.type} is of type {tensor.dtype}, which NumPy lacks")
        return types.in_numpy(tensor.dtype)

    def _on_device(self, value: Any, tensor: TensorDescription) -> host.DeviceBuffer:
        device = self._device
        if npu_tensors.is_resident(value):
            flat = self._residents.buffer(self._packed.setdefault(id(value), value.detach().contiguous()))
            return flat.view(flat.dtype, tensor.shape)
        if value is None:
            made = _empty(device, tensor.shape, self._output_type(tensor))
            made.allocation.name = f"an output of {self._definition.type}"
            return made
        array = _host_array(value)
        if array is None:
            device.require_own(value, host.DeviceBuffer)
            buffer: host.DeviceBuffer = value
            return buffer
        place = array.ctypes.data, array.shape, array.strides, array.dtype
        if place not in self._copies:
            copied = device.to_device(array) if array.size else _empty(device, array.shape, array.dtype)
            self._copies[place] = array, copied.view(array.dtype, array.shape)
        return self._copies[place][1]

    def launch(self) -> OperatorLaunch | None:
        for values, tensors in zip(self._outputs, self.plan.outputs, strict=True) if self._is_on_npu else ():
            pairs = zip(values, tensors, strict=True)
            values[:] = [_empty_on_npu(t.shape, self._output_type(t)) if v is None else v for v, t in pairs]
        inputs, self._results = (
            [list(map(self._on_device, *both)) for both in zip(values, tensors, strict=True)]
            for values, tensors in ((self._inputs, self.plan.inputs), (self._outputs, self.plan.outputs))
        )
        return self._driver.launch(self.plan, self._stream, inputs, self._results)

    def _copy_back(self) -> None:
        for array, buffer in self._copies.values():
            if array.tobytes() != buffer.raw.tobytes():
                if not array.flags.writeable:
                    raise UsageError(f"the kernel of {self._definition.type} wrote to a read-only array")
                np.copyto(array, buffer.numpy())

    def results(self, launch: OperatorLaunch | None) -> list[Any]:
        """One for each declared output. It waits, unless every argument is on the device."""
        stays = self._is_on_npu or any(isinstance(value, host.DeviceBuffer) for value in self._values)
        gives_torch = any(map(is_torch, self._values))
        if self._copies or self._residents.are_borrowed or not stays or launch is None:
            self._stream.synchronize()
        self._residents.give_back()
        self._residents.run_now()
        shapes = {}
        if self._device.machine.values:
            self._copy_back()
            shapes = launch.output_shapes() if launch else {}

        def returned(value: Any, buffer: host.DeviceBuffer, shape: tuple[int, ...] | None) -> Any:
            if npu_tensors.is_resident(value):
                if not value.is_contiguous():
                    value.detach().copy_(self._packed[id(value)])
                return value if shape is None else value.flatten()[: math.prod(shape)].view(shape)
            if value is not None and shape is None:
                return value
            buffer = buffer if shape is None else buffer.view(buffer.dtype, shape)
            if stays:
                return buffer
            array = buffer.numpy() if buffer.size else np.empty(buffer.shape, buffer.dtype)
            return _as_torch(array) if gives_torch else array

        outputs = []
        for parameter, values, buffers in zip(self._definition.outputs, self._outputs, self._results, strict=True):
            some = [returned(*pair, shapes.get(parameter.name)) for pair in zip(values, buffers, strict=True)]
            outputs.append(some if parameter.presence is Presence.DYNAMIC else next(iter(some), None))
        return outputs
