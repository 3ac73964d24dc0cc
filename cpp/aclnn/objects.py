"""What `aclTensor` and its kin stand for, and the statuses of the calls that take them."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ascemu.cpp.api.acl_state import Runtime
from ascemu.cpp.operators import types
from ascemu.cpp.operators.definition import TensorDescription
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING
from ascemu.emulator.hardware.dtypes import Array

# By ACL's numbers, which are those of `ge`.
_FORMATS = {0: "NCHW", 1: "NHWC", 2: "ND", 3: "NC1HWC0", 4: "FRACTAL_Z", 12: "NC1HWC0_C04", 16: "HWCN", 27: "NDHWC"}
_FORMATS |= {29: "FRACTAL_NZ", 30: "NCDHW", 32: "NDC1HWC0", 33: "FRACTAL_Z_3D", 35: "NC", 47: "NCL"}


class Status(enum.IntEnum):
    """Each is called `ACLNN_ERR_` and this name in C++."""

    PARAM_NULLPTR = 161001
    PARAM_INVALID = 161002
    RUNTIME_ERROR = 361001
    INNER = 561000
    INNER_TILING_ERROR = 561002


class Failed(Exception):
    """The call returns `status`, and draws a finding. That is an error where the toolkit would not have noticed."""

    def __init__(self, status: Status, reason: str, kind: str = "bad-argument", severity: str = WARNING) -> None:
        super().__init__(reason)
        self.status, self.kind, self.severity = status, kind, severity


def type_name(number: int) -> str:
    """What a definition calls an `aclDataType`."""
    if number not in types.CODES:
        raise Failed(Status.PARAM_INVALID, f"{number} is not a type of element that this chip has")
    return str(types.CODES[number])


def packed_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@attrs.define
class AclTensor:
    """An `aclTensor`. Its strides and offset count elements, and its type and format are ACL's numbers."""

    shape: tuple[int, ...]
    dtype: int
    strides: tuple[int, ...]
    offset: int
    format: int
    storage_shape: tuple[int, ...]
    pointer: int

    @property
    def is_contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, packed_strides(self.shape), strict=True)
        return 0 in self.shape or all(extent == 1 or stride == packed for extent, stride, packed in axes)

    @property
    def described(self) -> TensorDescription:
        return TensorDescription(self.shape, type_name(self.dtype), f"FORMAT_{_FORMATS.get(self.format, 'ND')}")

    def size_bytes(self, count: int | None = None) -> int:
        """Of `count` of its elements, or of all of them."""
        return -(-types.bits(type_name(self.dtype)) * (math.prod(self.shape) if count is None else count) // 8)

    def places(self) -> Array:
        """Where each element lies, in order, counted from the view's first."""
        steps = (np.arange(extent) * stride for extent, stride in zip(self.shape, self.strides, strict=True))
        return np.ravel(sum(np.ix_(*steps)))


@attrs.frozen
class Values:
    """An `aclScalar` or an array: numbers that the host holds."""

    dtype: str
    array: Array

    @property
    def described(self) -> TensorDescription:
        return TensorDescription(self.array.shape, self.dtype, values=self.array.tobytes())

    def converted(self, dtype: str) -> Values:
        return Values(dtype, self.array.astype(types.in_numpy(dtype)))


class Objects:
    """The live objects of a program, by handle. No handle is given out twice, so a stale one is always noticed."""

    def __init__(self, program: Program) -> None:
        self.runtime = program.kept(Runtime)
        self._live: dict[int, tuple[str, Any]] = {}
        self._ended_at: dict[int, int] = {}

    def add(self, kind: str, item: Any) -> int:
        handle = self.runtime.new_handle()
        self._live[handle] = kind, item
        return handle

    def get(self, kind: str, handle: int, role: str = "") -> Any:
        """`kind` is the C type, and `role` the parameter that the handle was passed for."""
        role = role or f"the {kind}"
        if not handle:
            raise Failed(Status.PARAM_NULLPTR, f"{role} is null")
        if handle in self._ended_at:
            how = "used up or destroyed" if kind == "aclOpExecutor" else "destroyed"
            reason = f"{role} was {how} at {sites.location(self._ended_at[handle])}"
            raise Failed(Status.PARAM_INVALID, reason, "use-after-free", ERROR)
        if self._live.get(handle, ("",))[0] != kind:
            raise Failed(Status.PARAM_INVALID, f"{role} is {handle:#x}, which is not an {kind}", severity=ERROR)
        return self._live[handle][1]

    def remove(self, kind: str, handle: int) -> None:
        """A list takes its members with it."""
        if not handle:
            return
        item = self.get(kind, handle)
        del self._live[handle]
        self._ended_at[handle] = self.runtime.site
        for member in item if kind.endswith("List") else ():
            self.remove(kind.removesuffix("List"), member)
