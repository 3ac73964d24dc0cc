"""The way of a tile out of L0C: its place in C, its format, and the conversion on the way."""

from __future__ import annotations

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.host.matmul_tiling.problem import FRACTAL, ceil_div
from ascemu.lang import cube
from ascemu.lang.adv.matmul.declarations import DataCopyOutParams
from ascemu.lang.adv.matmul.enums import CubeFormat
from ascemu.lang.adv.matmul.job import Job, ResultTile, Target
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor
from ascemu.lang.sync import cores

_ATOMICS = (cores.set_atomic_add, cores.set_atomic_max, cores.set_atomic_min)


def quant_mode(source: DataType, target: DataType, quant: BaseTensor | int | None) -> cube.QuantModes:
    """The conversion that Fixpipe makes between the two types."""
    casts = {source: "NoQuant"} | (
        {dtypes.float16: "F322F16", dtypes.bfloat16: "F322BF16"} if source.is_float() else {}
    )
    if target in casts:
        if quant is not None:
            raise Fault("bad-argument", f"a {source} result that is stored as {target} cannot be quantised")
        return cube.QuantModes[casts[target]]
    if quant is None:
        message = f"a {source} result that is stored as {target} needs a quantisation factor"
        raise Fault("bad-argument", message, "call set_quant_scalar or set_quant_vector first")
    name = "QF322B8_PRE" if source.is_float() else "DEQF16" if target.is_float() else "REQ8"
    return cube.QuantModes["V" * isinstance(quant, BaseTensor) + name]


def tile_offset(job: Job, tile: ResultTile, target: Target) -> int:
    """The element of C at which `tile` starts."""
    row, column = tile.row * job.plan.a.base, tile.column * job.plan.b.base
    if target.format == CubeFormat.NZ:
        return column * target.pitch + row * job.n_multiple if target.pitch else 0
    return row * target.pitch + column if target.pitch else 0


def store_tile(
    job: Job, tile: ResultTile, target: Target, l0c: LocalTensor, factors: BaseTensor | None, unit_flag: int
) -> None:
    """Issues the Fixpipe for one tile, or calls the user's function in its place."""
    m, n = job.size(tile)
    n, dtype, rows = round_up(n, job.n_multiple), target.tensor.dtype, round_up(m, FRACTAL)
    nz = target.format == CubeFormat.NZ
    stride = (target.pitch or rows) * job.n_multiple * dtype.sizeof() // BLOCK_BYTES if nz else target.pitch or n
    start = view(target.tensor, dtype, tile_offset(job, tile, target) * dtype.sizeof())
    mode = quant_mode(l0c.dtype, dtype, target.quant)
    scalar = target.quant if isinstance(target.quant, int) else 0
    if target.atomic:
        _ATOMICS[target.atomic - 1](dtype)
    if target.copy_out is not None:
        address = factors.address if factors else 0
        described = DataCopyOutParams(
            quant_mode=mode.value if target.quant is not None else 0,
            c_burst_num=ceil_div(n, FRACTAL),
            burst_len=m * FRACTAL * l0c.dtype.sizeof() // BLOCK_BYTES,
            dst_stride=stride,
            ori_n_size=0 if nz else n,
            quant_scalar=scalar,
            cur_m=tile.row,
            cur_n=tile.column,
            cbuf_workspace_addr=address,
        )
        target.copy_out(start, view(l0c, dtypes.int8), described, *job.user_data)
    else:
        params = cube.FixpipeParamsV220(
            n,
            m,
            rows,
            stride,
            mode,
            scalar,
            relu_en=target.relu,
            unit_flag=unit_flag,
            is_channel_split=target.channel_split,
        )
        config = cube.FixpipeConfig(cube.CO2Layout.NZ if nz else cube.CO2Layout.ROW_MAJOR)
        cube.fixpipe(start, l0c, *([factors] if factors else []), params, config)
    if target.atomic:
        cores.set_atomic_none()
