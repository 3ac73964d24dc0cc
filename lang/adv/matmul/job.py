"""One product, as a record that any core can make and the cube core carries out."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import attrs

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.host.matmul_tiling.problem import FRACTAL, ceil_div
from ascemu.lang.adv.matmul.enums import CubeFormat, MatmulPolicy
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.tiling import BufferPlan
from ascemu.lang.memory.tensor import BaseTensor


@attrs.frozen
class Source:
    """A or B. It is stored with K along its rows if `k_inner`, else with K down its columns.

    `pitch` is the length of a stored row for ND, and the number of stored rows for NZ.
    Two sources with one `key` hold the same values, so what L1 has of one serves for the other.
    """

    data: BaseTensor | float
    format: CubeFormat
    k_inner: bool
    pitch: int
    key: Hashable
    copy_in: Callable[..., Any] | None = None
    sparse_index: BaseTensor | None = None
    index_rows: int = 0


class ResultTile(NamedTuple):
    """A tile of C by its place among the tiles, and the blocks along K that are summed into it."""

    row: int
    column: int
    depth: range


@attrs.frozen(kw_only=True)
class Job:
    """`m` x `k` of A times `k` x `n` of B, plus the bias. Zeros widen a tile to a multiple of `n_multiple`."""

    plan: BufferPlan
    dtype: DataType
    a: Source
    b: Source
    bias: BaseTensor | None
    m: int
    n: int
    k: int
    n_multiple: int = 1
    whole_panels: bool = False
    constant_tiling: bool = False
    long_rows: bool = False
    partial_output: bool = False
    first_k: int = 0
    policy: MatmulPolicy = MatmulPolicy.MatmulPolicy
    user_data: tuple[Any, Any] = (0, 0)

    def tiles(self) -> list[ResultTile]:
        """The tiles in the order of `iterate`: by panels of the operand that stays in L1, then across the other."""
        plan = self.plan
        rows, columns = ceil_div(self.m, plan.a.base), ceil_div(self.n, plan.b.base)
        slow, fast, step = (rows, columns, plan.a.step) if plan.n_first else (columns, rows, plan.b.step)
        places = [
            (i, j) if plan.n_first else (j, i)
            for start in range(0, slow, step)
            for j in range(fast)
            for i in range(start, min(start + step, slow))
        ]
        depth = range(ceil_div(self.k, plan.base_k))
        parts = [depth[i : i + 1] for i in depth] if self.partial_output else [depth]
        return [ResultTile(row, column, part) for row, column in places for part in parts]

    def size(self, tile: ResultTile) -> tuple[int, int]:
        """The rows and columns of `tile`, which are fewer than a block's at the edges."""
        base_m, base_n = self.plan.a.base, self.plan.b.base
        return min(base_m, self.m - tile.row * base_m), min(base_n, self.n - tile.column * base_n)

    def skips(self, tile: ResultTile) -> bool:
        """Whether a triangular policy leaves `tile` alone."""
        if self.policy == MatmulPolicy.TrianUpperMatmulPolicy:
            return tile.row > tile.column
        return self.policy == MatmulPolicy.TrianLowerMatmulPolicy and tile.row < tile.column


@attrs.frozen(kw_only=True)
class Target:
    """Where C goes. `pitch` is as in `Source`; 0 puts a tile at the start of `tensor`, with no gaps."""

    tensor: BaseTensor
    format: CubeFormat
    pitch: int
    atomic: int = 0
    channel_split: bool = False
    relu: bool = False
    quant: BaseTensor | int | None = None
    copy_out: Callable[..., Any] | None = None

    def after(self, job: Job, tiles: int) -> Target:
        """This target, `tiles` whole tiles further on."""
        dtype = self.tensor.dtype
        return attrs.evolve(
            self, tensor=view(self.tensor, dtype, tiles * job.plan.a.base * job.plan.b.base * dtype.sizeof())
        )

    def elements(self, rows: int, columns: int) -> int:
        """The elements of a matrix that is stored in this format with no gaps."""
        width = round_up(columns, c_multiple(self.format, self.tensor.dtype, self.channel_split))
        return width * (round_up(rows, FRACTAL) if self.format == CubeFormat.NZ else rows)


def c_multiple(format: CubeFormat, dtype: DataType, channel_split: bool) -> int:
    """The multiple to which the columns of a C of this format are filled."""
    if format == CubeFormat.ND:
        return 1
    c0 = 256 // dtype.bits
    return c0 if format == CubeFormat.ND_ALIGN or channel_split else max(c0, FRACTAL)
