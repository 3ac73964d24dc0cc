"""`MatmulConfig`, and the functions that make one for each template."""

from __future__ import annotations

from typing import Annotated, Any

import attrs

from ascemu.emulator.hardware.widths import U8, U32, CType
from ascemu.lang.adv.matmul.enums import (
    BatchMode,
    BatchOutMode,
    DecompressionMode,
    IterateMode,
    IterateOrder,
    MatmulConfigMode,
    ScheduleType,
)


@attrs.define
class MatmulConfig:
    """The compile-time options of a Matmul object. docs/reference/matmul.md says what each does here.

    A default that a factory gives is pyasc's alone: in C++ that field starts at zero.
    """

    do_norm: bool = attrs.Factory(lambda: True)
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: U32 = 0
    basic_n: U32 = 0
    basic_k: U32 = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: Annotated[bool, CType(name="enVecND2NZ")] = False
    do_special_basic_block: bool = False
    do_mte2_preload: Annotated[int, CType("uint32_t", "doMTE2Preload")] = 0
    single_core_m: U32 = 0
    single_core_n: U32 = 0
    single_core_k: U32 = 0
    step_m: U32 = 0
    step_n: U32 = 0
    base_mn: Annotated[int, CType("uint32_t", "baseMN")] = 0
    single_core_mn: Annotated[int, CType("uint32_t", "singleCoreMN")] = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: Annotated[bool, CType(name="doIBShareNorm")] = False
    do_special_mdl: Annotated[bool, CType(name="doSpecialMDL")] = False
    enable_init: bool = True
    batch_mode: BatchMode = attrs.Factory(lambda: BatchMode.BATCH_LESS_THAN_L1)
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: U8 = IterateMode.ITERATE_MODE_DEFAULT
    enable_reuse: bool = True
    enable_ub_reuse: Annotated[bool, CType(name="enableUBReuse")] = False
    enable_l1_cache_ub: Annotated[bool, CType(name="enableL1CacheUB")] = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: Annotated[bool, CType(name="isA2B2Shared")] = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: Annotated[bool, CType(name="isCO1Shared")] = False
    shared_co1_buffer_size: Annotated[int, CType("uint32_t", "sharedCO1BufferSize")] = 64 * 1024
    batch_out_mode: Annotated[BatchOutMode, CType(name="bmmOutMode")] = BatchOutMode.SINGLE_BATCH
    enable_l1_bank_conflict_optimise: bool = False
    enable_relu: bool = False
    decomp_mode: DecompressionMode = DecompressionMode.DECOMP_NONE


REFUSED = (
    "intra_block_part_sum",
    "is_co1_shared",
    "batch_out_mode",
    "enable_l1_bank_conflict_optimise",
    "decomp_mode",
)
"""Options that are not emulated. Setting one is refused."""

SCHEDULE_ONLY = ("do_mte2_preload", "schedule_type", "do_special_mdl", "enable_double_cache", "enable_static_pad_zeros")
"""Options that change no value, only a schedule that is not modelled. Setting one draws a note."""


@attrs.define
class MatmulShapeParams:
    """Sizes for `get_mm_config`."""

    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@attrs.define
class MatmulQuantParams:
    """Options of a quantised B for `get_mm_config`."""

    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@attrs.define
class MatmulBatchParams:
    """Batch options for `get_mm_config`. pyasc calls the first parameter `is_b_batch`."""

    is_n_batch: bool = attrs.field(default=False, alias="is_b_batch")
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@attrs.define
class MatmulFuncParams:
    """The other options for `get_mm_config`. The parameters have pyasc's names, the attributes the config's."""

    intrinsics_check: bool = attrs.field(default=False, alias="intrinsics_limit")
    en_vec_nd2nz: bool = attrs.field(default=False, alias="en_vec_nd2_nz")
    enable_double_cache: bool = False
    enable_l1_cache_ub: bool = attrs.field(default=False, alias="enable_l1_cache")
    do_mte2_preload: int = attrs.field(default=0, alias="do_mte2_pre_load")
    iterate_order: IterateOrder = IterateOrder.ORDER_M
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    is_partial_output: bool = False
    is_a2b2_shared: bool = attrs.field(default=False, alias="is_a2_b2_shared")
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False


def _config(**options: Any) -> MatmulConfig:
    """As in pyasc, None stands for an option's default."""
    return MatmulConfig(**{name: value for name, value in options.items() if value is not None})


def get_normal_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_msg_reuse: bool = True,
    iterate_order: IterateOrder = IterateOrder.ORDER_M,
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """The Norm template: L1 is filled one block at a time."""
    return _config(
        intrinsics_check=intrinsics_limit,
        is_n_batch=batch_loop,
        en_vec_nd2nz=is_vec_nd2_nz,
        batch_mode=bmm_mode,
        enable_reuse=is_msg_reuse,
        iterate_order=iterate_order,
        schedule_type=schedule_type,
        en_unit_flag=en_unit_flag,
    )


def get_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_preload: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
    en_unit_flag: bool = False,
    is_msg_reuse: bool = True,
    enable_ub_reuse: bool = True,
    enable_l1_cache_ub: bool = False,
    enable_mix_dual_master: bool = False,
    enable_kdim_reorder_load: bool = False,
) -> MatmulConfig:
    """The MDL template: L1 is filled a whole panel of blocks at a time."""
    return _config(
        do_norm=False,
        do_multi_data_load=True,
        intrinsics_check=intrinsics_limit,
        is_n_batch=batch_loop,
        do_mte2_preload=do_mte2_preload,
        en_vec_nd2nz=is_vec_nd2_nz,
        is_per_tensor=is_per_tensor,
        has_anti_quant_offset=has_anti_quant_offset,
        en_unit_flag=bool(en_unit_flag),
        enable_reuse=is_msg_reuse,
        enable_ub_reuse=enable_ub_reuse,
        enable_l1_cache_ub=enable_l1_cache_ub,
        enable_mix_dual_master=enable_mix_dual_master,
        enable_kdim_reorder_load=enable_kdim_reorder_load,
    )


def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    """The SpecialMDL template."""
    mdl = get_mdl_config(
        intrinsics_limit, batch_loop, do_mte2_pre_load, is_vec_nd2_nz, is_per_tensor, has_anti_quant_offset
    )
    return attrs.evolve(mdl, do_multi_data_load=False, do_special_mdl=True)


def get_ib_share_norm_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_double_cache: bool = False,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """The IBShare template: two vector cores share a matrix in L1."""
    return _config(
        do_norm=False,
        do_ib_share_norm=True,
        intrinsics_check=intrinsics_limit,
        is_n_batch=batch_loop,
        en_vec_nd2nz=is_vec_nd2_nz,
        batch_mode=bmm_mode,
        enable_double_cache=is_double_cache,
        en_unit_flag=en_unit_flag,
    )


def get_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """The BasicBlock template: Norm with a fixed block."""
    return _config(
        do_norm=False,
        do_basic_block=True,
        basic_m=basic_m,
        basic_n=basic_n,
        basic_k=basic_k,
        intrinsics_check=intrinsics_limit,
        is_n_batch=batch_loop,
        batch_mode=bmm_mode,
    )


def get_special_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    single_core_m: int,
    single_core_n: int,
    single_core_k: int,
    step_m: int,
    step_n: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """The SpecialBasicBlock template: Norm with a fixed block and a fixed share."""
    return attrs.evolve(
        get_basic_config(basic_m, basic_n, basic_k, intrinsics_limit, batch_loop, bmm_mode),
        do_basic_block=False,
        do_special_basic_block=True,
        single_core_m=single_core_m,
        single_core_n=single_core_n,
        single_core_k=single_core_k,
        step_m=step_m,
        step_n=step_n,
    )


def get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    """A `MatmulConfigMode`'s template, changed by any of the four `Matmul...Params`, given in any order."""
    config, changes = MatmulConfig(), {}
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, MatmulConfigMode):
            templates = (MatmulConfig, get_mdl_config, get_special_mdl_config, get_ib_share_norm_config)
            config = templates[argument - 1]()
        elif isinstance(argument, MatmulShapeParams | MatmulQuantParams | MatmulBatchParams | MatmulFuncParams):
            changes.update(attrs.asdict(argument))
        else:
            raise TypeError(f"get_mm_config takes a MatmulConfigMode and Matmul...Params, not {argument!r}")
    return attrs.evolve(config, **changes)
