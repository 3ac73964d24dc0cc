"""Arrays in host memory that streams can reach. Every access by the host is checked against their copies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.host.buffer import BaseBuffer
from ascemu.host.turns import takes_turn


class HostBuffer(BaseBuffer, NDArrayOperatorsMixin):
    """Reads and writes as a NumPy array does. A slice of the first axis is a view; any other read is a copy."""

    def __getitem__(self, index: Any) -> Any:
        row = isinstance(index, int | np.integer) and not isinstance(index, bool) and len(self.shape) > 1
        if row or (isinstance(index, slice) and index.step in (None, 1)):
            return self._rows(index)
        values = self.raw[index]
        self._touch(Mode.READ, lambda: self._ranges(index))
        if isinstance(values, np.ndarray):
            values = values.copy()
            values.flags.writeable = False  # a write to it would be lost
        return values

    @takes_turn
    def __setitem__(self, index: Any, values: Any) -> None:
        values = values.numpy() if isinstance(values, BaseBuffer) else values  # type: ignore[attr-defined]
        self.check_alive(sites.caller())
        self.raw[index] = values
        self._touch(Mode.WRITE, lambda: self._ranges(index))
        if not self.allocation.written.complete and self.device.machine.checks:
            edges = np.array(self._ranges(index), np.int64).reshape(-1, 2) - self.allocation.start
            self.allocation.written.add(intervals.Runs(*edges.T))

    def numpy(self) -> Array:
        """A copy of what it holds now. This waits for no stream."""
        self._touch(Mode.READ, lambda: [(self.address, self.address + self.nbytes)])
        return self.raw.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise UsageError("a pinned buffer gives out only copies, so that each access to it can be checked")
        values = np.asarray(self.numpy(), dtype)
        values.flags.writeable = bool(copy)
        return values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        written = inputs[:1] if method == "at" else options.get("out", ())
        copies = {id(x): x.numpy() for x in inputs if isinstance(x, HostBuffer)}
        copies |= {id(x): x.raw.copy() for x in written if isinstance(x, HostBuffer)}
        if "out" in options:
            options["out"] = tuple(copies.get(id(x), x) for x in written)
        result = getattr(ufunc, method)(*(copies.get(id(x), x) for x in inputs), **options)
        for target in written:
            if isinstance(target, HostBuffer):
                target[...] = copies[id(target)]
        return result if "out" not in options else written[0] if len(written) == 1 else written

    def __bool__(self) -> bool:
        return bool(self.numpy())

    @takes_turn
    def _touch(self, mode: Mode, ranges: Callable[[], list[tuple[int, int]]]) -> None:
        site = sites.caller()
        if mode is Mode.READ:
            self.check_alive(site)
        if not self.device.scheduler.settled and self.nbytes:
            self.device.scheduler.host_touches("", site, [RangeAccess(mode, site, ranges())])

    def _ranges(self, index: Any) -> list[tuple[int, int]]:
        """The addresses that an index selects."""
        raw, parts = self.raw, index if isinstance(index, tuple) else (index,)
        if np.asarray(parts[0] if len(parts) == 1 else 0).dtype.kind == "U":  # fields, which count as all of it
            return [(self.address, self.address + self.nbytes)]
        chosen = raw[parts if any(part is ... for part in parts) else (*parts, ...)]
        if chosen.flags.c_contiguous and np.may_share_memory(chosen, raw):
            start = self.address + chosen.ctypes.data - raw.ctypes.data
            return [(start, start + chosen.nbytes)]
        axes = zip(np.indices(self.shape, sparse=True), raw.strides, strict=True)
        starts = self.address + np.ravel(sum(np.broadcast_to(n, self.shape)[index] * stride for n, stride in axes))
        runs = intervals.merged(starts, starts + self.dtype.itemsize)
        return list(zip(runs.starts.tolist(), runs.ends.tolist(), strict=True))
