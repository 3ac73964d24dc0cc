"""`jit`, and the launch `kernel[block_dim, stream](...)`."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ascemu.emulator.dtypes import data_type
from ascemu.host import DeviceBuffer, Launch, Stream, current_device
from ascemu.lang.tensor import GlobalAddress

__all__ = ["jit"]


class Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function = function
        self.options = options

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __getitem__(self, config: Any) -> Callable[..., Launch]:
        return partial(self._launch, *(config if isinstance(config, tuple) else (config, None)))

    def _launch(self, block_dim: int, stream: Stream | None, /, *args: Any, **options: Any) -> Launch:
        stream = stream or current_device().default_stream
        values, names, copies = [], {}, []
        for name, value in zip(inspect.signature(self.function).parameters, args, strict=False):
            if isinstance(value, np.ndarray):
                copies.append((value, value := stream.device.to_device(value)))
            if isinstance(value, DeviceBuffer):
                names[value.allocation] = name
                value = GlobalAddress(value.allocation, value.allocation.start, data_type(value.dtype))
            values.append(value)
        name = self.function.__name__
        launch = Launch(
            stream, name, lambda _: self.function(*values), block_dim, names=names, **self.options | options
        )
        for array, buffer in copies:
            array[...] = buffer.numpy()
        return launch


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    return partial(Kernel, **options) if function is None else Kernel(function, **options)
