"""The parameter records of the cube's calls. Fields are in pyasc's order, which is not always Ascend C's."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, ClassVar

import attrs

from ascemu.emulator.hardware.widths import I16, I32, U8, U16, U32, U64, CType
from ascemu.emulator.isa.cube.fixpipe import QuantModes

__all__ = [
    "BlockMode",
    "CO2Layout",
    "DataCopyCO12DstParams",
    "DataCopyEnhancedParams",
    "DeqScale",
    "FixpipeConfig",
    "FixpipeParamsV220",
    "FmatrixMode",
    "InitConstValueParams",
    "LoadData2DParams",
    "LoadData2DParamsV2",
    "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2",
    "LoadData3DParamsV1",
    "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam",
    "MmadParams",
    "Nd2NzParams",
    "Nz2NdParamsFull",
    "QuantModes",
    "pad_t",
]

#: A value of the tensor's own type.
Element = Annotated[float, CType("T")]
PadList = Annotated[Sequence[int], CType("uint8_t", length=4)]


class CO2Layout(IntEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


class FmatrixMode(IntEnum):
    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


@attrs.define
class Nd2NzParams:
    """The two strides within an NZ matrix count 32-byte blocks, and all else counts elements."""

    nd_num: U16 = 0
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 0
    src_d_value: U16 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U16 = 0

    STRIDES: ClassVar = {
        "nd_num": ("src_nd_matrix_stride", "dst_nz_matrix_stride"),
        "n_value": ("src_d_value", "dst_nz_n_stride"),
    }


@attrs.define
class Nz2NdParamsFull:
    """`src_nd_matrix_stride` counts 256 elements and `src_n_stride` 16."""

    nd_num: U16 = 1
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 1
    src_n_stride: U16 = 0
    dst_d_stride: U16 = 0
    dst_nd_matrix_stride: U16 = 1

    STRIDES: ClassVar = {"nd_num": ("src_nd_matrix_stride", "dst_nd_matrix_stride"), "n_value": ("dst_d_stride",)}


@attrs.define
class InitConstValueParams:
    """Blocks and the gap count 32 bytes in L1, and 512 in L0A and L0B."""

    repeat_times: U16 = 0
    block_num: U16 = 0
    dst_gap: U16 = 0
    init_value: Element = 0

    STRIDES: ClassVar = {"repeat_times": ("dst_gap",)}


@attrs.define
class LoadData2DParams:
    """All in fractals. `src_stride` runs from start to start, and `dst_gap` from end to start."""

    start_index: U16 = 0
    repeat_times: U8 = 1
    src_stride: U16 = 0
    sid: U8 = 0
    dst_gap: U16 = 0
    if_transpose: bool = False
    addr_mode: U8 = 0

    STRIDES: ClassVar = {"repeat_times": ("src_stride", "dst_gap")}


@attrs.define
class LoadData2dTransposeParams:
    """`start_index` and `src_stride` count squares, and the gaps count fractals."""

    start_index: U16 = 0
    repeat_times: U8 = 1
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: U8 = 0

    STRIDES: ClassVar = {"repeat_times": ("src_stride", "dst_gap")}


@attrs.define
class LoadData3DParamsV2:
    """`pad_list` is left, right, top and bottom. M counts the unrolled matrix's rows and K its columns."""

    pad_list: PadList = (0, 0, 0, 0)
    l1_h: U16 = 1
    l1_w: U16 = 1
    channel_size: U16 = 1
    k_extension: U16 = 1
    m_extension: U16 = 1
    k_start_pt: U16 = 0
    m_start_pt: U16 = 0
    stride_w: U8 = 1
    stride_h: U8 = 1
    filter_w: U8 = 1
    filter_h: U8 = 1
    dilation_filter_w: U8 = 1
    dilation_filter_h: U8 = 1
    en_transpose: bool = False
    pad_value: Element = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    en_small_k: bool = False


@attrs.define
class LoadData3DParamsV2Pro:
    """From the low end, `ext_config` packs the K and M extensions and the K and M starts in 16 bits each.

    `filter_config` packs the stride, the filter's size and its dilation in 8 bits each, width before height.
    """

    channel_size: U16 = 0
    en_transpose: bool = False
    en_small_k: bool = False
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    ext_config: U64 = 0
    filter_config: U64 = 0x10101010101


@attrs.define
class LoadDataRepeatParam:
    """Mode 0 repeats down the rows, with a stride in 16s; mode 1 along the columns, with one in 32-byte blocks."""

    repeat_time: U8 = 1
    repeat_stride: U16 = 0
    repeat_mode: U8 = 0


@attrs.define
class MmadParams:
    """The result starts from zero if `cmatrix_init_val`, else from the bias if `cmatrix_source`, else from itself.

    `is_bias` is an old way to turn `cmatrix_init_val` off. The four fields after it mean nothing to this chip.
    """

    m: U16 = 0
    n: U16 = 0
    k: U16 = 0
    is_bias: bool = False
    fm_offset: I32 = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False
    unit_flag: U8 = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    k_direction_align: bool = False


@attrs.frozen
class FixpipeConfig:
    layout: Annotated[CO2Layout, CType(name="format")] = CO2Layout.ROW_MAJOR

    @classmethod
    def cfg_nz(cls) -> "FixpipeConfig":
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> "FixpipeConfig":
        return cls(CO2Layout.ROW_MAJOR)


@attrs.define
class FixpipeParamsV220:
    """`src_stride` counts rows. `dst_stride` counts elements in row-major output, and 32-byte blocks in NZ."""

    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    relu_en: bool = False
    unit_flag: U8 = 0
    is_channel_split: bool = False

    STRIDES: ClassVar = {"nd_num": ("src_nd_stride", "dst_nd_stride")}


@attrs.define
class DataCopyCO12DstParams:
    """Fixpipe as a DataCopy, which takes its scales and its batch from registers."""

    n_size: U16 = 0
    m_size: U16 = 0
    dst_stride: U32 = 0
    src_stride: U16 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: U8 = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    unit_flag: U8 = 0
    sid: U8 = 0
    clip_relu_pre: U8 = 0
    elt_wise_op: U8 = 0


# Other chips' records. A kernel may build them, but no call here acts on them.


class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


class DeqScale(IntEnum):
    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


class pad_t(IntEnum):
    PAD_NONE = 0
    PAD_MODE1 = 1
    PAD_MODE2 = 2
    PAD_MODE3 = 3
    PAD_MODE4 = 4
    PAD_MODE5 = 5
    PAD_MODE6 = 6
    PAD_MODE7 = 7
    PAD_MODE8 = 8


@attrs.define
class DataCopyEnhancedParams:
    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: Annotated[int, CType("uint64_t", "deqValue")] = 0
    sid_store_mode_in: Annotated[int, CType("uint8_t", "sidStoreMode")] = 0
    is_relu_in: Annotated[bool, CType(name="isRelu")] = False
    pad_mode_in: Annotated[pad_t, CType(name="padMode")] = pad_t.PAD_NONE
    pad_value_in: Annotated[int, CType("uint64_t", "padValue")] = 0
    deq_tensor_addr: U64 = 0


@attrs.define
class LoadData2DParamsV2:
    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: bool = False
    sid: U8 = 0


@attrs.define
class LoadData2dTransposeParamsV2:
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0
    addr_mode: U8 = 0


@attrs.define
class LoadData3DParamsV1:
    pad_list: PadList = (0, 0, 0, 0)
    l1_h: U16 = 1
    l1_w: U16 = 1
    c1_index: U16 = 0
    fetch_filter_w: U8 = 0
    fetch_filter_h: U8 = 0
    left_top_w: I16 = 0
    left_top_h: I16 = 0
    stride_w: U8 = 1
    stride_h: U8 = 1
    filter_w: U8 = 1
    filter_h: U8 = 1
    dilation_filter_w: U8 = 1
    dilation_filter_h: U8 = 1
    jump_stride: U8 = 1
    repeat_mode: U8 = 0
    repeat_time: U8 = 1
    c_size: U8 = 0
    pad_value: Element = 0
