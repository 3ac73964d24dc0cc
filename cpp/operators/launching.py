"""Lays out what an operator's kernel is given, and launches it."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Final

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.bridge.channel import BASE
from ascemu.cpp.operators import checks, types
from ascemu.cpp.operators.checks import NamedBuffer
from ascemu.cpp.operators.definition import Column, Definition, Parameter, Presence, TensorDescription, Tensors
from ascemu.cpp.operators.host_library import MAX_TILING_BYTES, OperatorTiling
from ascemu.cpp.operators.instances import Instance, Survey
from ascemu.cpp.programs.launching import Work
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.launch import Process
from ascemu.host.heap import MemoryLease
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

#: For each declared parameter, its tensors' memory.
Buffers = Sequence[Sequence[host.DeviceBuffer]]
_SHAPE_WORDS: Final = 9  # a count of dimensions, and eight of them
_BATCH_MODE: Final = 1
# By ops::ScalarType.
_SCALARS: Final = ("u8", "i8", "u4", "i4", "u2", "i2", "u1", "i1", "f4", "f2")


@attrs.frozen
class TiledCall:
    """One call, tiled. `tiling` is None if every output is empty, so that there is nothing to launch."""

    column: Column
    inputs: Tensors
    outputs: Tensors
    tiling: OperatorTiling | None

    @property
    def workspace_bytes(self) -> int:
        return sum(self.tiling.workspace_sizes) if self.tiling else 0


def buffer_at(device: host.Device, address: int, size_bytes: int) -> host.DeviceBuffer:
    """The bytes at an offset into the device's arena, which somebody else owns."""
    allocation = device.machine.gm.find(address)
    if allocation is None or not allocation.start <= address <= allocation.end - size_bytes:
        raise UsageError(f"the {size_bytes} bytes at {BASE + address:#x} are not inside one allocation of GM")
    return host.DeviceBuffer(device, allocation, MemoryLease(), (size_bytes,), np.uint8, address - allocation.start)


class _TilingRing:
    """The ring through which a device's operators send their tilings and lists."""

    context: host.TilingContext | None = None


def _upload(stream: host.Stream, data: bytes) -> host.DeviceBuffer:
    pool = stream.device.state(_TilingRing)
    if pool.context is None:
        pool.context = host.TilingContext(
            host.Device.of(stream), block_bytes=MAX_TILING_BYTES, guarded=True, pinned=True
        )
    return pool.context.upload(pool.context.setup(data or bytes(8)), stream)


def _list_table(tensors: Sequence[TensorDescription], buffers: Sequence[host.DeviceBuffer]) -> bytes:
    """As `lang/memory/tensor_list.py` reads it."""
    words: list[int] = []
    for index, shape in enumerate(tensor.shape or (1,) for tensor in tensors):
        words += [(index or len(tensors)) << 32 | len(shape), *shape]
    return np.array([8 * (1 + len(words)), *words, *(BASE + buffer.address for buffer in buffers)], np.uint64).tobytes()


def _workspace(device: host.Device, given: host.DeviceBuffer | None, size_bytes: int, site: int) -> host.DeviceBuffer:
    """It always has the system's part, which counts as written."""
    if given is None or given.nbytes < SYSTEM_WORKSPACE_BYTES:
        size_bytes = max(size_bytes, SYSTEM_WORKSPACE_BYTES)
        allocation = device.heap.allocate(size_bytes, site, poison=False)
        if device.machine.gm.holds(size_bytes):
            allocation.bytes[SYSTEM_WORKSPACE_BYTES:] = device.machine.gm.fresh_byte
        given = host.DeviceBuffer(device, allocation, device.heap.lease(allocation), (size_bytes,), np.uint8)
    given.allocation.written.add_range(given.offset, given.offset + SYSTEM_WORKSPACE_BYTES)
    return given


def _initialise(stream: host.Stream, parameter: Parameter, column: int, dtype: str, buffer: host.DeviceBuffer) -> None:
    kind, bits = parameter.initial_values[min(column, len(parameter.initial_values) - 1)]
    if not buffer.nbytes:
        return
    if not bits:
        return stream.memset(buffer, 0)
    value: float = bits
    if kind < len(_SCALARS):
        value = struct.unpack_from("f" if _SCALARS[kind][0] == "f" else "q", struct.pack("Q", bits))[0]
    own = types.in_numpy(dtype) if dtype in types.NUMPY else np.uint8
    element = np.array(value).astype(_SCALARS[kind] if kind < len(_SCALARS) else own)
    stream.copy(buffer.view(np.uint8), np.resize(element.reshape(1).view(np.uint8), buffer.nbytes))


def _arguments(parameters: Sequence[Parameter], buffers: Buffers) -> list[list[NamedBuffer]]:
    return [
        [NamedBuffer(f"{p.name}[{n}]" if p.presence is Presence.DYNAMIC else p.name, one) for n, one in enumerate(some)]
        for p, some in zip(parameters, buffers, strict=True)
    ]


class OperatorLaunch(host.Launch):
    """The launch of an operator's kernel. It also has the `tiling` that it ran with, and the kernel's `tiling_keys`."""

    def __init__(
        self,
        definition: Definition,
        survey: Survey,
        instance: Instance,
        plan: TiledCall,
        stream: host.Stream,
        buffers: tuple[Buffers, Buffers],
        workspace: host.DeviceBuffer | None,
        *,
        site: int,
        auto_sync: bool,
    ) -> None:
        assert plan.tiling is not None
        device, parameters = host.Device.of(stream), (*definition.inputs, *definition.outputs)
        self.operator, self.tiling, self._survey = definition.type, plan.tiling, survey
        inputs, outputs = _arguments(definition.inputs, buffers[0]), _arguments(definition.outputs, buffers[1])
        self._inputs = [argument for some in inputs for argument in some]
        self._outputs = [argument for some in outputs for argument in some]
        self._to_fill: list[NamedBuffer] = []
        self._computed = [p.name for p in definition.outputs if p.shape_depends_on_compute]
        in_place = {parameter.name for parameter in definition.inputs}
        for parameter, (dtype, _), some in zip(definition.outputs, plan.column.outputs, outputs, strict=True):
            if parameter.initial_values:
                for argument in some:
                    _initialise(stream, parameter, plan.column.number, dtype, argument.buffer)
            elif parameter.name not in in_place and not parameter.shape_depends_on_compute:
                self._to_fill += some

        held = dict((*self._inputs, *self._outputs))
        given: list[host.DeviceBuffer | None] = []
        for parameter, tensors, some in zip(parameters, (*plan.inputs, *plan.outputs), inputs + outputs, strict=True):
            given.append(some[0].buffer if some else None)
            if some and parameter.presence is Presence.DYNAMIC:
                table = _list_table(tensors, [argument.buffer for argument in some])
                given[-1] = held[f"list {len(given)}"] = device.to_device(np.frombuffer(table, np.uint8))
        if self._computed:
            self._shapes = held["shapes"] = device.to_device(np.zeros((len(self._computed), _SHAPE_WORDS), np.uint64))
            given.append(self._shapes)
        workspace = held["workspace"] = _workspace(device, workspace, plan.workspace_bytes, site)
        tiling = held["tiling"] = _upload(stream, plan.tiling.data)
        pointers = [BASE + buffer.address if buffer is not None else 0 for buffer in (*given, workspace, tiling)]

        program = instance.module.program(device)
        kernel = instance.module.kernel_in(program, instance.function)
        if len(kernel.slots) != len(pointers):
            names = ", ".join(
                [*(p.name for p in parameters), *["shapes"] * bool(self._computed), "workspace", "tiling"]
            )
            raise UsageError(
                f"the kernel {kernel.name} takes {len(kernel.slots)} arguments ({', '.join(kernel.parameters)}), "
                f"but the definition of {definition.type} gives it {len(pointers)} ({names})"
            )
        kernel = kernel if instance.kind is None else kernel._replace(kind=instance.kind)
        work = Work(program, kernel, kernel.pack(pointers))
        asked = (
            f"tiling asked for {plan.workspace_bytes} bytes, and the first {SYSTEM_WORKSPACE_BYTES} are the system's"
        )
        super().__init__(
            stream,
            kernel.name.rpartition("::")[2],
            work,
            plan.tiling.block_dim,
            site=site,
            kernel_type=work.kind,
            auto_sync=None if auto_sync else False,
            batch_mode=kernel.is_batch or plan.tiling.schedule_mode == _BATCH_MODE,
            arguments=held,
            names={workspace.allocation: f"workspace ({asked})"},
        )
        program.runs.append(self.run)
        self.run.overrun_repairs[workspace.allocation] = (
            "in the tiling function, ask for GetLibApiWorkSpaceSize() plus all the bytes that the kernel uses"
        )
        self._tensor_shapes = {
            argument.name: (tensor.shape, tensor.dtype or "bytes")
            for tensors, some in zip((*plan.inputs, *plan.outputs), inputs + outputs, strict=True)
            for tensor, argument in zip(tensors, some, strict=False)
        }
        self.run.scratch.update(buffer.allocation for buffer in held.values())  # This class judges what is unwritten.
        self.run.state.put(checks.GivenTiling(pointers[-1], len(plan.tiling.data), plan.tiling.layout))

    def argument_shapes(self) -> dict[str, tuple[tuple[int, ...], str]]:
        """Those of the operator's inputs and outputs, without its workspace and tiling."""
        return dict(self._tensor_shapes)

    @property
    def tiling_keys(self) -> frozenset[int]:
        """Every key that the kernel has a branch or a selection for, with these types."""
        return self._survey.keys()

    def _work(self) -> Process:
        yield from super()._work()
        if self.run.machine.checks and not self.run.failed:
            stores = list(self.run.log.footprints(stores_only=True))
            checks.written_inputs(self.run, stores, self._inputs, self._outputs)
            checks.unwritten_outputs(self.run, stores, self._to_fill, self._survey.site)
        self._inputs, self._outputs, self._to_fill = [], [], []  # A device keeps its launches, but not their memory.

    def output_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shapes that the kernel reported, for the outputs whose shapes depend on the data."""
        if not self._computed:
            return {}
        rows = zip(self._computed, self._shapes.numpy().tolist(), strict=True)
        return {name: tuple(row[1 : 1 + row[0] % (1 << 31)]) for name, row in rows}


def is_empty(outputs: Tensors) -> bool:
    shapes = [tensor.shape for tensors in outputs for tensor in tensors]
    return bool(shapes) and not any(map(math.prod, shapes))
