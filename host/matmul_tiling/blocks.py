"""Cuts one core's share into the blocks that fit L0, and the panels of them that fit L1."""

from __future__ import annotations

import itertools

import attrs

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.matmul_tiling.enums import MatrixTraverse, ScheduleType
from ascemu.host.matmul_tiling.problem import (
    ACCUMULATOR_BYTES,
    FRACTAL,
    QUANT_FACTOR_BYTES,
    WIDEST_FRACTAL,
    Axis,
    NoTiling,
    TilingProblem,
    block_bytes,
    ceil_div,
    tile_bytes,
)

LARGEST_BASE = 256
"""Beyond this a block of M or N leaves so little of L0 for K that the cube starves."""

LARGEST_MMAD = 4095
PANEL_K_BYTES = 512
"""Rows of this length reach full GM bandwidth; a longer panel only delays the first Mmad."""


@attrs.frozen
class Blocks:
    """The fields of `TCubeTiling` that concern one core."""

    base_m: int
    base_n: int
    base_k: int
    step_m: int
    step_n: int
    step_k_a: int
    step_k_b: int
    depth_a1: int
    depth_b1: int
    db_l0a: int
    db_l0b: int
    db_l0c: int
    iterate_order: int
    share_l1_size: int
    share_l0c_size: int


def split_blocks(problem: TilingProblem, single: tuple[int, int, int]) -> Blocks:
    """The blocks that move the least data into L0, among those that fit every memory."""
    m, n, _ = single
    grain_m, grain_n, _ = problem.grain
    tiles = itertools.product(_bases(problem.m, m, grain_m, LARGEST_BASE), _bases(problem.n, n, grain_n, LARGEST_BASE))

    def cost(tile: tuple[int, int]) -> tuple[bool, int, int, int]:
        rows, columns = ceil_div(m, tile[0]), ceil_div(n, tile[1])
        waste = rows * tile[0] * columns * tile[1] - m * n
        # Vector code usually takes whole tiles, so a ragged one is the last resort there.
        return problem.c_in_ub and waste > 0, columns * m + rows * n, waste, -tile[1]

    reason = None
    for base_m, base_n in sorted(tiles, key=cost):
        try:
            _check_tile(problem, single, base_m, base_n)
            return _panels(problem, single, base_m, base_n)
        except NoTiling as error:
            reason = error
    assert reason is not None
    raise reason


def _bases(axis: Axis, single: int, grain: int, largest: int) -> list[int]:
    """The sizes that a block may have along `axis`, largest first."""
    if axis.base is not None:
        if axis.base > LARGEST_MMAD:
            raise NoTiling(f"base{axis.name} is {axis.base}, and one Mmad takes at most {LARGEST_MMAD}")
        if axis.name == "K":
            if axis.base % grain and axis.base < single:
                raise NoTiling(f"baseK is {axis.base}, which is not a multiple of {grain}")
        elif axis.base % FRACTAL:
            raise NoTiling(f"base{axis.name} is {axis.base}, which is not a multiple of {FRACTAL}")
        elif axis.base > round_up(single, grain):
            raise NoTiling(f"base{axis.name} is {axis.base}, but singleCore{axis.name} is only {single}")
        return [axis.base]
    low = round_up(axis.base_min or 1, grain)
    high = min(axis.base_max or max(largest, low), max(round_up(single, grain), low), LARGEST_MMAD)
    if high < low:
        raise NoTiling(f"no base{axis.name} from {axis.base_min or 1} to {high} is a multiple of {grain}")
    return list(range(low, high + 1, grain))[::-1]


def _check_tile(problem: TilingProblem, single: tuple[int, int, int], base_m: int, base_n: int) -> None:
    tile = f"a {base_m} x {base_n} tile"
    if (needed := tile_bytes(base_m, base_n, problem.a.bits)) > problem.l0c_bytes:
        raise NoTiling(f"{tile} needs {needed} bytes of L0C, which has {problem.l0c_bytes}")
    if problem.has_bias and (needed := base_n * ACCUMULATOR_BYTES) > problem.bt_bytes:
        raise NoTiling(f"the bias of {tile} needs {needed} bytes of the table, which has {problem.bt_bytes}")
    if problem.c_in_ub:
        copies = 1 if problem.m.base and problem.n.base else 2  # leave room for the vector code's result
        if (needed := copies * base_m * base_n * problem.c.bits // 8) > problem.ub_bytes:
            raise NoTiling(f"{tile} needs {needed} bytes of UB, which has {problem.ub_bytes}")
    if problem.schedule == ScheduleType.N_BUFFER_33 and single[0] > 3 * base_m:
        raise NoTiling(f"N_BUFFER_33 holds three blocks along M, and singleCoreM is {single[0]}")


def _panels(problem: TilingProblem, single: tuple[int, int, int], base_m: int, base_n: int) -> Blocks:
    """Choose baseK and the L1 panels for a tile: the longest K that can be double-buffered."""
    k, bits = single[2], problem.a.bits
    column_bytes = (
        ACCUMULATOR_BYTES + QUANT_FACTOR_BYTES if problem.quant_vector else ACCUMULATOR_BYTES * problem.has_bias
    )
    extras = round_up(base_n, WIDEST_FRACTAL) * column_bytes  # the bias, then the quantisation factors
    sizes = _bases(problem.k, k, problem.grain[2], LARGEST_MMAD)
    three = problem.schedule == ScheduleType.N_BUFFER_33
    if three:
        sizes = [size for size in sizes if 3 * size >= k]
    elif len(sizes) > 2:  # all of K at once, or a power of two, which keeps GM reads aligned
        sizes = [size for size in sizes if size >= k or size & (size - 1) == 0] or sizes
    for buffers, base_k in itertools.product((2, 1), sizes):
        a, b = block_bytes(base_m, base_k, bits), block_bytes(base_k, base_n, bits)
        fits_l0 = buffers * a <= problem.l0a_bytes and buffers * b <= problem.l0b_bytes
        fits_l1 = buffers * (a + b) + extras <= problem.l1_bytes
        if fits_l0 and fits_l1 and (blocks := _fill_l1(problem, single, (base_m, base_n, base_k), extras)):
            return blocks
    shape = f"{base_m} x {base_n} x {problem.k.base or 'baseK'}"
    raise NoTiling(
        f"blocks of {shape} do not fit L0A ({problem.l0a_bytes} bytes), L0B ({problem.l0b_bytes}) "
        f"and L1 ({problem.l1_bytes})" + (", with at most three along K for N_BUFFER_33" if three else "")
    )


def _fill_l1(
    problem: TilingProblem, single: tuple[int, int, int], base: tuple[int, int, int], extras: int
) -> Blocks | None:
    base_m, base_n, base_k = base
    rows, columns, depth = (ceil_div(size, block) for size, block in zip(single, base, strict=True))
    bits = problem.a.bits
    a, b = block_bytes(base_m, base_k, bits), block_bytes(base_k, base_n, bits)
    double_a, double_b, double_c = problem.double_buffer

    # Moving along M first keeps a panel of B in L1, and the other way round.
    n_first = problem.traverse == MatrixTraverse.FIRSTN or (problem.traverse == MatrixTraverse.NOSET and rows == 1)
    n_first = n_first and (columns > 1 or problem.traverse == MatrixTraverse.FIRSTN)
    step_m = step_n = 1
    stream = min(depth, ceil_div(PANEL_K_BYTES * 8, base_k * bits))
    streamed = [(step, step, 2, 2) for step in range(stream, 0, -1)] + [(1, 1, 1, 1)]
    held = [(depth, step, 1, 2) if n_first else (step, depth, 2, 1) for step in range(stream, 0, -1)]
    if problem.schedule == ScheduleType.N_BUFFER_33:
        step_m, n_first, options = rows, True, [(depth, depth, 1, 2), (depth, depth, 1, 1)]
    elif problem.schedule == ScheduleType.OUTER_PRODUCT and depth == 1:
        step_m, step_n = (min(rows, 2), 1) if n_first else (1, min(columns, 2))
        options = streamed
    else:
        options = [(depth, depth, 2, 2)] * (depth <= stream) + held * ((columns if n_first else rows) > 1) + streamed

    for step_k_a, step_k_b, copies_a, copies_b in options:
        copies_a = copies_a if double_a and (step_k_a < depth or rows > step_m) else 1
        copies_b = copies_b if double_b and (step_k_b < depth or columns > step_n) else 1
        depth_a1, depth_b1 = step_m * step_k_a * copies_a, step_n * step_k_b * copies_b
        if (l1_bytes := depth_a1 * a + depth_b1 * b + extras) <= problem.l1_bytes:
            tile = tile_bytes(base_m, base_n, bits)
            db_l0c = 2 if double_c and 2 * tile <= problem.l0c_bytes else 1
            return Blocks(
                *(base_m, base_n, base_k, step_m, step_n, step_k_a, step_k_b, depth_a1, depth_b1),
                db_l0a=2 if double_a and 2 * a <= problem.l0a_bytes else 1,
                db_l0b=2 if double_b and 2 * b <= problem.l0b_bytes else 1,
                db_l0c=db_l0c,
                iterate_order=int(n_first),
                share_l1_size=l1_bytes,
                share_l0c_size=db_l0c * tile,
            )
    return None
