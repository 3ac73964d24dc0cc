"""The tiling as the kernel uses it: fixed at compile time or given at run time, and checked."""

from __future__ import annotations

from typing import Any

import attrs
from greenlet import getcurrent

from ascemu.emulator.diagnostics.errors import Fault, UsageError
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.chip import Chip
from ascemu.host.device import current_device
from ascemu.host.matmul_tiling import DataType as HostType
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.host.matmul_tiling.blocks import LARGEST_MMAD, split_blocks
from ascemu.host.matmul_tiling.problem import (
    ACCUMULATOR_BYTES,
    FRACTAL,
    Axis,
    Matrix,
    NoTiling,
    TilingProblem,
    block_bytes,
    tile_bytes,
)
from ascemu.lang.adv.matmul.config import MatmulConfig
from ascemu.lang.adv.matmul.declarations import MatmulType
from ascemu.lang.adv.matmul.enums import IterateOrder
from ascemu.lang.calling.origin import here

Fields = dict[str, int]

_HOST_TYPES = {
    dtypes.float32: HostType.DT_FLOAT,
    dtypes.float16: HostType.DT_FLOAT16,
    dtypes.bfloat16: HostType.DT_BFLOAT16,
    dtypes.int8: HostType.DT_INT8,
    dtypes.int4: HostType.DT_INT4,
}
_SINGLE = ("single_core_m", "single_core_n", "single_core_k")
_BASE = ("base_m", "base_n", "base_k")


class MatmulApiStaticTiling(TCubeTiling):
    """A `MatmulConfig` with a tiling that is fixed at compile time. A field of -1 is left to run time."""

    cfg: MatmulConfig = MatmulConfig()

    def __init__(self, cfg: MatmulConfig | None = None, **values: Any) -> None:
        super().__init__(**(dict.fromkeys(self.struct_fields, -1) | values))
        self.cfg = cfg or MatmulConfig()


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType,
    b_type: MatmulType,
    c_type: MatmulType,
    bias_type: MatmulType | None = None,
    l1_size: int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling that follows from the sizes in `mm_cfg`. Give it to `Matmul` in place of a config."""
    for matrix in (a_type, b_type, c_type, bias_type or c_type):
        if not isinstance(matrix, MatmulType):
            raise TypeError(f"get_matmul_api_tiling takes the MatmulType of A, B, C and the bias, not {matrix!r}")
    fields = _config_fields(mm_cfg)
    if not fields.keys() >= set(_BASE):
        raise UsageError("get_matmul_api_tiling needs a config with basic_m, basic_n and basic_k")
    if fields.keys() >= set(_SINGLE):
        fields["is_bias"] = int(mm_cfg.enable_set_bias)
        running = getattr(getcurrent(), "block", None)  # this may be called in a kernel, or before one
        chip = running.chip if running else current_device().chip
        fields = _complete(fields | ({"share_l1_size": l1_size} if l1_size else {}), a_type, b_type, chip)
    return MatmulApiStaticTiling(mm_cfg, **fields)


def _config_fields(config: MatmulConfig) -> Fields:
    names = {name: name for name in (*_SINGLE, "step_m", "step_n")} | {f"base_{x}": f"basic_{x}" for x in "mnk"}
    return {field: int(getattr(config, option)) for field, option in names.items() if getattr(config, option)}


def _complete(fields: Fields, a: MatmulType, b: MatmulType, chip: Chip) -> Fields:
    """Adds the whole shape and the L1 panels to a fixed share and block, where they are missing."""
    m, n, k = (fields[name] for name in _SINGLE)
    whole = {"m": m, "n": n, "k_a": k, "k_b": k}
    problem = TilingProblem(
        *(min(fields.get("share_l1_size") or chip.l1_bytes, chip.l1_bytes), chip.l0a_bytes, chip.l0b_bytes),
        *(chip.l0c_bytes, chip.ub_bytes, chip.bt_bytes),
        a=Matrix(dtype=_HOST_TYPES.get(a.dtype, HostType.DT_FLOAT), transposed=a.is_trans),
        b=Matrix(dtype=_HOST_TYPES.get(b.dtype, HostType.DT_FLOAT), transposed=b.is_trans),
        m=Axis("M", base=fields["base_m"]),
        n=Axis("N", base=fields["base_n"]),
        k=Axis("K", base=fields["base_k"]),
        has_bias=bool(fields.get("is_bias")) and fields["base_n"] * ACCUMULATOR_BYTES <= chip.bt_bytes,
    )
    try:
        blocks = split_blocks(problem, (max(m, fields["base_m"]), max(n, fields["base_n"]), k))
    except NoTiling as reason:
        raise Fault("bad-argument", f"the constant Matmul tiling is not legal: {reason}") from None
    return whole | attrs.asdict(blocks) | fields


def resolve(
    given: TCubeTiling | None, config: MatmulConfig | MatmulApiStaticTiling, a: MatmulType, b: MatmulType, chip: Chip
) -> Fields:
    """Every field of the tiling in force. Empty if neither `given` nor `config` is a whole tiling."""
    fields = {} if given is None else {name: int(getattr(given, name)) for name in TCubeTiling.struct_fields}
    if isinstance(config, MatmulConfig):
        return fields and fields | _config_fields(config)
    fixed = {name: value for name in TCubeTiling.struct_fields if (value := int(getattr(config, name))) >= 0}
    if all(fixed.get(name) for name in _SINGLE + _BASE):
        return dict.fromkeys(TCubeTiling.struct_fields, 0) | fields | _complete(fixed, a, b, chip)
    return fields and fields | fixed


@attrs.frozen
class Side:
    """How A (along M) or B (along N) is cut. A panel is `step` by `step_k` blocks; L1 holds `panels` of them."""

    base: int
    step: int
    step_k: int
    panels: int
    l0_buffers: int
    block_bytes: int

    @property
    def panel_bytes(self) -> int:
        return self.step * self.step_k * self.block_bytes


@attrs.frozen
class BufferPlan:
    """The part of a tiling that decides how the cube core's memories are divided."""

    a: Side
    b: Side
    base_k: int
    l0c_buffers: int
    tile_bytes: int
    n_first: bool


def make_plan(fields: Fields, config: MatmulConfig, a: MatmulType, chip: Chip) -> BufferPlan:
    """Checks a tiling against the chip. A step, depth or buffer count left at 0 counts as 1."""
    sizes = (*_SINGLE, *_BASE, "m", "n", "k_a", "k_b")
    for name in (*sizes, "step_m", "step_n", "step_k_a", "step_k_b", "depth_a1", "depth_b1"):
        if (value := fields[name]) < (name in sizes):
            raise Fault(
                "bad-argument",
                f"the Matmul tiling has {_spelled(name)} = {value}",
                "check that get_tiling returned 0, and that the whole tiling stays in GM until the kernel ends",
            )
    for name, multiple in (("base_m", FRACTAL), ("base_n", FRACTAL), ("base_k", 256 // a.dtype.bits)):
        whole_k = name == "base_k" and fields[name] >= fields["single_core_k"]
        if (fields[name] % multiple and not whole_k) or fields[name] > LARGEST_MMAD:
            message = f"{_spelled(name)} is {fields[name]}; it must be a multiple of {multiple}, at most {LARGEST_MMAD}"
            raise Fault("bad-argument", message)

    def buffers(name: str, memory: str, what: str, size: int, capacity: int) -> int:
        count = 2 if fields[name] == 2 else 1
        if fields[name] not in (0, 1, 2):
            block, site = here()
            message = (
                f"the Matmul tiling has {_spelled(name)} = {fields[name]}, which is undefined; here it counts as 1"
            )
            block.report("bad-argument", WARNING, (site,), Detail(message, "set it to 1 or 2"), tag=name)
        if count * size > capacity:
            raise Fault(
                "capacity",
                f"{count} x {size} bytes for {what} do not fit {memory}, which has {capacity}",
                "make the block smaller" + (f", or set {_spelled(name)} to 1" if size <= capacity else ""),
            )
        return count

    def side(letter: str, axis: str, capacity: int) -> Side:
        base, step, step_k = (max(fields[name], 1) for name in (f"base_{axis}", f"step_{axis}", f"step_k_{letter}"))
        size = block_bytes(base, fields["base_k"], a.dtype.bits)
        what = f"a {base} x {fields['base_k']} block of {letter.upper()}"
        count = buffers(f"db_l0{letter}", f"L0{letter.upper()}", what, size, capacity)
        return Side(base, step, step_k, min(max(fields[f"depth_{letter}1"] // (step * step_k), 1), 2), count, size)

    side_a, side_b = side("a", "m", chip.l0a_bytes), side("b", "n", chip.l0b_bytes)
    tile = tile_bytes(side_a.base, side_b.base, a.dtype.bits)
    count = buffers("db_l0c", "L0C", f"a {side_a.base} x {side_b.base} tile of C", tile, chip.l0c_bytes)
    order = fields["iterate_order"] if config.iterate_order == IterateOrder.UNDEF else config.iterate_order
    return BufferPlan(side_a, side_b, fields["base_k"], count, tile, order == IterateOrder.ORDER_N)


def _spelled(field: str) -> str:
    return TCubeTiling.struct_fields[field].name or field
