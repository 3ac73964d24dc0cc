"""Foresees one refusal of the vendor's tiler: it cuts over cores without regard to a fixed tile, and then
gives up if a core's share is smaller than that tile.

Its estimate of traffic is followed only roughly, so a request is refused only if no split over as many cores would do.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ascemu.host.matmul_tiling.problem import FRACTAL, NoTiling, TilingProblem, ceil_div

WIDE = 16
"""Fractals in a row that is long enough to be read at full speed."""

L0C_FRACTALS = 128
L0_FRACTALS = 64


class Cut(NamedTuple):
    """Shares along M and N, and what they cost."""

    down: int
    across: int
    narrows_rows: bool
    mmads: int
    traffic: int

    @property
    def cores(self) -> int:
        return self.down * self.across

    def replaces(self, other: Cut) -> bool:
        """The relation is not transitive, so the order in which cuts are tried matters."""
        if self.narrows_rows != other.narrows_rows:
            return other.narrows_rows
        leaner = self.cores == other.cores and self.traffic < other.traffic
        return leaner or (self.mmads, -self.cores) < (other.mmads, -other.cores)


def check_shares(problem: TilingProblem, shape: tuple[int, int, int]) -> None:
    """Raises `NoTiling` if the vendor's split of `shape` leaves no room for the tile that the user fixed."""
    axes = (problem.m, problem.n)
    m, n, k = ceil_div(shape[0], FRACTAL), ceil_div(shape[1], FRACTAL), ceil_div(shape[2], problem.a.c0)
    fixed_share = any(axis.single for axis in (*axes, problem.k))
    if fixed_share or problem.split_k or m * n <= problem.cores or not any(axis.size for axis in axes):
        return
    if (n < WIDE and not problem.b.transposed) or (m < WIDE and problem.a.transposed):
        return  # with rows that are short however it cuts, its choice is not foreseen
    chosen, *others = cuts = _cuts(problem, m, n, k)
    for cut in others:
        chosen = cut if cut.replaces(chosen) else chosen
    for cut in cuts:
        # A share may be rounded up, as far as that of a power of two.
        room = ceil_div(_power_of_two(m), cut.down), ceil_div(_power_of_two(n), cut.across)
        fits = all((axis.base or 0) <= size * FRACTAL for axis, size in zip(axes, room, strict=True))
        if fits and (cut.cores, cut.narrows_rows) == (chosen.cores, chosen.narrows_rows):
            return
    raise NoTiling(
        f"{chosen.cores} cores get about {ceil_div(shape[0], chosen.down)} x {ceil_div(shape[1], chosen.across)} of C "
        "each, which is less than the fixed tile; fix the share with set_single_shape, or use fewer cores"
    )


def _cuts(problem: TilingProblem, m: int, n: int, k: int) -> list[Cut]:
    """The splits that are tried for a product of so many fractals, in order."""

    def cut(down: int, across: int) -> Cut:
        rows, columns = ceil_div(m, down), ceil_div(n, across)
        narrows = (not problem.b.transposed and columns < WIDE <= n) or (problem.a.transposed and rows < WIDE <= m)
        return Cut(down, across, narrows, _mmads(rows, columns, k), m * across + n * down)

    cores = problem.cores
    balanced = math.sqrt(m / n * cores)
    along_m, along_n = math.ceil(balanced), math.ceil(cores / balanced)
    return [
        cut(down, across)
        for across in sorted(_counts(n, cores) | {along_n, cores // along_m})
        for down in sorted(_counts(m, cores) | {along_m, cores // along_n})
        if 0 < down * across <= cores
    ]


def _power_of_two(fractals: int) -> int:
    return fractals if fractals < WIDE else 1 << (fractals - 1).bit_length()


def _counts(fractals: int, cores: int) -> set[int]:
    """Into how many shares an axis may be cut."""
    wholes = (fractals, _power_of_two(fractals), cores)
    return {count for count in range(1, min(fractals, cores) + 1) if any(whole % count == 0 for whole in wholes)}


def _mmads(rows: int, columns: int, depth: int) -> int:
    """The instructions for a share of so many fractals, in blocks that fill L0."""
    down = min(rows, L0C_FRACTALS // min(columns, WIDE), L0_FRACTALS)
    across = min(columns, L0C_FRACTALS // down, L0_FRACTALS)
    down = min(rows, L0C_FRACTALS // across, L0_FRACTALS)
    deep = min(L0_FRACTALS // max(down, across), depth)
    return ceil_div(rows, down) * ceil_div(columns, across) * ceil_div(depth, deep)
