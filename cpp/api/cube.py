"""What the headers of the copies and of the cube's calls cannot ask of `lang` directly."""

from types import SimpleNamespace
from typing import Any

from ascemu import lang
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, round_up

_SIDE = 16  # of a fractal


def untyped_padding(**fields: Any) -> lang.DataCopyPadExtParams:
    """The tensors decide the padding's type, as the compiler has made them agree with it."""
    return lang.DataCopyPadExtParams(lang.void, **fields)


def fixpipe_in_bursts(
    dst: lang.BaseTensor, src: lang.LocalTensor, bursts: SimpleNamespace, scales: lang.LocalTensor | None = None
) -> None:
    """Fixpipe with the older FixpipeParams, where a burst is 16 columns of the result and a stride is a gap."""
    batch, quantisation = bursts.nz2nd_params, bursts.quant_params
    rows = bursts.burst_len * BLOCK_BYTES // (_SIDE * src.dtype.sizeof())
    if batch.nz2nd_en:
        if not batch.original_n_size:
            raise Fault("bad-argument", "Fixpipe with nz2ndEn moves no columns", "set nz2ndParams.originalNSize")
        layout, columns, pitch = lang.CO2Layout.ROW_MAJOR, batch.original_n_size, bursts.dst_stride
    else:
        layout, columns = lang.CO2Layout.NZ, bursts.cburst_num * _SIDE
        pitch = bursts.dst_stride + bursts.burst_len * dst.dtype.sizeof() // src.dtype.sizeof()
    params = lang.FixpipeParamsV220(
        columns, rows, round_up(rows, _SIDE) + bursts.src_stride * _SIDE, pitch, quantisation.quant_pre,
        quantisation.deq_scalar, batch.nd_num, batch.src_nd_stride, batch.dst_nd_stride, bursts.relu_en,
        bursts.unit_flag,
    )  # fmt: skip
    lang.fixpipe(dst, src, cbuf_workspace=scales, params=params, config=lang.FixpipeConfig(layout))


def set_fix_pipe_config(words: lang.LocalTensor, is_unit_flag: bool, set_relu: bool) -> None:
    if set_relu:
        raise NotEmulated("SetFixPipeConfig with setRelu", "this chip has no tensor of ReLU slopes")
    lang.set_fix_pipe_config(words, is_unit_flag)


def set_aipp_functions(
    dtype: lang.DataType, config: SimpleNamespace, layout: lang.AippInputFormat, *planes: lang.GlobalTensor
) -> None:
    lang.set_aipp_functions(*planes, input_format=layout, config=lang.AippParams(dtype, **vars(config)))
