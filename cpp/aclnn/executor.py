"""The two halves of a generated call: the first runs the tiling, and the second launches on the caller's stream."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.aclnn.objects import AclTensor, Failed, Objects, Status, Values, packed_strides
from ascemu.cpp.aclnn.signature import CallParameter, Signature
from ascemu.cpp.api.acl_state import Code, Runtime
from ascemu.cpp.errors import OperatorError
from ascemu.cpp.operators.definition import Attribute, Parameter, Presence
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.launching import buffer_at
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import ERROR, WARNING
from ascemu.emulator.memory.tensor import FREED
from ascemu.host.copies import StridedCopy

Operand = AclTensor | Values
_COPY_ALIGNMENT_BYTES = 512


def _aligned(size_bytes: int) -> int:
    return size_bytes + -size_bytes % _COPY_ALIGNMENT_BYTES


def _attribute(objects: Objects, slot: CallParameter, value: Any) -> Any:
    return objects.get(slot.kind, value, slot.declared.name).array.tolist() if slot.kind.startswith("acl") else value


def _operands(objects: Objects, slot: CallParameter, handle: int) -> list[Operand]:
    name = slot.declared.name
    item = objects.get(slot.kind, handle, name)
    if not slot.kind.endswith("List"):
        return [item]
    members = [objects.get(slot.kind.removesuffix("List"), one, f"{name}[{n}]") for n, one in enumerate(item)]
    if slot.kind == "aclTensorList" or not members:
        return members
    return [Values(members[0].dtype, np.stack([member.converted(members[0].dtype).array for member in members]))]


def _device_bytes(runtime: Runtime, pointer: int, size_bytes: int, role: str) -> host.DeviceBuffer:
    """As much of the bytes at a pointer as its allocation holds."""
    address = runtime.program.offset_of(pointer)
    allocation = None if address is None else runtime.device.machine.gm.find(address)
    if address is None or allocation is None or allocation in runtime.device.heap.on_host:
        where = f"at {pointer:#x}, which is not the device's memory" if pointer else "null"
        raise Failed(Status.PARAM_INVALID, f"{role} is {where}", "out-of-bounds", ERROR)
    if allocation.state == FREED:
        reason = f"{role} was freed at {sites.location(allocation.changed_at)}"
        raise Failed(Status.PARAM_INVALID, reason, "use-after-free", ERROR)
    room = max(allocation.end - address, 0)
    if size_bytes > room:
        message = f"{role} takes {size_bytes} bytes, and its allocation has {room} from there"
        runtime.report("out-of-bounds", WARNING, message)
    return buffer_at(runtime.device, address, min(size_bytes, room))


class Executor:
    """An `aclOpExecutor`. It has copies of its tensors, so the caller's may be destroyed before the launch."""

    def __init__(self, objects: Objects, driver: Driver, signature: Signature, arguments: Sequence[Any]) -> None:
        self.driver, self.is_repeatable = driver, False
        definition = driver.definition
        self._callers: dict[str, list[Operand]] = {p.name: [] for p in (*definition.inputs, *definition.outputs)}
        attributes = {}
        for slot, argument in zip(signature.slots, arguments, strict=True):
            declared = slot.declared
            if isinstance(declared, Parameter):
                if argument or declared.presence is not Presence.OPTIONAL:
                    self._callers[declared.name] = _operands(objects, slot, argument)
            elif argument is None and declared.is_required:
                raise Failed(Status.PARAM_NULLPTR, f"{declared.name} is null")
            elif self._is_given(slot, declared, argument):
                attributes[declared.name] = _attribute(objects, slot, argument)
        #: What each declared parameter was given.
        self.operands = {name: [attrs.evolve(one) for one in given] for name, given in self._callers.items()}
        try:
            for parameter in definition.inputs:
                self._convert(parameter)
            inputs, outputs = (
                [[one.described for one in self.operands[p.name]] for p in side]
                for side in (definition.inputs, definition.outputs)
            )
            self._plan = driver.plan(objects.runtime.device, inputs, outputs, attributes, keeps_places=True)
        except OperatorError as error:
            raise Failed(Status.INNER_TILING_ERROR, error.message) from None
        except UsageError as error:
            raise Failed(Status.PARAM_INVALID, error.message) from None
        #: Where in the workspace the contiguous copy of an input goes, by its name and place in its list.
        self._copies: dict[tuple[str, int], int] = {}
        self.workspace_bytes = self._plan.workspace_bytes
        for parameter in definition.inputs:
            for n, view in self._strided(parameter) if parameter.is_made_contiguous else ():
                self._copies[parameter.name, n] = _aligned(self.workspace_bytes)
                self.workspace_bytes = _aligned(self.workspace_bytes) + _aligned(view.size_bytes())

    @staticmethod
    def _is_given(slot: CallParameter, attribute: Attribute, argument: Any) -> bool:
        """A null string or array stands for the default."""
        return argument is not None and bool(argument or attribute.is_required or not slot.kind.startswith("acl"))

    def _convert(self, parameter: Parameter) -> None:
        """A scalar takes the type that `To` names, or that tensor's type. Otherwise a double becomes a float."""
        for n, scalar in enumerate(self.operands[parameter.name]):
            if isinstance(scalar, Values):
                dtype = parameter.converts_to or scalar.dtype
                if dtype in self.operands:
                    like = self.operands[dtype]
                    dtype = str(like[0].described.dtype) if like else scalar.dtype
                self.operands[parameter.name][n] = scalar.converted("DT_FLOAT" if dtype == "DT_DOUBLE" else dtype)

    def _strided(self, parameter: Parameter) -> list[tuple[int, AclTensor]]:
        given = enumerate(self.operands[parameter.name])
        return [(n, one) for n, one in given if isinstance(one, AclTensor) and not one.is_contiguous]

    def _check_strides(self, runtime: Runtime) -> None:
        definition = self.driver.definition
        for parameter in definition.inputs:
            if self._strided(parameter) and not (parameter.is_made_contiguous or parameter.ignores_contiguous):
                reason = "is not contiguous, and its definition has neither AutoContiguous nor IgnoreContiguous"
                raise Failed(Status.INNER, f"{parameter.name} {reason}")
        for parameter in definition.outputs:
            if self._strided(parameter) and all(parameter.name != p.name for p in definition.inputs):
                message = f"the output {parameter.name} is not contiguous, and the kernel writes it as though it were"
                runtime.report("bad-argument", WARNING if parameter.ignores_contiguous else ERROR, message)

    def _buffer(self, runtime: Runtime, name: str, operand: Operand) -> host.DeviceBuffer:
        if isinstance(operand, AclTensor) and 0 not in operand.shape:
            count = None if operand.is_contiguous else max(int(operand.places().max()) + 1, math.prod(operand.shape))
            pointer = operand.pointer and operand.pointer + operand.size_bytes(operand.offset)
            return _device_bytes(runtime, pointer, operand.size_bytes(count), f"the data of {name}")
        data = operand.array.tobytes() if isinstance(operand, Values) else b""
        # The host's values travel with the launch's arguments, which are padded.
        return runtime.device.to_device(np.frombuffer(data + bytes(-len(data) % 32 if data else 32), np.uint8))

    def _copy(
        self, runtime: Runtime, name: str, view: AclTensor, packed: host.DeviceBuffer, packs: bool
    ) -> StridedCopy:
        width = view.size_bytes(1)
        if view.size_bytes(8) != 8 * width:
            raise Failed(Status.PARAM_INVALID, f"{name} is not contiguous, and its elements are smaller than a byte")
        places = np.add.outer((view.places() + view.offset) * width, np.arange(width)).ravel()
        first, size_bytes = int(places.min()), int(np.ptp(places)) + 1
        spread = _device_bytes(runtime, view.pointer and view.pointer + first, size_bytes, f"the data of {name}")
        if spread.nbytes < size_bytes:
            raise Failed(Status.PARAM_INVALID, f"the strides of {name} lead beyond its memory", "out-of-bounds", ERROR)
        return StridedCopy(packed, spread, places - first, packs=packs, site=runtime.site)

    def _workspace(self, runtime: Runtime, pointer: int, size_bytes: int) -> host.DeviceBuffer | None:
        if not self.workspace_bytes:
            return None
        buffer = _device_bytes(runtime, pointer, size_bytes, "the workspace")
        if buffer.nbytes < self.workspace_bytes:
            reason = f"the workspace has {buffer.nbytes} bytes, and GetWorkspaceSize asked for {self.workspace_bytes}"
            raise Failed(Status.PARAM_INVALID, reason, "out-of-bounds", ERROR)
        return buffer.view(np.uint8)

    def run(self, runtime: Runtime, pointer: int, size_bytes: int, stream: host.Stream) -> None:
        """Only an operator whose output shapes depend on its data waits for the stream."""
        definition = self.driver.definition
        self._check_strides(runtime)
        workspace = self._workspace(runtime, pointer, size_bytes)
        buffers: dict[str, list[host.DeviceBuffer]] = {name: [] for name in self.operands}
        before, after = [], []
        for name, operands in self.operands.items():
            for n, operand in enumerate(operands):
                if (start := self._copies.get((name, n))) is None:
                    buffers[name].append(self._buffer(runtime, name, operand))
                    continue
                assert workspace is not None and isinstance(operand, AclTensor)
                buffers[name].append(packed := workspace[start : start + operand.size_bytes()])
                before.append(self._copy(runtime, name, operand, packed, True))
                if any(name == output.name for output in definition.outputs):
                    after.append(self._copy(runtime, name, operand, packed, False))
        for copy in before:
            copy.enqueue(stream.queue)
        inputs, outputs = ([buffers[p.name] for p in side] for side in (definition.inputs, definition.outputs))
        own = workspace[: self._plan.workspace_bytes] if workspace and self._plan.workspace_bytes else None
        launch = self.driver.launch(self._plan, stream, inputs, outputs, own, site=runtime.site)
        for copy in after:
            copy.enqueue(stream.queue)
        if launch and any(output.shape_depends_on_compute for output in definition.outputs):
            runtime.wait([stream], -1, Code.RT_STREAM_SYNC_TIMEOUT)
            for name, shape in launch.output_shapes().items():
                view = self._callers[name][0]
                assert isinstance(view, AclTensor)
                view.shape, view.storage_shape, view.strides = tuple(shape), tuple(shape), packed_strides(shape)
