"""The record that carries a Matmul tiling from the host to the kernel."""

from __future__ import annotations

import numpy as np

from ascemu.host.structs import Field, Struct


class TCubeTiling(Struct):
    """How one matrix product is cut over cores (`single_core_*`), L1 (`step_*`, `depth_*`) and L0 (`base_*`).

    The layout is that of the Ascend C struct: fifty int32.
    """

    used_core_num = Field(np.int32, name="usedCoreNum")
    m = Field(np.int32, name="M")
    n = Field(np.int32, name="N")
    k_a = Field(np.int32, name="Ka")
    k_b = Field(np.int32, name="Kb")
    single_core_m = Field(np.int32, name="singleCoreM")
    single_core_n = Field(np.int32, name="singleCoreN")
    single_core_k = Field(np.int32, name="singleCoreK")
    base_m = Field(np.int32, name="baseM")
    base_n = Field(np.int32, name="baseN")
    base_k = Field(np.int32, name="baseK")
    depth_a1 = Field(np.int32, name="depthA1")
    depth_b1 = Field(np.int32, name="depthB1")
    step_m = Field(np.int32, name="stepM")
    step_n = Field(np.int32, name="stepN")
    is_bias = Field(np.int32, name="isBias")
    trans_length = Field(np.int32, name="transLength")
    iterate_order = Field(np.int32, name="iterateOrder")
    share_mode = Field(np.int32, name="shareMode")
    share_l1_size = Field(np.int32, name="shareL1Size")
    share_l0c_size = Field(np.int32, name="shareL0CSize")
    share_ub_size = Field(np.int32, name="shareUbSize")
    batch_m = Field(np.int32, name="batchM")
    batch_n = Field(np.int32, name="batchN")
    single_batch_m = Field(np.int32, name="singleBatchM")
    single_batch_n = Field(np.int32, name="singleBatchN")
    step_k_a = Field(np.int32, name="stepKa")
    step_k_b = Field(np.int32, name="stepKb")
    depth_a_l1_cache_ub = Field(np.int32, name="depthAL1CacheUB")
    depth_b_l1_cache_ub = Field(np.int32, name="depthBL1CacheUB")
    db_l0a = Field(np.int32, name="dbL0A")
    db_l0b = Field(np.int32, name="dbL0B")
    db_l0c = Field(np.int32, name="dbL0C")
    a_layout_info_b = Field(np.int32, name="ALayoutInfoB")
    a_layout_info_s = Field(np.int32, name="ALayoutInfoS")
    a_layout_info_n = Field(np.int32, name="ALayoutInfoN")
    a_layout_info_g = Field(np.int32, name="ALayoutInfoG")
    a_layout_info_d = Field(np.int32, name="ALayoutInfoD")
    b_layout_info_b = Field(np.int32, name="BLayoutInfoB")
    b_layout_info_s = Field(np.int32, name="BLayoutInfoS")
    b_layout_info_n = Field(np.int32, name="BLayoutInfoN")
    b_layout_info_g = Field(np.int32, name="BLayoutInfoG")
    b_layout_info_d = Field(np.int32, name="BLayoutInfoD")
    c_layout_info_b = Field(np.int32, name="CLayoutInfoB")
    c_layout_info_s1 = Field(np.int32, name="CLayoutInfoS1")
    c_layout_info_n = Field(np.int32, name="CLayoutInfoN")
    c_layout_info_g = Field(np.int32, name="CLayoutInfoG")
    c_layout_info_s2 = Field(np.int32, name="CLayoutInfoS2")
    batch_num = Field(np.int32, name="BatchNum")
    mx_type_para = Field(np.int32, name="mxTypePara")
