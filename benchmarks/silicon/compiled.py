"""The ordinary cases whose kernels are in C++: their buffers, and how their work is split between cores."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import attrs
import numpy as np

import ascemu.lang as asc
from ascemu import cpp, host
from ascemu.emulator.hardware.dtypes import DataType
from silicon.workload import Workload


@cache
def _module(name: str) -> cpp.Module:
    return cpp.load(Path(__file__).with_name(name))


@attrs.frozen(kw_only=True)
class Stream(Workload):
    """A kernel of `vector_kernels.cpp`. Every core but the last takes `each` of the `items`, `tile` at a time.

    An item is `width` elements of each of the `inputs`, and `result_bytes` of the output.
    """

    name: str
    items: int
    each: int
    tile: int
    dtype: DataType = asc.float16
    inputs: int = 1
    width: int = 1
    result_bytes: int = 2

    @property
    def pitch(self) -> int:
        """The elements from one input to the next."""
        return -(-(self.each if self.alike else self.items) * self.width // 512) * 512

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        results = self.pitch // self.width * self.result_bytes
        return [(self.inputs * self.pitch, self.dtype), (results, asc.uint8)]

    def launch(self, buffers: Sequence[host.DeviceBuffer]) -> host.Launch:
        last = self.each if self.alike else self.items - self.each * (self.cores - 1)
        split = buffers[0].device.to_device(np.array([self.launched, self.each, last, self.tile], np.uint32))
        launch: host.Launch = _module("vector_kernels.cpp")[self.name][self.launched](*buffers, split, self.pitch)
        return launch


@attrs.frozen(kw_only=True)
class Grouped(Workload):
    """The kernel of `grouped_kernel.cpp`, on the AI Core that has the most `tasks`."""

    vector_cores: int
    depth: int
    tasks: int = 22
    cores: int = 24
    alike: bool = True
    cached: bool = True  # eight cores read each part of either matrix, so one core's worth would miss far too often

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        rows, k, n = 128 * self.tasks, 1024, 8192
        matrices = [(rows * k, asc.int8), (k * n, asc.int8)]
        return [*matrices, (n + rows, asc.float32), (self.depth * 128 * 256, asc.int32), (rows * n, asc.float16)]

    def launch(self, buffers: Sequence[host.DeviceBuffer]) -> host.Launch:
        kernel = _module("grouped_kernel.cpp")["one_to_one" if self.vector_cores == 1 else "one_to_two"]
        launch: host.Launch = kernel[1](*buffers, self.tasks, self.depth)
        return launch
