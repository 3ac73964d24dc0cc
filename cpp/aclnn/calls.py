"""What the functions of `aclnn/acl_meta.h` and the generated ones do, and how a failure becomes a status."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.aclnn.executor import Executor
from ascemu.cpp.aclnn.library import LinkedCalls
from ascemu.cpp.aclnn.objects import AclTensor, Failed, Objects, Status, Values, packed_strides, type_name
from ascemu.cpp.aclnn.signature import Signature
from ascemu.cpp.api.acl_state import Refused
from ascemu.cpp.operators import types
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.diagnostics.findings import WARNING

_Dims = Sequence[int] | None
_ARRAYS: Final = {"IntArray": "DT_INT64", "FloatArray": "DT_FLOAT", "BoolArray": "DT_BOOL"}
_SIDES: Final = {"Input": ("inputs",), "Output": ("outputs",), "": ("inputs", "outputs")}


def _items(items: Sequence[Any] | None, count: int, role: str) -> tuple[Any, ...]:
    if items is None and count:
        raise Failed(Status.PARAM_NULLPTR, f"{role} is null, though it should hold {count}")
    return tuple(items or ())


def _view(
    dims: _Dims, rank: int, dtype: int, strides: _Dims, offset: int, layout: int, stored: _Dims, count: int, data: int
) -> AclTensor:
    shape = _items(dims, rank, "viewDims")
    if any(extent < 0 for extent in shape):
        raise Failed(Status.PARAM_INVALID, f"the shape {list(shape)} has a negative extent")
    steps = packed_strides(shape) if strides is None else tuple(strides)
    return AclTensor(shape, dtype, steps, offset, layout, _items(stored, count, "storageDims"), data)


def _init_tensor(objects: Objects, handle: int, *described: Any) -> None:
    view = objects.get("aclTensor", handle)
    for name, value in attrs.asdict(_view(*described), recurse=False).items():
        setattr(view, name, value)


def _create_scalar(objects: Objects, pointer: int, number: int) -> int:
    dtype = type_name(number)
    if not pointer:
        raise Failed(Status.PARAM_NULLPTR, "the value is null")
    if dtype not in types.NUMPY:
        raise Failed(Status.PARAM_INVALID, f"a scalar cannot be of type {dtype}")
    plain = types.in_numpy(dtype)
    value = np.frombuffer(objects.runtime.program.read(pointer, plain.itemsize), plain).reshape(())
    return objects.add("aclScalar", Values(dtype, value))


def _create_sequence(name: str, objects: Objects, items: Sequence[Any] | None, count: int) -> int:
    given = _items(items, count, "the array")
    dtype = _ARRAYS.get(name)
    return objects.add(f"acl{name}", Values(dtype, np.array(given, types.in_numpy(dtype))) if dtype else given)


def _size(name: str, objects: Objects, handle: int) -> int:
    item = objects.get(f"acl{name}", handle)
    return len(item.array if name in _ARRAYS else item)


def _destroy(name: str, objects: Objects, handle: int) -> None:
    objects.remove(f"acl{name}", handle)


def _field(name: str, objects: Objects, handle: int) -> Any:
    return getattr(objects.get("aclTensor", handle), name)


def _dims(name: str, objects: Objects, handle: int, pointer: int) -> int:
    dims = _field(name, objects, handle)
    if pointer and dims:
        objects.runtime.program.write(pointer, array("q", dims).tobytes())
    return len(dims)


def _set_pointer(objects: Objects, handle: int, pointer: int) -> None:
    objects.get("aclTensor", handle).pointer = pointer


def _make_repeatable(objects: Objects, handle: int) -> None:
    objects.get("aclOpExecutor", handle).is_repeatable = True


def _destroy_executor(objects: Objects, handle: int) -> None:
    """The toolkit keeps a generated call's executor in a pool, so ending it a second time only clears it again."""
    try:
        objects.remove("aclOpExecutor", handle)
    except Failed as failed:
        if failed.kind != "use-after-free":
            raise
        objects.runtime.report(failed.kind, WARNING, f"aclDestroyAclOpExecutor has nothing to destroy: {failed}")


def _operands(objects: Objects, handle: int, side: str) -> list[list[Any]]:
    executor = objects.get("aclOpExecutor", handle)
    return [executor.operands[p.name] for name in _SIDES[side] for p in getattr(executor.driver.definition, name)]


def _move(objects: Objects, operands: Sequence[Any], index: int, tensor: int, pointer: int) -> None:
    if index >= len(operands) or not isinstance(operands[index], AclTensor):
        raise Failed(Status.PARAM_INVALID, f"the executor has no tensor at index {index}")
    _set_pointer(objects, tensor, pointer)
    operands[index].pointer, operands[index].offset = pointer, _field("offset", objects, tensor)


def _set_address(side: str, objects: Objects, executor: int, index: int, tensor: int, pointer: int) -> None:
    """The index counts each tensor of a list, and an optional one that is absent too."""
    flat = [one for given in _operands(objects, executor, side) for one in given or [None]]
    _move(objects, flat, index, tensor, pointer)


def _set_in_list(side: str, objects: Objects, executor: int, place: int, index: int, listed: int, pointer: int) -> None:
    declared, members = _operands(objects, executor, side), objects.get("aclTensorList", listed)
    if place >= len(declared) or index >= len(members):
        raise Failed(Status.PARAM_INVALID, f"the executor has no tensor {index} in a list at index {place}")
    _move(objects, declared[place], index, members[index], pointer)


def _initialize(objects: Objects, path: str | None) -> None:
    if path:
        raise NotEmulated("aclnnInit with a configuration file", "pass a null pointer")


def _prepare(driver: Driver, signature: Signature, objects: Objects, has_room: bool, *given: Any) -> tuple[int, int]:
    if not has_room:
        raise Failed(Status.PARAM_NULLPTR, "workspaceSize or executor is null")
    executor = Executor(objects, driver, signature, given)
    return executor.workspace_bytes, objects.add("aclOpExecutor", executor)


def _launch(objects: Objects, workspace: int, size_bytes: int, handle: int, stream: int) -> None:
    executor = objects.get("aclOpExecutor", handle)
    if not executor.is_repeatable:
        objects.remove("aclOpExecutor", handle)
    executor.run(objects.runtime, workspace, size_bytes, objects.runtime.stream(stream))


# Each call's action, and how many outputs it has. An action gets the objects and then the call's inputs.
_CALLS: dict[str, tuple[Callable[..., Any], int]] = {
    "aclnnInit": (_initialize, 0),
    "aclnnFinalize": (lambda objects: None, 0),
    "aclCreateTensor": (lambda objects, *described: objects.add("aclTensor", _view(*described)), 1),
    "aclInitTensor": (_init_tensor, 0),
    "aclCreateScalar": (_create_scalar, 1),
    "aclGetViewShape": (partial(_dims, "shape"), 1),
    "aclGetStorageShape": (partial(_dims, "storage_shape"), 1),
    "aclGetViewStrides": (partial(_dims, "strides"), 1),
    "aclGetViewOffset": (partial(_field, "offset"), 1),
    "aclGetFormat": (partial(_field, "format"), 1),
    "aclGetDataType": (partial(_field, "dtype"), 1),
    "aclGetRawTensorAddr": (partial(_field, "pointer"), 1),
    "aclSetRawTensorAddr": (_set_pointer, 0),
    "aclSetAclOpExecutorRepeatable": (_make_repeatable, 0),
    "aclDestroyAclOpExecutor": (_destroy_executor, 0),
}
_SEQUENCES: Final = (*_ARRAYS, "TensorList", "ScalarList")
_CALLS |= {f"aclCreate{name}": (partial(_create_sequence, name), 1) for name in _SEQUENCES}
_CALLS |= {f"aclGet{name}Size": (partial(_size, name), 1) for name in _SEQUENCES}
_CALLS |= {f"aclDestroy{name}": (partial(_destroy, name), 0) for name in (*_SEQUENCES, "Tensor", "Scalar")}
_CALLS |= {f"aclSet{side}TensorAddr": (partial(_set_address, side), 0) for side in _SIDES}
_CALLS |= {f"aclSetDynamic{side}TensorAddr": (partial(_set_in_list, side), 0) for side in _SIDES}


def _action(name: str, program: Program) -> tuple[Callable[..., Any], int]:
    if name in _CALLS:
        return _CALLS[name]
    driver, signature = program.kept(LinkedCalls)[name]
    return (partial(_prepare, driver, signature), 2) if name == signature.prepare else (_launch, 0)


def call(name: str, thread: int, *arguments: Any, program: Program, site: int) -> Any:
    """Run a call for a thread. Returns its status, followed by its outputs if it has any."""
    action, outputs = _action(name, program)
    objects = program.kept(Objects)
    runtime = objects.runtime
    runtime.thread, runtime.site = runtime.threads[thread], site
    try:
        result = action(objects, *arguments)
        return (0, *result) if outputs > 1 else (0, result) if outputs else 0
    except host.DeviceStopped:
        failure = Failed(Status.RUNTIME_ERROR, str(runtime.failure()))
    except Refused as refused:
        failure = Failed(Status.RUNTIME_ERROR, str(refused))
    except Failed as failed:
        failure = failed
    status = failure.status
    runtime.thread.message = f"{name}: {failure}"
    outcome = "null" if name.startswith("aclCreate") else f"{status.value} (ACLNN_ERR_{status.name})"
    runtime.report(failure.kind, failure.severity, f"{name} returns {outcome}: {failure}")
    return (status.value, *[None] * outputs) if outputs else status.value
