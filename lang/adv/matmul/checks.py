"""The checks that the Matmul object makes of its options, sizes and tensors."""

from __future__ import annotations

import operator
from typing import Any

from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import NOTE, WARNING, Detail
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import GM, SPACE_NAMES
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.memory.tensor import UNBOUND
from ascemu.lang.adv.matmul import config as options
from ascemu.lang.adv.matmul.config import MatmulConfig
from ascemu.lang.adv.matmul.declarations import MatmulType
from ascemu.lang.adv.matmul.enums import BatchMode, CubeFormat, MatmulPolicy, ScheduleType
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import space_of
from ascemu.lang.memory.tensor import BaseTensor


def check_config(config: MatmulConfig, policy: MatmulPolicy, c: MatmulType) -> None:
    """Refuses the options that are not emulated, and notes those whose schedule is not modelled."""
    if config.schedule_type == ScheduleType.N_BUFFER_33:
        raise Fault("bad-argument", "only the host's tiler takes N_BUFFER_33", "give Matmul the NBuffer33MatmulPolicy")
    for name in options.REFUSED:
        if getattr(config, name):
            raise NotEmulated(f"MatmulConfig.{name}", "leave it at its default")
    unmodelled = [f"MatmulConfig.{name}" for name in options.SCHEDULE_ONLY if getattr(config, name)]
    unmodelled += ["MatmulConfig.batch_mode"] * (config.batch_mode > BatchMode.BATCH_LESS_THAN_L1)
    unmodelled += [policy.name] * (policy == MatmulPolicy.NBuffer33MatmulPolicy)
    for name in unmodelled:
        block, site = here()
        message = f"{name} changes no value, and its schedule is not modelled: the times are those without it"
        block.report("not-modelled", NOTE, (site,), message, tag=name)
    if config.is_enable_channel_split and (c.format, c.dtype) != (CubeFormat.NZ, dtypes.float32):
        raise Fault("bad-argument", "is_enable_channel_split needs a C of float32 in the format NZ")


def warn(message: str, repair: str) -> None:
    """Reports a use that the reference rules out, and goes on."""
    block, site = here()
    block.report("bad-argument", WARNING, (site,), Detail(message, repair), tag=message)


def positive_sizes(call: str, *values: int) -> list[int]:
    sizes = [operator.index(value) for value in values]
    if min(sizes) < 1:
        raise Fault(
            "bad-argument", f"{call} was given a size of {min(sizes)}", "skip the product on a core with no share"
        )
    return sizes


def check_position(name: str, tensor: BaseTensor, declared: MatmulType) -> None:
    """Stops the kernel if `tensor` is not in the memory that its type names."""
    if tensor.space != space_of(declared.position):
        message = f"{name} is in {SPACE_NAMES[tensor.space]}, but its MatmulType says {declared.position.name}"
        raise Fault("bad-argument", message, "declare the position that the tensor has")


def check_tensor(name: str, tensor: Any, dtype: DataType | None, *spaces: int) -> BaseTensor:
    """`tensor` as it is now bound, if it has the type `dtype` and lies in one of `spaces`."""
    if not isinstance(tensor, BaseTensor):
        raise TypeError(f"{name} must be a tensor, not {tensor!r}")
    if tensor.buffer.state == UNBOUND:
        raise Fault("bad-argument", f"{name} has no memory", "call set_global_buffer on it, or allocate it, first")
    if dtype is not None and tensor.dtype is not dtype:
        raise Fault("bad-argument", f"{name} is a tensor of {tensor.dtype}, and the Matmul object expects {dtype}")
    if tensor.space not in spaces:
        places = " or ".join(SPACE_NAMES[space] for space in spaces)
        raise Fault("bad-argument", f"{name} is in {SPACE_NAMES[tensor.space]}, and must be in {places}")
    bound = view(tensor, tensor.dtype)
    if bound.space == GM:  # It is read at another line, so this is the one to name for its address.
        bound.site = here(False)[1]
    return bound
