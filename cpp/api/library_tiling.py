"""The library's host calculators as C++ calls them: by name, with the vendor's shapes and its ways of failing."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host import library_tiling
from ascemu.host.library_tiling._shapes import NO_SCRATCH, elements
from ascemu.host.library_tiling.layout import PLAIN_TRANSPOSE
from ascemu.lang import DataFormat, adv

_BAD_INPUT: Final = (TypeError, ValueError, OverflowError)

Dims = Sequence[int]


def answer(name: str, calculator: str, /, *arguments: Any, **named: Any) -> Any:
    """For the C++ function `name`, which stops the program if it is given a shape that it cannot take."""
    try:
        return _calculate(calculator, *arguments, **named)
    except _BAD_INPUT as error:
        raise UsageError(f"{name}: {error}") from None


def size(which: int, name: str, calculator: str, /, *arguments: Any, **named: Any) -> int:
    """The largest size if `which` is 0, and the smallest if it is 1."""
    return int(answer(name, calculator, *arguments, **named)[which])


def sizes_if_any(calculator: str, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
    try:
        return True, *_calculate(calculator, *arguments, **named)
    except _BAD_INPUT:
        return False, None, None


def tiling_if_any(calculator: str, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
    try:
        return True, _calculate(calculator, *arguments, **named)
    except _BAD_INPUT:
        return False, None


def _calculate(calculator: str, /, *arguments: Any, **named: Any) -> Any:
    """`calculator` is in `host.library_tiling` or `_RESHAPED`, or is like "erf:1": the second in erf's C++ form."""
    function, _, place = calculator.partition(":")
    if place:
        return [*getattr(adv, function).declaration.cpp.host.values()][int(place)](*arguments, **named)
    return (_RESHAPED.get(calculator) or getattr(library_tiling, calculator))(*arguments, **named)


def _of_four_axes(calculator: str, shape: Dims, type_size: int, scratch_bytes: int, *options: bool) -> Any:
    if len(shape) != 4:
        raise ValueError(f"the shape must be [B, S, H, original H], not {shape}")
    return _calculate(calculator, shape[:3], type_size, scratch_bytes, shape[3], *options)


def _full_sort_sizes(shape: Dims, value_size: int, index_size: int, reuse_source: bool, config: Any) -> Any:
    if config.type == "MERGE_SORT":
        return library_tiling.sort_tmp_size(elements(shape))
    copied = 0 if reuse_source else value_size + index_size * config.has_src_index
    makes_indices = config.has_dst_index and not config.has_src_index
    return library_tiling.radix_sort_tmp_size(elements(shape), value_size, copied, makes_indices)


def _trans_data_sizes(source: Dims, target: Dims, src_format: DataFormat, dst_format: DataFormat) -> Any:
    ncdhw = source if src_format == DataFormat.NCDHW else target
    return library_tiling.trans_data_tmp_size(ncdhw, src_format.name, dst_format.name)


#: The calculators to which C++ gives its arguments in another form than Python's.
_RESHAPED: Final[dict[str, Callable[..., Any]]] = {
    "no_scratch": lambda: NO_SCRATCH,
    "of_three_axes": lambda calculator, shape, *arguments: _calculate(calculator, shape[:3], *arguments),
    "of_four_axes": _of_four_axes,
    "full_sort_sizes": _full_sort_sizes,
    "plain_transpose_tiling": lambda shape, size: library_tiling.transpose_tiling(shape, size, PLAIN_TRANSPOSE),
    "trans_data_sizes": _trans_data_sizes,
}
