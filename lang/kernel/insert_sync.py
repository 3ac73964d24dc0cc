"""pyasc's `insert_sync` and `LocalTensorAuto`, applied call by call as the kernel runs.

pyasc deletes the kernel's own synchronisation and puts an enque after each write to a queue's
tensor, with a deque before the next use. It orders nothing else, and neither does this: a write
through a view, or to a static tensor, is followed only by a barrier on the vector pipe.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault, UsageError
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import ALL, MTE2, MTE3, S, V, flag_parts
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.memory.tensor import MemoryRange, Tensor
from ascemu.emulator.timing.pipes import Signal
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.pools import TPipe
from ascemu.lang.memory.queues import TBuf, TQueBind
from ascemu.lang.memory.tensor import BaseTensor, GlobalTensor, LocalTensor
from ascemu.lang.pyasc.notes import RUN
from ascemu.lang.sync import pipes as sync

__all__ = ["LocalTensorAuto"]

_REASON = "insert_sync"
_ERASED = (sync.set_flag, sync.wait_flag, sync.pipe_barrier, TQueBind.enque)
_SCALAR_ACCESSES = (BaseTensor.get_value, BaseTensor.set_value)


class LocalTensorAuto(LocalTensor):
    """A tensor in UB that needs no pipe, queue or flag. It lives until its run-time loop's iteration ends."""

    def __init__(self, dtype: DataType, shape: int | Sequence[int]) -> None:
        site, run = here()[1], RUN.get()
        if run is None or not isinstance(run.interceptor, SyncInserter):
            raise UsageError("LocalTensorAuto needs a jit kernel that names it, or one launched with insert_sync=True")
        self.shape = tuple(map(operator.index, shape if isinstance(shape, Iterable) else (shape,)))
        if not isinstance(dtype, DataType) or min(self.shape, default=0) < 1:
            raise Fault("bad-argument", f"LocalTensorAuto takes a type and a positive shape, not {dtype!r} and {shape}")
        size_bytes = math.prod(self.shape) * dtype.bits + 7 >> 3
        self.cover(run.interceptor.allocate(self, size_bytes, site), dtype, site)
        self.size_bytes = size_bytes


class _Tracked:
    """A buffer that is, or may turn out to be, a queue's. Only a write through `handle` is enqueued."""

    def __init__(self, buffer: MemoryRange, handle: Tensor, pipes: tuple[int, int] | None = None) -> None:
        self.buffer = buffer
        self.handle = handle
        self.pipes = pipes  # who fills it and who empties it
        self.pending: tuple[Signal, int, int] | None = None
        self.written = False
        self.size_bytes = 0  # this and the rest are a LocalTensorAuto's
        self.copied_in = self.copied_out = sites.UNKNOWN


class SyncInserter:
    """One block's inserted synchronisation. Without `inserts` it only gives LocalTensorAuto its memory."""

    def __init__(self, block: Block, inserts: bool) -> None:
        self._block = block
        self._inserts = inserts
        self._pipe: TPipe | None = None
        self._tracked: dict[MemoryRange, _Tracked] = {}
        self._allocated: dict[TQueBind, Tensor] = {}
        self._live: list[tuple[int, _Tracked]] = []
        self._idle: dict[tuple[int, int], list[_Tracked]] = {}
        if inserts:
            block.at_exit.append(lambda: block.barrier(ALL, block.run.site))

    def wrap(self, function: Any) -> Any:
        """What to call in place of a function, class or bound method of the library."""
        if isinstance(function, type):
            return self._the_pipe if function is TPipe else function
        if not self._inserts:
            return function
        plain = getattr(function, "__func__", function)
        if plain in _ERASED:
            return _erased
        if plain is TQueBind.alloc_tensor:
            return functools.partial(self._alloc, function.__self__)
        if plain is TQueBind.deque:
            return functools.partial(self._deque, function.__self__)
        if plain in _SCALAR_ACCESSES:
            return functools.partial(self._scalar_access, function)
        return functools.partial(self._call, function)

    def _the_pipe(self) -> TPipe:
        """pyasc merges all of a kernel's pipes, its own included."""
        self._pipe = self._pipe or TPipe()
        return self._pipe

    def allocate(self, handle: Tensor, size_bytes: int, site: int) -> MemoryRange:
        """The buffer that this line had in an earlier iteration, or else a new one."""
        idle = self._idle.get((sites.line_of(site), size_bytes))
        if idle:
            tracked = idle.pop()
            tracked.handle, tracked.written = handle, False
            self._receive(tracked, site)
        else:
            memory = TBuf()
            self._the_pipe().init_buffer(memory, size_bytes)
            tracked = _Tracked(memory.get(DataType("uint8")).buffer, handle)
            tracked.size_bytes = size_bytes
            self._tracked[tracked.buffer] = tracked
        self._live.append((site, tracked))
        return tracked.buffer

    def scoped(self, iterations: Iterable[Any]) -> Iterator[Any]:
        """The iterations of a run-time loop, after each of which its automatic tensors are freed."""
        depth = len(self._live)
        for item in iterations:
            yield item
            while len(self._live) > depth:
                site, tracked = self._live.pop()
                tracked.pending = None
                if tracked.copied_out:
                    self._send(tracked, MTE3, MTE2 if tracked.copied_in else V, site)
                elif tracked.copied_in:
                    self._send(tracked, V, MTE2, site)
                self._idle.setdefault((sites.line_of(site), tracked.size_bytes), []).append(tracked)

    def _send(self, tracked: _Tracked, source: int, target: int, site: int) -> None:
        if self._block.core.has_pipe[source] and self._block.core.has_pipe[target]:
            tracked.pending = self._block.send(source, target, _REASON, site), source, target

    def _receive(self, tracked: _Tracked | None, site: int) -> None:
        if tracked is not None and tracked.pending is not None:
            self._block.receive(*tracked.pending, _REASON, site)
            tracked.pending = None

    def _handshake(self, source: int, target: int, site: int) -> None:
        block = self._block
        if block.core.has_pipe[source] and block.core.has_pipe[target]:
            block.receive(block.send(source, target, _REASON, site), source, target, _REASON, site)

    def _alloc(self, queue: TQueBind, *args: Any, **kwargs: Any) -> Any:
        result = queue.alloc_tensor(*args, **kwargs)
        tensor = self._allocated[queue] = result or _tensors(args, kwargs)[0]
        self._tracked[tensor.buffer] = _Tracked(tensor.buffer, tensor, flag_parts(queue._queue.filled)[:2])
        return result

    def _deque(self, queue: TQueBind, *args: Any, **kwargs: Any) -> Any:
        if queue not in self._allocated:
            raise Fault(
                "queue-misuse", "with insert_sync, deque gives the queue's last alloc_tensor, and there is none"
            )
        return None if _tensors(args, kwargs) else self._allocated[queue]

    def _scalar_access(self, method: Any, *args: Any, **kwargs: Any) -> Any:
        site = here()[1]
        self._receive(self._tracked.get(method.__self__.buffer), site)
        self._handshake(V, S, site)
        result = method(*args, **kwargs)
        self._handshake(S, V, site)
        return result

    def _call(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        tensors, name = _tensors(args, kwargs), getattr(function, "__name__", "")
        if not tensors or name == "free_tensor":
            return function(*args, **kwargs)
        block, site = here()
        for tensor in tensors:
            self._receive(self._tracked.get(tensor.buffer), site)
        if name in ("data_copy", "data_copy_pad") and len(tensors) == 2:
            self._note_copy(tensors[0], tensors[1], site)
        before = block.seq
        result = function(*args, **kwargs)
        if block.seq != before and isinstance(tensors[0], LocalTensor):
            tracked = self._tracked.get(tensors[0].buffer)
            if tracked is not None and tracked.handle is tensors[0]:
                tracked.written = True
                if tracked.pipes is not None:
                    self._send(tracked, *tracked.pipes, site)
                    return result
            if block.core.has_pipe[V]:
                block.barrier(V, site)
        return result

    def _note_copy(self, dst: Tensor, src: Tensor, site: int) -> None:
        """A LocalTensorAuto is a VECIN queue's if it is copied in from GM, and a VECOUT queue's if it is copied out."""
        if isinstance(dst, GlobalTensor) == isinstance(src, GlobalTensor):
            return
        local = src if isinstance(dst, GlobalTensor) else dst
        tracked = self._tracked.get(local.buffer)
        if tracked is None or tracked.handle is not local or not tracked.size_bytes:
            return
        if local is dst:
            tracked.copied_in, tracked.pipes = tracked.copied_in or site, (MTE2, V)
        else:
            if tracked.written and tracked.pipes != (V, MTE3):  # the write came before this was known
                self._handshake(V, MTE3, site)
            tracked.copied_out, tracked.pipes = tracked.copied_out or site, tracked.pipes or (V, MTE3)
        if tracked.copied_in and tracked.copied_out:
            message = (
                f"{local.describe()} is copied both in and out, so pyasc makes it a VECOUT tensor, "
                "and nothing waits for the copy in"
            )
            repair = "copy into one LocalTensorAuto and out of another"
            self._block.report("race", ERROR, (tracked.copied_in, tracked.copied_out), Detail(message, repair))


def _erased(*args: Any, **kwargs: Any) -> None:
    """Stands for a call that `insert_sync` deletes."""


def _tensors(args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
    """The tensors that a call is given, with its destination first."""
    values = [*args, *(kwargs[name] for name in sorted(kwargs, key=lambda name: not name.startswith("dst")))]
    parts = (part for value in values for part in (value if isinstance(value, list | tuple) else (value,)))
    return [part for part in parts if isinstance(part, Tensor)]
