"""The three tiling classes: for one core, for many, and for batches."""

from __future__ import annotations

import operator
import warnings
from enum import IntEnum
from typing import Any, TypeVar

import attrs

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.matmul_tiling.blocks import split_blocks
from ascemu.host.matmul_tiling.cores import Split, split_cores
from ascemu.host.matmul_tiling.cube_tiling import TCubeTiling
from ascemu.host.matmul_tiling.enums import (
    BITS,
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from ascemu.host.matmul_tiling.narrow_shares import check_shares
from ascemu.host.matmul_tiling.platform import PlatformAscendC, get_ascendc_platform
from ascemu.host.matmul_tiling.problem import FRACTAL, Matrix, NoTiling, TilingProblem

_E = TypeVar("_E", bound=IntEnum)
_INT32_MAX = 2**31 - 1
_POOLS = ("l1_bytes", "l0c_bytes", "ub_bytes", "bt_bytes")


class TilingWarning(UserWarning):
    """Says why a tiling call returned -1."""


@attrs.define
class MatmulConfigParams:
    """The parts of the kernel's `MatmulConfig` that a tiling must suit."""

    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


def _member(kind: type[_E], value: Any) -> _E:
    """`value` as a `kind`. The kernel side's enumerations of the same name are matched by name."""
    if isinstance(value, IntEnum) and not isinstance(value, kind):
        if type(value).__name__ != kind.__name__ or value.name not in kind.__members__:
            raise TypeError(f"expected a {kind.__name__}, not {value!r}")
        return kind[value.name]
    return kind(value)


def _with_tile_within(problem: TilingProblem, shape: tuple[int, int, int]) -> TilingProblem:
    """With only the whole matrices' size to go by, a multi-core tiling takes a fixed tile as a wish."""
    m, n = (
        attrs.evolve(axis, base=axis.base and min(axis.base, round_up(size, FRACTAL)))
        for axis, size in zip((problem.m, problem.n), shape, strict=False)
    )
    return attrs.evolve(problem, m=m, n=n)


class MatmulApiTilingBase:
    """Describe the product with the setters, then call `get_tiling`.

    As in Ascend C, a call returns 0, or -1 if it was refused. The reason is then in
    `failure`, and is also given as a `TilingWarning`.
    """

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        if platform is None:
            platform = get_ascendc_platform()
        if not isinstance(platform, PlatformAscendC):
            raise TypeError(f"a tiling takes a PlatformAscendC, such as get_ascendc_platform(), not {platform!r}")
        self.failure = ""
        self._problem = TilingProblem(
            *(platform.l1_bytes, platform.l0a_bytes, platform.l0b_bytes, platform.l0c_bytes),
            *(platform.ub_bytes, platform.bt_bytes),
        )
        self._axes = (self._problem.m, self._problem.n, self._problem.k)
        self._original: tuple[int, ...] = ()
        self._fields: dict[str, int] = {}
        self._plain_batch = False
        self._split: Split | None = None
        self._base: tuple[int, int, int] | None = None

    def _refuse(self, reason: str, depth: int = 3) -> int:
        self.failure = reason
        warnings.warn(reason, TilingWarning, stacklevel=depth)
        return -1

    def _bad(self, call: str, values: tuple[int, ...], unset: tuple[int, ...] = ()) -> bool:
        """Refuse `call` unless every value is a positive int32, or one of `unset`."""
        for value in map(operator.index, values):
            if not 1 <= value <= _INT32_MAX and value not in unset:
                self._refuse(f"{call} takes sizes from 1 to {_INT32_MAX}{' or -1' * bool(unset)}, not {value}", 4)
                return True
        return False

    def _set_axes(self, attribute: str, *values: int) -> int:
        for axis, value in zip(self._axes, values, strict=True):
            setattr(axis, attribute, operator.index(value) if value > 0 else None)
        return 0

    def _set_type(self, name: str, pos: TPosition, type: CubeFormat, data_type: DataType, trans: bool = False) -> int:
        matrix = Matrix(_member(TPosition, pos), _member(CubeFormat, type), _member(DataType, data_type), bool(trans))
        setattr(self._problem, name, matrix)
        return 0

    def set_a_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        """Describe A, which is [K, M] if `is_trans`."""
        return self._set_type("a", pos, type, data_type, is_trans)

    def set_b_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        """Describe B, which is [N, K] if `is_trans`."""
        return self._set_type("b", pos, type, data_type, is_trans)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Describe the result."""
        return self._set_type("c", pos, type, data_type)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Describe the bias; `enable_bias` switches it on."""
        return self._set_type("bias", pos, type, data_type)

    def enable_bias(self, is_bias_in: bool = False) -> int:
        """Whether a bias is added."""
        self._problem.has_bias = bool(is_bias_in)
        return 0

    set_bias = enable_bias

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The size of the product; -1 takes the size from `set_org_shape`."""
        return -1 if self._bad("set_shape", (m, n, k), (-1,)) else self._set_axes("size", m, n, k)

    def set_org_shape(self, org_m_in: int, org_n_in: int, org_ka_in: int = 0, org_kb_in: int = 0, **k: int) -> int:
        """The size of the whole matrices in memory, which gives their row lengths. K may be named `org_k_in`."""
        org_ka_in = k.pop("org_k_in", org_ka_in)
        if k:
            raise TypeError(f"set_org_shape has no parameter {', '.join(k)}")
        sizes = (org_m_in, org_n_in, org_ka_in, org_kb_in or org_ka_in)
        if self._bad("set_org_shape", sizes):
            return -1
        self._original = tuple(map(operator.index, sizes))
        return 0

    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        """Fix one core's share of the product. An axis that has no size here is then not cut."""
        for axis, size in zip(self._axes, map(operator.index, (single_m_in, single_n_in, single_k_in)), strict=True):
            axis.single = size if size > 0 else axis.single
        return 0

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        """Fix the size of one Mmad. -1 leaves an axis as it is, and a refusal leaves those after it."""
        sizes = (base_m_in, base_n_in, base_k_in)
        if self._bad("set_fix_split", sizes, (-1,)):
            return -1
        self._base = None
        for axis, size in zip(self._axes, map(operator.index, sizes), strict=True):
            if size != -1:
                multiple = 256 // BITS.get(self._problem.a.dtype, 8) if axis.name == "K" else FRACTAL
                if size % multiple:
                    return self._refuse(f"base{axis.name} is {size}, which is not a multiple of {multiple}")
                axis.base = size
        return 0

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        """Bound the size of one Mmad."""
        high, low = (max_base_m, max_base_n, max_base_k), (min_base_m, min_base_n, min_base_k)
        if self._bad("set_split_range", high + low, (-1,)):
            return -1
        return self._set_axes("base_max", *high) + self._set_axes("base_min", *low)

    def set_buffer_space(self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1) -> int:
        """The bytes of each memory that the product may use. They can only shrink; -1 leaves one as it is."""
        sizes = dict(zip(_POOLS, map(operator.index, (l1_size, l0_c_size, ub_size, bt_size)), strict=True))
        for pool, size in sizes.items():
            if not -1 <= size <= (room := getattr(self._problem, pool)):
                memory = pool.removesuffix("_bytes").upper()
                return self._refuse(f"set_buffer_space takes from 0 to {room} bytes of {memory}, or -1, not {size}")
        for pool, size in sizes.items():
            if size != -1:
                setattr(self._problem, pool, size)
        return 0

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        """Fix the axis along which `iterate` moves first."""
        self._problem.traverse = _member(MatrixTraverse, traverse)
        return 0

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """HF32 is tiled like float32; the kernel switches it on with `set_hf32`."""
        if _member(MatrixMadType, mad_type) == MatrixMadType.MXMODE:
            raise NotEmulated("MatrixMadType.MXMODE")
        return 0

    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """Allow or forbid two buffers for A, B and C.

        The bias always has one, and this chip converts layouts as it copies, with no buffer.
        """
        self._problem.double_buffer = (bool(a), bool(b), bool(c))
        return 0

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """`TENSOR` keeps room in L1 for a factor per column."""
        self._problem.quant_vector = _member(DequantType, dequant_type) == DequantType.TENSOR
        return 0

    def set_sparse(self, is_sparse_in: bool = False) -> int:
        """Whether B is 4:2 sparse."""
        self._problem.sparse = bool(is_sparse_in)
        return 0

    def set_matmul_config_params(self, *args: Any, **options: Any) -> None:
        """Takes a `MatmulConfigParams`, or its fields. Every tiling suits both the Norm and the MDL template.

        `enable_l1_cache_ub` and `en_vec_nd2nz` change nothing on this chip.
        """
        params = args[0] if args else options.get("config_params")
        if not isinstance(params, MatmulConfigParams):
            params = MatmulConfigParams(*args, **{name.removesuffix("_in"): value for name, value in options.items()})
        if params.mm_config_type not in (0, 1):
            raise ValueError(f"mm_config_type is 0 (Norm) or 1 (MDL), not {params.mm_config_type!r}")
        self._problem.schedule = _member(ScheduleType, params.schedule_type)
        self.set_traverse(params.traverse)

    def _set_layout(self, matrix: str, axes: str, sizes: tuple[int, ...]) -> int:
        if self._bad(f"set_{matrix}_layout", sizes):
            return -1
        for axis, size in zip(axes.split(), sizes, strict=True):
            self._fields[f"{matrix}_layout_info_{axis}"] = size
        return 0

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batched A."""
        return self._set_layout("a", "b s n g d", (b, s, n, g, d))

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batched B."""
        return self._set_layout("b", "b s n g d", (b, s, n, g, d))

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batched C."""
        return self._set_layout("c", "b s1 n g s2", (b, s, n, g, d))

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        """The three layouts of matrices that simply follow one another."""
        if self._bad("set_batch_info_for_normal", (batch_a, batch_b, m, n, k)):
            return -1
        self._plain_batch = True
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        return self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)

    def set_batch_num(self, batch: int) -> int:
        """The most products in one `iterate_batch`."""
        if self._bad("set_batch_num", (batch,)):
            return -1
        self._fields["batch_num"] = batch
        return 0

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fill `tiling`, which is left as it was if there is no legal one."""
        if not isinstance(tiling, TCubeTiling):
            raise TypeError(f"get_tiling fills a TCubeTiling, not {tiling!r}")
        self._split = self._base = None
        problem = self._problem
        try:
            shape, original = self._shapes()
            self._check_types()
            if problem.cores > 1 and not any(axis.size or axis.single for axis in (problem.m, problem.n)):
                problem = _with_tile_within(problem, shape)
            # A batched kernel spreads whole matrices over its cores.
            spread = attrs.evolve(problem, cores=1) if self._fields else problem
            split = split_cores(spread, shape)
            self._check_batch(split.single)
            blocks = split_blocks(problem, split.single)
            check_shares(spread, shape)
        except NoTiling as reason:
            return self._refuse(f"no Matmul tiling: {reason}")
        fields = dict.fromkeys(TCubeTiling.struct_fields, 0) | self._fields | attrs.asdict(blocks)
        fields.update(zip(("m", "n", "k_a", "k_b"), original, strict=True))
        fields.update(zip(("single_core_m", "single_core_n", "single_core_k"), split.single, strict=True))
        fields.update(dict.fromkeys(("batch_m", "batch_n", "single_batch_m", "single_batch_n"), 1))
        fields.update(used_core_num=self._used_cores(split), is_bias=int(problem.has_bias))
        for name, value in fields.items():
            setattr(tiling, name, value)
        self._split, self._base = split, (blocks.base_m, blocks.base_n, blocks.base_k)
        return 0

    def _shapes(self) -> tuple[tuple[int, int, int], tuple[int, ...]]:
        whole = self._original
        defaults = (whole[0], whole[1], min(whole[2:])) if whole else (0, 0, 0)
        m, n, k = (axis.size or size or axis.single or 0 for axis, size in zip(self._axes, defaults, strict=True))
        if not (m and n and k):
            raise NoTiling("call set_shape or set_org_shape first")
        return (m, n, k), whole or (m, n, k, k)

    def _check_types(self) -> None:
        problem = self._problem
        for name, matrix in {"A": problem.a, "B": problem.b, "C": problem.c}.items():
            if matrix.dtype not in BITS:
                raise NoTiling(f"{name} cannot have the type {matrix.dtype.name}")

    def _check_batch(self, single: tuple[int, int, int]) -> None:
        """Unless its matrices simply follow one another, all of a batch is held in L1."""
        problem, (m, n, k) = self._problem, single
        needed = self._fields.get("batch_num", 0) * ((m + n) * k + n * problem.has_bias) * problem.a.bits // 8
        if needed > problem.l1_bytes and not self._plain_batch:
            raise NoTiling(f"a batch needs {needed} bytes of L1, which has {problem.l1_bytes}")

    def _base_size(self, index: int) -> int:
        return self._base[index] if self._base else self._axes[index].base or -1

    def get_base_m(self) -> int:
        """baseM of the last tiling, or as fixed; -1 if neither."""
        return self._base_size(0)

    def get_base_n(self) -> int:
        """baseN of the last tiling, or as fixed; -1 if neither."""
        return self._base_size(1)

    def get_base_k(self) -> int:
        """baseK of the last tiling, or as fixed; -1 if neither."""
        return self._base_size(2)

    def get_single_shape(self) -> tuple[int, int, int] | None:
        """One core's M, N and K; None before a tiling is made."""
        return self._split.single if self._split else None

    def _used_cores(self, split: Split) -> int:
        """With a fixed share it is the kernel that deals the shares out, to all the cores that it was given."""
        return self._problem.cores if any(axis.single for axis in self._axes) else min(split.cores, self._problem.cores)

    def _core_counts(self) -> tuple[int, ...] | None:
        if self._split is None:
            return None
        return self._used_cores(self._split), *self._split.parts[:2]


class MatmulApiTiling(MatmulApiTilingBase):
    """Tiles a product that one core computes."""


class BatchMatmulTiling(MatmulApiTilingBase):
    """Tiles the products of one core's `iterate_batch`."""

    def get_core_num(self) -> tuple[int, ...] | None:
        """Cores in all, along M, along N, and along the two batch axes; None before a tiling is made."""
        counts = self._core_counts()
        return counts and (*counts, 1, 1)


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    """Tiles a product over the cores that `set_dim` allows, which is one at first."""

    def set_dim(self, dim: int) -> int:
        """The cores that may be used: cube cores for a cube-only kernel, vector cores for a mixed one."""
        if self._bad("set_dim", (dim,)):
            return -1
        self._problem.cores = operator.index(dim)
        return 0

    def set_single_range(
        self, max_m: int = -1, max_n: int = -1, max_k: int = -1, min_m: int = -1, min_n: int = -1, min_k: int = -1
    ) -> int:
        """Bound one core's share."""
        high, low = (max_m, max_n, max_k), (min_m, min_n, min_k)
        if self._bad("set_single_range", high + low, (-1,)):
            return -1
        return self._set_axes("single_max", *high) + self._set_axes("single_min", *low)

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """Cut the product over cores only at these multiples."""
        sizes = (align_m, align_n, align_k)
        return -1 if self._bad("set_align_split", sizes, (-1, 0)) else self._set_axes("single_align", *sizes)

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Allow K to be cut too. The kernel then adds atomically into a zeroed C."""
        self._problem.split_k = bool(flag)

    set_split_k = enable_multi_core_split_k

    def get_core_num(self) -> tuple[int, ...] | None:
        """Cores in all, along M and along N; None before a tiling is made."""
        return self._core_counts()
