"""The Matmul object as C++ calls it."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.host.structs import Field, Struct
from ascemu.lang.adv.matmul import Matmul, MatmulApiStaticTiling, MatmulCallBackFunc, MatmulConfig, MatmulType
from ascemu.lang.adv.matmul.declarations import DataCopyOutParams
from ascemu.lang.adv.matmul.enums import LayoutMode, MatmulPolicy
from ascemu.lang.adv.matmul.matmul import connect
from ascemu.lang.adv.matmul.relay import link_for
from ascemu.lang.calling.cube_only import set_cube_only
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress, GlobalTensor, LocalTensor

ConstantTiling = type(
    "ConstantTiling",
    (Struct,),
    {
        attribute: Field(np.int32, -1, field.name)
        for attribute, field in TCubeTiling.struct_fields.items()
        if attribute not in ("batch_m", "batch_n", "single_batch_m", "single_batch_n")
    },
)
"""The numbers in C++'s `MatmulApiStaticTiling`."""


class _Callbacks(dict[tuple[str, int], Callable[..., Any]]):
    """The functions that a core can run, by their `MatmulCallBackFunc` and their place in it."""


def matrix(position: Any, format: Any, dtype: Any, transposed: bool, layout: str, *flags: bool) -> MatmulType:
    """A `MatmulType`."""
    return MatmulType(position, format, dtype, transposed, LayoutMode[layout], *flags)


def _plain(argument: Any) -> Any:
    if isinstance(argument, DataCopyOutParams):
        return struct.pack("BHHHIH?QiiQ", *attrs.astuple(argument))
    return argument.get_phy_addr() if isinstance(argument, GlobalTensor) else argument


def _callback(key: tuple[str, int], function: Callable[..., Any] | None) -> Callable[..., None] | None:
    """`function` as the cube core calls it: on that core's own fiber, whichever core asked for the product."""
    if function is None:
        return None
    here()[0].state(_Callbacks)[key] = function

    def call(*arguments: Any) -> None:
        known = here()[0].state(_Callbacks)
        if key not in known:
            raise Fault("bad-argument", "the cube core never made this Matmul object", "declare it before registering")
        known[key](*map(_plain, arguments))

    return call


def make(
    a: MatmulType,
    b: MatmulType,
    c: MatmulType,
    bias: MatmulType,
    config: MatmulConfig,
    declared: MatmulConfig | Struct,
    policy: str | None,
    callbacks: str,
    *functions: Callable[..., Any] | None,
) -> Matmul:
    """The object for a list of template arguments. `declared` is the config again, or a constant tiling's numbers."""
    if policy is None:
        raise NotEmulated("a MatmulPolicy of the program's own")
    hooks = MatmulCallBackFunc(*(_callback((callbacks, slot), function) for slot, function in enumerate(functions)))
    if isinstance(declared, Struct):
        numbers = {name: getattr(declared, name) for name in declared.struct_fields}
        return Matmul(a, b, c, bias, MatmulApiStaticTiling(config, **numbers), MatmulPolicy[policy], hooks)
    return Matmul(a, b, c, bias, config, MatmulPolicy[policy], hooks)


def register(pipe: Any, workspace: GlobalAddress | None, matmul: Matmul, tiling: Any, cube_only: bool) -> None:
    """One object of a REGIST_MATMUL_OBJ."""
    if cube_only:
        set_cube_only()
    connect(pipe, workspace, matmul, tiling)


def serve() -> bool:
    """The end of a REGIST_MATMUL_OBJ: whether this core has no more to do."""
    return link_for(None, None).serve()


def iterate(matmul: Matmul, partial_sum: bool, sync: bool, into: LocalTensor | None = None) -> bool:
    """One step of `iterate`."""
    return matmul.iterate(partial_sum, sync, into).advance()


def iterate_batch(matmul: Matmul, c: BaseTensor, first: int, second: int, *rest: Any) -> None:
    """On a cube core the two numbers are enPartialSum and enAtomic: SetBatchNum gives the counts."""
    if link_for(None, None).remote:
        matmul.iterate_batch(c, first, second, *rest)
    else:
        matmul.iterate_batch(c, bool(first), second, *rest[:4])
