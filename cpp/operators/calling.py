"""`load_operator`: an operator project as a Python function."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.arguments import as_array
from ascemu.cpp.builds.recipe import Defines, Paths
from ascemu.cpp.operators import types
from ascemu.cpp.operators.definition import Parameter, Presence, Tensor
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.host_library import Tiling
from ascemu.cpp.operators.launching import OperatorLaunch, Plan
from ascemu.cpp.operators.options import plain
from ascemu.cpp.operators.project import Project
from ascemu.emulator import dtypes
from ascemu.emulator.dtypes import Array
from ascemu.emulator.errors import UsageError


class _Call(NamedTuple):
    """The caller's objects for each declared parameter. None stands for an output that is to be made."""

    stream: host.Stream
    inputs: list[list[Any]]
    outputs: list[list[Any]]
    plan: Plan


def _is_plain(value: Any) -> bool:
    """Whether it is a Python number or a list of them, whose type the definition chooses."""
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, numbers.Real) and not isinstance(value, np.generic)


def _host_array(value: Any) -> Array | None:
    return np.asarray(value) if isinstance(value, np.generic) else as_array(value)


def _as_torch(array: Array) -> Any:
    import torch

    if array.dtype == dtypes.bfloat16.numpy:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _empty(device: host.Device, shape: tuple[int, ...], dtype: Any) -> host.DeviceBuffer:
    return device.empty(max(math.prod(shape), 1), dtype).view(dtype, shape)


class Operator:
    """Call it with inputs in order or by name, and with attributes and any outputs by name.

    It returns its outputs, as the kind of array that it was given. With device buffers it does not wait, and `stream=`
    chooses the stream.
    """

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.__name__ = driver.definition.type
        #: The launch of the latest call, or None if that launched nothing.
        self.last_launch: OperatorLaunch | None = None

    def __repr__(self) -> str:
        d = self.driver.definition
        given = [*(p.name for p in d.inputs), *(a.name + f"={a.default!r}" * (not a.is_required) for a in d.attributes)]
        return f"<operator {d.type}({', '.join(given)}) -> {', '.join(p.name for p in d.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.driver.project, self.__name__)

    def __enter__(self) -> Operator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End its processes now, rather than when it is dropped. A later call starts afresh."""
        self.driver.close()

    def tiling(self, /, *inputs: Any, **named: Any) -> Tiling:
        """What the tiling function chooses for a call, without a launch."""
        tiling = self._prepare(inputs, named).plan.tiling
        if tiling is None:
            raise UsageError(f"every output of {self.__name__} is empty, so this call is neither tiled nor launched")
        return tiling

    def _listed(self, parameter: Parameter, value: Any) -> list[Any]:
        if value is None:
            return []
        return list(value) if parameter.presence is Presence.DYNAMIC and isinstance(value, list | tuple) else [value]

    def _described(self, parameter: Parameter, value: Any) -> Tensor:
        if _is_plain(value):
            return Tensor(np.shape(value) or (1,), None)
        array = value if isinstance(value, host.DeviceBuffer) else _host_array(value)
        if array is None or array.dtype not in types.NAMES:
            what = repr(value) if array is None else f"an array of {array.dtype}"
            raise UsageError(f"{parameter.name} of {self.__name__} takes an array, a tensor or a buffer, not {what}")
        return Tensor(tuple(array.shape), types.NAMES[array.dtype])

    def _typed(self, name: str, value: Any, dtype: str) -> Array:
        """Python's numbers as an array. A float may be rounded to the type, but a whole number must fit."""
        exact = np.array(value, ndmin=1)
        array = exact.astype(types.NUMPY.get(dtype, object))
        if array.dtype.hasobject or (array.dtype.kind in "iub" and (array != exact).any()):
            raise UsageError(f"{name} of {self.__name__} is of type {types.shown(dtype)}, which cannot hold {value!r}")
        return array

    def _prepare(self, positional: Sequence[Any], named: dict[str, Any]) -> _Call:
        definition = self.driver.definition
        names = [parameter.name for parameter in definition.inputs]
        if len(positional) > len(names):
            raise UsageError(
                f"{self.__name__} takes {len(names)} inputs ({', '.join(names)}), not {len(positional)}; "
                "attributes and outputs are given by name"
            )
        if twice := named.keys() & names[: len(positional)]:
            raise UsageError(f"{self.__name__} is given {', '.join(sorted(twice))} twice")
        given = dict(zip(names, positional, strict=False)) | named
        tensor_names = {*names, *(parameter.name for parameter in definition.outputs)}
        attributes = {name: value for name, value in given.items() if name not in tensor_names}
        stream = None if any(a.name == "stream" for a in definition.attributes) else attributes.pop("stream", None)
        definition.attribute_values(attributes)

        inputs = [self._listed(parameter, given.get(parameter.name)) for parameter in definition.inputs]
        lists = (some for p, some in zip(definition.inputs, inputs, strict=True) if p.presence is Presence.DYNAMIC)
        length = len(next(lists, [None]))
        outputs = [
            self._listed(p, given[p.name])
            if given.get(p.name) is not None or (p.name in given and p.presence is Presence.OPTIONAL)
            else [None] * (length if p.presence is Presence.DYNAMIC else 1)
            for p in definition.outputs
        ]
        owners = (v.device for some in (*inputs, *outputs) for v in some if isinstance(v, host.DeviceBuffer))
        if not isinstance(stream, host.Stream | None):
            raise UsageError(f"stream takes a Stream, not {stream!r}")
        stream = stream or (next(owners, None) or host.current_device()).default_stream

        sources = [[self._described(p, v) for v in some] for p, some in zip(definition.inputs, inputs, strict=True)]
        results = [
            [Tensor((), None) if value is None else self._described(parameter, value) for value in some]
            for parameter, some in zip(definition.outputs, outputs, strict=True)
        ]
        for parameter, some in zip(definition.outputs, outputs, strict=True):
            if any(map(_is_plain, some)):
                raise UsageError(
                    f"{parameter.name} is an output of {self.__name__}, so it cannot be a number or a list"
                )
        column = definition.match(sources, results)
        for place, (some, (dtype, _)) in enumerate(zip(inputs, column.inputs, strict=True)):
            some[:] = [self._typed(names[place], value, dtype) if _is_plain(value) else value for value in some]
            for index, value in enumerate(some):
                array = (
                    (value.numpy() if isinstance(value, host.DeviceBuffer) else _host_array(value))
                    if (place in definition.read_on_host)
                    else None
                )
                values = None if array is None else array.tobytes()
                sources[place][index] = attrs.evolve(sources[place][index], dtype=dtype, values=values)
        if any(value is None for some in outputs for value in some):
            results = self.driver.infer(stream.device, sources, results, attributes)
        return _Call(stream, inputs, outputs, self.driver.plan(stream.device, sources, results, attributes))

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        self.last_launch = None
        call, definition = self._prepare(inputs, named), self.driver.definition
        device = call.stream.device
        copies: dict[object, tuple[Array, host.DeviceBuffer]] = {}

        def on_device(value: Any, tensor: Tensor) -> host.DeviceBuffer:
            if value is None:
                if tensor.dtype not in types.NUMPY:
                    raise UsageError(f"an output of {self.__name__} is of type {tensor.dtype}, which NumPy lacks")
                return _empty(device, tensor.shape, types.NUMPY[tensor.dtype])
            array = _host_array(value)
            if array is None:
                device.require_own(value, host.DeviceBuffer)
                buffer: host.DeviceBuffer = value
                return buffer
            place = array.ctypes.data, array.shape, array.strides, array.dtype
            if place not in copies:
                copied = device.to_device(array) if array.size else _empty(device, array.shape, array.dtype)
                copies[place] = array, copied.view(array.dtype, array.shape)
            return copies[place][1]

        sources, results = (
            [[on_device(*pair) for pair in zip(*both, strict=True)] for both in zip(values, tensors, strict=True)]
            for values, tensors in ((call.inputs, call.plan.inputs), (call.outputs, call.plan.outputs))
        )
        self.last_launch = launch = self.driver.launch(call.plan, call.stream, sources, results)
        given = [value for some in (*call.inputs, *call.outputs) for value in some]
        stays = any(isinstance(value, host.DeviceBuffer) for value in given)
        if copies or not stays or launch is None:
            call.stream.synchronize()
        for array, buffer in copies.values() if device.machine.values else ():
            if array.flags.writeable and array.tobytes() != buffer.raw.tobytes():
                np.copyto(array, buffer.numpy())
        is_torch = any(type(value).__module__.partition(".")[0] == "torch" for value in given)
        shapes = launch.output_shapes() if launch and device.machine.values else {}

        def returned(value: Any, buffer: host.DeviceBuffer, shape: tuple[int, ...] | None) -> Any:
            if value is not None and shape is None:
                return value
            buffer = buffer if shape is None else buffer.view(buffer.dtype, shape)
            if stays:
                return buffer
            array = buffer.numpy() if buffer.size else np.empty(buffer.shape, buffer.dtype)
            return _as_torch(array) if is_torch else array

        outputs = []
        for parameter, values, buffers in zip(definition.outputs, call.outputs, results, strict=True):
            some = [returned(*pair, shapes.get(parameter.name)) for pair in zip(values, buffers, strict=True)]
            outputs.append(some if parameter.presence is Presence.DYNAMIC else next(iter(some), None))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _load(project: Project, name: str | None) -> Operator:
    drivers = Driver.all(project)
    chosen = [driver for driver in drivers if plain(driver.definition.type) == plain(name or project.folder.name)]
    if not chosen and (name or len(drivers) > 1):
        defined = ", ".join(driver.definition.type for driver in drivers)
        raise UsageError(f"{project.folder} defines {defined}" + (f", not {name}" if name else "; choose with name="))
    return Operator((chosen or drivers)[0])


def load_operator(
    folder: str | os.PathLike[str], *, name: str | None = None, include_dirs: Paths = (), defines: Defines = ()
) -> Operator:
    """Build the operator whose `op_host` and `op_kernel` are in `folder`. `name` chooses one of several.

    The host code is built now. The kernel is built when it is first called with a combination of types and a key.
    """
    if not isinstance(name, str | None):
        raise UsageError(f"name is an operator's type, such as 'AddCustom', not {name!r}")
    return _load(Project.at(folder, include_dirs, defines), name)
