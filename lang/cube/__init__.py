"""Calls that run on a cube core, and the copies that change a matrix's layout."""

# ruff: noqa: F403, F405
from ascemu.lang.cube.copies import *
from ascemu.lang.cube.images import *
from ascemu.lang.cube.loads import *
from ascemu.lang.cube.products import *
from ascemu.lang.cube.records import *
from ascemu.lang.cube.results import *

__all__ = [
    "AippChannelPaddingParams", "AippColorSpaceConvParams", "AippDataTypeConvParams", "AippInputFormat",
    "AippPaddingParams", "AippParams", "AippSingleLineParams", "AippSwapParams", "BlockMode", "CO2Layout",
    "DataCopyCO12DstParams", "DataCopyEnhancedParams", "DeqScale", "FixpipeConfig", "FixpipeParamsV220", "FmatrixMode",
    "InitConstValueParams", "LoadData2DParams", "LoadData2DParamsV2", "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2", "LoadData3DParamsV1", "LoadData3DParamsV2", "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam", "LoadImageToLocalParams", "MmadParams", "Nd2NzParams", "Nz2NdParamsFull", "QuantModes",
    "fixpipe", "init_const_value", "load_data", "load_data_with_sparse", "load_data_with_transpose",
    "load_image_to_local", "mmad", "mmad_with_sparse", "pad_t", "set_aipp_functions", "set_fix_pipe_config",
    "set_fix_pipe_pre_quant_flag", "set_fixpipe_nz2nd_flag", "set_fmatrix", "set_hf32_mode", "set_hf32_trans_mode",
    "set_load_data_boundary", "set_load_data_padding_value", "set_load_data_repeat", "set_mm_layout_transform",
]  # fmt: skip


def __dir__() -> list[str]:
    return list(__all__)
