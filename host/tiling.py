"""Calculators that divide work among cores and size a kernel's tiles and scratch."""

from __future__ import annotations

import itertools
import logging
import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.structs import Field, Struct

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "CommonTilingData",
    "CoreSplit",
    "TmpFactor",
    "TmpSize",
    "cal_tiling_data",
    "digamma_tmp_factor",
    "digamma_tmp_size",
    "largest_tile",
    "split_elements",
]

_log = logging.getLogger("ascemu.host")

_BLOCK_BYTES = 32
_REPEAT_BYTES = 256
_UINT32_MAX = 2**32 - 1
_COMMON_SLOTS = 40


class CoreSplit(NamedTuple):
    """Each used core's first element and element count."""

    offsets: tuple[int, ...]
    counts: tuple[int, ...]

    @property
    def used_cores(self) -> int:
        return len(self.counts)


def split_elements(total_elements: int, cores: int, element_bytes: int = 4) -> CoreSplit:
    """Deal whole 32-byte blocks evenly to at most `cores`; the last one also takes the tail."""
    total_elements = whole("total_elements", total_elements, 0)
    cores = whole("cores", cores)
    per_block = _BLOCK_BYTES // math.gcd(_BLOCK_BYTES, whole("element_bytes", element_bytes))
    blocks, tail = divmod(total_elements, per_block)
    used = max(1, min(blocks, cores))
    each, extra = divmod(blocks, used)
    counts = [(each + (core < extra)) * per_block for core in range(used)]
    counts[-1] += tail
    return CoreSplit(tuple(itertools.accumulate(counts[:-1], initial=0)), tuple(counts))


class CommonTilingData(Struct):
    """The 328-byte tiling of the vendor's BLAS kernels."""

    n = Field(np.uint32)
    use_core_num = Field(np.uint32, name="useCoreNum")
    start_offset = Field(np.uint32, name="startOffset", length=_COMMON_SLOTS)
    cal_num = Field(np.uint32, name="calNum", length=_COMMON_SLOTS)


def cal_tiling_data(total_elements: int, vector_cores: int) -> CommonTilingData:
    """Split float32 elements over at most 40 cores. `use_core_num` is the launch's block_dim."""
    total_elements = whole("total_elements", total_elements, 0, _UINT32_MAX)
    vector_cores = whole("vector_cores", vector_cores, 0)
    if vector_cores > _COMMON_SLOTS:
        raise UsageError(
            f"CommonTilingData has slots for {_COMMON_SLOTS} cores, not {vector_cores}; pass "
            f"min(vector_cores, {_COMMON_SLOTS}), or use split_elements with a larger struct"
        )
    if vector_cores == 0:
        _log.warning("cal_tiling_data was given 0 vector cores and uses 1")
    split = split_elements(total_elements, max(vector_cores, 1))
    return CommonTilingData(
        n=total_elements, use_core_num=split.used_cores, start_offset=split.offsets, cal_num=split.counts
    )


def largest_tile(
    ub_bytes: int, buffers: Iterable[DTypeLike], scratch_bytes: int | Callable[[int], int] = 0, multiple: int = 1
) -> int:
    """The most elements per tile for which a kernel's buffers and scratch fit in `ub_bytes`.

    `buffers` has one dtype for each tile-sized buffer, so a double-buffered queue appears twice.
    `scratch_bytes` is a size, or a function of the tile length that never decreases. The answer
    is a multiple of `multiple` and fills whole 32-byte blocks in every buffer.
    """
    ub_bytes = whole("ub_bytes", ub_bytes)
    sizes = [whole("an element size", np.dtype(dtype).itemsize) for dtype in buffers]
    if not sizes:
        raise UsageError("buffers must name at least one dtype")
    step = math.lcm(whole("multiple", multiple), *(_BLOCK_BYTES // math.gcd(_BLOCK_BYTES, size) for size in sizes))

    def needed(length: int) -> int:
        scratch = scratch_bytes(length) if callable(scratch_bytes) else scratch_bytes
        return length * sum(sizes) + round_up(whole("scratch_bytes", scratch, 0), _BLOCK_BYTES)

    lengths = range(step, ub_bytes // sum(sizes) + 1, step)
    fitting = bisect_right(lengths, ub_bytes, key=needed)
    if not fitting:
        raise UsageError(f"the smallest tile, {step} elements, needs {needed(step)} bytes of UB; there are {ub_bytes}")
    return lengths[fitting - 1]


class TmpSize(NamedTuple):
    """Scratch for a library call: it cannot run in less, and gains nothing from more."""

    max_bytes: int
    min_bytes: int


class TmpFactor(NamedTuple):
    """Scratch as `max_live_nodes` times the source's bytes, plus `extra_bytes`."""

    max_live_nodes: int
    extra_bytes: int


# Source-sized temporaries by element size. The register-based cores only stage float16.
_DIGAMMA_FACTORS = {"dav-2201": {2: 16, 4: 7}, "dav-3510": {2: 4, 4: 0}, "dav-5102": {2: 4, 4: 0}}


def digamma_tmp_factor(type_size: int, arch: str = "dav-2201") -> TmpFactor:
    """Digamma's scratch as a multiple of its source (`GetDigammaTmpBufferFactorSize`)."""
    if arch not in _DIGAMMA_FACTORS:
        raise UsageError(f"arch must be one of {', '.join(_DIGAMMA_FACTORS)}, not {arch!r}")
    if whole("type_size", type_size) not in _DIGAMMA_FACTORS[arch]:
        raise UsageError(f"Digamma takes float16 or float32, so type_size is 2 or 4, not {type_size}")
    return TmpFactor(_DIGAMMA_FACTORS[arch][type_size], 0)


def digamma_tmp_size(
    shape: int | Iterable[int], type_size: int, reuse_source: bool = False, arch: str = "dav-2201"
) -> TmpSize:
    """Digamma's scratch for a source of `shape` (`GetDigammaMaxMinTmpSize`)."""
    factor = digamma_tmp_factor(type_size, arch).max_live_nodes
    extents = shape if isinstance(shape, Iterable) else [shape]
    elements = math.prod(whole("each extent of shape", extent) for extent in extents)
    in_registers = arch != "dav-2201"
    if reuse_source and type_size == 4 and not in_registers:
        factor -= 1
    most = factor * max(elements * int(type_size), _REPEAT_BYTES)
    if most > _UINT32_MAX:
        raise OverflowError(f"the scratch for {elements} elements does not fit in 32 bits")
    return TmpSize(most, most if in_registers else factor * _REPEAT_BYTES)
