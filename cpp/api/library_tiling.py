"""The library's host calculators as C++ calls them: by name, with the vendor's shapes and its ways of failing."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host import library_tiling
from ascemu.host.library_tiling._shapes import NO_SCRATCH, elements, extents
from ascemu.host.library_tiling.layout import PLAIN_TRANSPOSE
from ascemu.lang import DataFormat

_BAD_INPUT: Final = (TypeError, ValueError, OverflowError)

Dims = Sequence[int]


def answer(name: str, calculator: str, *arguments: Any) -> Any:
    """For the C++ function `name`, which stops the program if it is given a shape that it cannot take."""
    try:
        return _calculate(calculator, *arguments)
    except _BAD_INPUT as error:
        raise UsageError(f"{name}: {error}") from None


def size(which: int, name: str, calculator: str, *arguments: Any) -> int:
    """The largest size if `which` is 0, and the smallest if it is 1."""
    return int(answer(name, calculator, *arguments)[which])


def sizes_if_any(calculator: str, *arguments: Any) -> tuple[Any, ...]:
    try:
        return True, *_calculate(calculator, *arguments)
    except _BAD_INPUT:
        return False, None, None


def tiling_if_any(calculator: str, *arguments: Any) -> tuple[Any, ...]:
    try:
        return True, _calculate(calculator, *arguments)
    except _BAD_INPUT:
        return False, None


def _calculate(calculator: str, *arguments: Any) -> Any:
    return (_RESHAPED.get(calculator) or getattr(library_tiling, calculator))(*arguments)


def _of_four_axes(calculator: str, shape: Dims, type_size: int, scratch_bytes: int, *options: bool) -> Any:
    if len(shape) != 4:
        raise ValueError(f"the shape must be [B, S, H, original H], not {shape}")
    return _calculate(calculator, shape[:3], type_size, scratch_bytes, shape[3], *options)


def _of_two_shapes(
    calculator: str, shape: Dims, original: Dims, type_size: int, scratch_bytes: int, *options: bool
) -> Any:
    if len(original) != 3 or original[:2] != shape[:2]:
        raise ValueError(f"only H may differ between {shape} and {original}")
    return _calculate(calculator, shape, type_size, scratch_bytes, original[2], *options)


def _of_batch(calculator: str, shape: Dims, original: Dims, *arguments: Any) -> Any:
    """BatchNorm takes B from the original shape, and S and H from the padded one."""
    return _calculate(calculator, (extents(original, 3)[0], *extents(shape, 3)[1:]), *arguments)


def _deepnorm_sizes(shape: Dims, type_size: int, reuse_source: bool, basic_block: bool) -> Any:
    library_tiling.rmsnorm_tmp_size(shape, type_size, basic_block)  # it has the same rule for a basic block
    return library_tiling.layernorm_tmp_size(shape, type_size, reuse_source)


def _full_sort_sizes(shape: Dims, value_size: int, index_size: int, reuse_source: bool, config: Any) -> Any:
    if config.type == "MERGE_SORT":
        return library_tiling.sort_tmp_size(elements(shape))
    copied = 0 if reuse_source else value_size + index_size * config.has_src_index
    makes_indices = config.has_dst_index and not config.has_src_index
    return library_tiling.radix_sort_tmp_size(elements(shape), value_size, copied, makes_indices)


def _select_sizes(first: Dims, second: Dims, *mask: Any) -> Any:
    return library_tiling.select_tmp_size(first if first and elements(first) > 1 else second, *mask)


def _trans_data_sizes(source: Dims, target: Dims, src_format: DataFormat, dst_format: DataFormat) -> Any:
    ncdhw = source if src_format == DataFormat.NCDHW else target
    return library_tiling.trans_data_tmp_size(ncdhw, src_format.name, dst_format.name)


#: The calculators to which C++ gives its arguments in another form than Python's.
_RESHAPED: Final[dict[str, Callable[..., Any]]] = {
    "no_scratch": lambda: NO_SCRATCH,
    "of_three_axes": lambda calculator, shape, *arguments: _calculate(calculator, shape[:3], *arguments),
    "of_four_axes": _of_four_axes,
    "of_two_shapes": _of_two_shapes,
    "of_batch": _of_batch,
    "deepnorm_sizes": _deepnorm_sizes,
    "full_sort_sizes": _full_sort_sizes,
    "select_sizes": _select_sizes,
    "plain_transpose_tiling": lambda shape, size: library_tiling.transpose_tiling(shape, size, PLAIN_TRANSPOSE),
    "trans_data_sizes": _trans_data_sizes,
}
