"""The library functions whose C++ options are records that Python takes as plain arguments."""

from collections.abc import Callable
from typing import Any

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.host.library_tiling.records import SoftmaxTiling
from ascemu.lang import DataFormat, LocalTensor, adv


def later_chips(name: str, **_: Any) -> None:
    raise NotEmulated(name, "only later chips have it")


def _configured(function: Callable[..., None], shape_keyword: str = "shape_info") -> Callable[..., None]:
    """Applies a SoftmaxConfig, which restates the shape at compile time."""

    def call(config: Any, tiling: SoftmaxTiling, shape: adv.SoftMaxShapeInfo, *tensors: Any, **options: Any) -> None:
        if not config.is_check_tiling and tiling.src_m:  # the tiling is trusted, whatever the shape says
            shape.src_m, shape.src_k = tiling.src_m, tiling.src_k
            shape.ori_src_m, shape.ori_src_k = shape.ori_src_m or tiling.src_m, shape.ori_src_k or tiling.src_k
        if config.ori_src_m and config.ori_src_k:
            shape.ori_src_m, shape.ori_src_k = config.ori_src_m, config.ori_src_k
        if config.mode == "SOFTMAX_OUTPUT_WITHOUT_BRC":
            if function is not adv.softmax_flash_v2:
                raise NotEmulated("SOFTMAX_OUTPUT_WITHOUT_BRC outside SoftmaxFlashV2")
            options["packed_statistics"] = True
        function(*tensors, tiling, **{shape_keyword: shape}, **options)

    return call


softmax = _configured(adv.softmax)
simple_softmax = _configured(adv.simple_softmax)
softmax_flash_v2 = _configured(adv.softmax_flash_v2)
softmax_flash_v3 = _configured(adv.softmax_flash_v3, "params")


def _weights(config: Any, gamma: LocalTensor, beta: LocalTensor) -> tuple[LocalTensor | None, LocalTensor | None]:
    if config.is_only_output:
        later_chips("a normalisation without its statistics")
    return None if config.is_no_gamma else gamma, None if config.is_no_beta else beta


def layernorm_rstd(config: Any, *tensors: LocalTensor, gamma: LocalTensor, beta: LocalTensor, **options: Any) -> None:
    if not config.is_output_rstd:
        later_chips("LayerNorm over [A, R] without its rstd output")
    dst, mean, rstd, src = tensors
    adv.layernorm_rstd(dst, mean, rstd, src, *_weights(config, gamma, beta), **options)


def normalize(config: Any, *tensors: LocalTensor, gamma: LocalTensor, beta: LocalTensor, **options: Any) -> None:
    if config.reduce_pattern != "AR" or config.a_length not in (-1, options["para"].a_length):
        raise NotEmulated("a NormalizeConfig with a pattern other than AR, or an aLength other than the call's")
    dst, rstd, mean, variance, src = tensors
    adv.normalize(dst, rstd, mean, variance, src, *_weights(config, gamma, beta), **options)


def layernorm_grad(data_format: DataFormat, *arguments: Any, **options: Any) -> None:
    if data_format != DataFormat.ND:
        raise NotEmulated("LayerNormGrad on a format other than ND")
    adv.layernorm_grad(*arguments, **options)


def cumsum(
    config: Any, dst: LocalTensor, last_row: LocalTensor, src: LocalTensor, info: adv.CumSumInfo, **options: Any
) -> None:
    if config.algorithm != "CUMSUM_ALGORITHM_LINEBYLINE":
        later_chips(config.algorithm)
    adv.cumsum(
        dst, last_row if config.output_last_row else None, src, info, is_last_axis=config.is_last_axis, **options
    )
