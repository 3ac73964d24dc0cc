"""Cuts a matrix product over cores."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import attrs

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.matmul_tiling.enums import TPosition
from ascemu.host.matmul_tiling.problem import Axis, NoTiling, TilingProblem, ceil_div

EVEN_SPLIT_SLACK = 1.5
"""A split without tails wins while its busiest core has at most this many times the least possible work."""

NEAR_BEST = 1.05
"""Splits this close in work count as equal, and the one that reads less of A and B wins."""


@attrs.frozen
class Split:
    """Each core's share of M, N and K, and the number of shares along each."""

    single: tuple[int, int, int]
    parts: tuple[int, int, int]
    even: bool

    @property
    def cores(self) -> int:
        return math.prod(self.parts)

    @property
    def work(self) -> int:
        return math.prod(self.single)


def split_cores(problem: TilingProblem, shape: tuple[int, int, int]) -> Split:
    """The split of `shape` that keeps the busiest core's share smallest.

    Many kernels handle no tails, and a mixed one launches half the core count as blocks, so
    an exact division and an even count are preferred when they cost little.
    """
    axes = (problem.m, problem.n, problem.k)
    if any(axis.single for axis in axes):
        m, n, k = (axis.single or size for axis, size in zip(axes, shape, strict=True))
        return _split(shape, (m, n, k))
    divisible = (
        problem.a.position == TPosition.GM,
        problem.b.position == TPosition.GM,
        problem.split_k,
    )
    choices = [
        sorted(set(_shares(axis, size, grain, problem.cores if free else 1)), reverse=True)
        for axis, size, grain, free in zip(axes, shape, problem.grain, divisible, strict=True)
    ]
    splits = [_split(shape, (m, n, k)) for m, n, k in itertools.product(*choices)]
    fitting = [split for split in splits if split.cores <= problem.cores]
    if not fitting:  # the user's sizes give more shares than cores: the kernel loops over them
        return min(splits, key=lambda split: split.cores)

    least = min(split.work for split in fitting)
    close = [split for split in fitting if split.work <= least * EVEN_SPLIT_SLACK]
    close = [split for split in close if split.even] or close
    close = [split for split in close if split.cores % 2 == problem.cores % 2 == 0] or close
    least = min(split.work for split in close)
    close = [split for split in close if split.work <= least * NEAR_BEST]
    if problem.m.base and problem.n.base:  # whole columns of the user's tiles, which share one panel of B
        return min(close, key=lambda split: (split.parts[2], split.work, split.parts[0]))
    return min(close, key=lambda split: (split.parts[2], split.single[0] + split.single[1], split.parts[1]))


def _split(shape: tuple[int, int, int], single: tuple[int, int, int]) -> Split:
    m, n, k = (ceil_div(size, share) for size, share in zip(shape, single, strict=True))
    return Split(single, (m, n, k), all(size % share == 0 for size, share in zip(shape, single, strict=True)))


def _shares(axis: Axis, size: int, grain: int, cores: int) -> Iterator[int]:
    """The sizes that one core's share of `axis` may have."""
    step = math.lcm(grain, axis.single_align or 1, axis.base or 1)
    low, high = min(axis.single_min or 1, size), axis.single_max or size
    largest = size if size <= high else high // step * step
    if largest < low:
        raise NoTiling(f"no singleCore{axis.name} from {low} to {high} is a multiple of {step}")
    yield largest
    for parts in range(2, cores + 1):
        share = round_up(max(ceil_div(size, parts), low), step)
        if share < largest:
            yield share
