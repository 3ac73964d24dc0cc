"""TopK, and what comes before and after a sort, as single steps."""

from collections.abc import Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array, int1, int8, int32, uint8, uint32
from ascemu.emulator.hardware.widths import I32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import TopkTiling
from ascemu.lang.adv._checks import FLOATS, common_type, number, require
from ascemu.lang.adv._conduct import FENCED, Conduct
from ascemu.lang.adv._declaration import CppForm, library_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["TopKInfo", "concat", "extract", "topk"]


@attrs.define
class TopKInfo:
    """`outter` rows of `n`, which the caller has padded to `inner` with values that lose."""

    outter: I32 = 1
    inner: I32 = 0
    n: I32 = 0


def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """Prepares scores for a sort. This chip sorts them as they are, so `dst` becomes `src` and `tmp` is not touched."""
    common_type("Concat", FLOATS, src)
    require(isinstance(dst, LocalTensor), f"Concat needs a LocalTensor, not {type(dst).__name__}")
    number("Concat", "repeat_time", repeat_time, 0, 255)
    dst.point(src.buffer, src.dtype, src.address, src.end, here()[1], src.root)
    dst.size_bytes = src.size_bytes


_EXTRACT: Final = SingleStep("Extract", lambda scores, pairs: (scores[:, 0], pairs[:, 0]), 4, None)


@library_function("Extract", conduct=Conduct("dst src", "out1 src", mask="kept"))
def extract(dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: int) -> None:
    """Splits 32 sorted 8-byte records for each repeat into their scores and their indices."""
    dtype = common_type("Extract", FLOATS, dst_value, src)
    common_type("Extract", (uint32, int32), dst_index)
    count = 32 * number("Extract", "repeat_time", repeat_time, 0, 255)
    scores = lanes(src, count, 1, pitch=8 // dtype.sizeof())
    indices = lanes(src.reinterpret_cast(dst_index.dtype), count, 1, pitch=2, first=1)
    issue(_EXTRACT, [lanes(dst_value, count), lanes(dst_index, count)], [scores, indices])


def _topk(x: Array, *rest: Any) -> tuple[Array, Array]:
    *others, k, n, is_largest, has_indices = rest
    keys = x.astype(np.float32)
    order = np.lexsort((-keys if is_largest else keys, ~np.isnan(keys)))[:, :k]  # NaN comes first either way
    indices = np.take_along_axis(np.broadcast_to(others.pop(0), x.shape), order, 1) if has_indices else order
    return np.take_along_axis(x, order, 1), np.where(others[0] != 0, n, indices) if others else indices


def _topk_trace(_: object, marks: Sequence[Array], *__: Any) -> tuple[Array, Array]:
    values = indices = marks[0].max(1, keepdims=True)
    for other in marks[1:]:
        indices = np.maximum(indices, other.max(1, keepdims=True))
    return values, indices


@library_function(
    "TopK",
    conduct={
        "": FENCED,
        "smallest": FENCED._replace(last="dst"),
        "small": FENCED._replace(waits=True),
        "small smallest": FENCED._replace(last="dst", waits=True),
    },
    scratch=library_tiling.topk_tmp_size,
    cpp=CppForm("sort/topk", records={"TopkTiling": TopkTiling}),
)
def topk(
    dst_value: LocalTensor,
    dst_index: LocalTensor,
    src: LocalTensor,
    src_index: LocalTensor | None,
    finish: LocalTensor | None,
    k: int,
    tiling: TopkTiling,
    info: TopKInfo,
    is_largest: bool = True,
    temp_buffer: LocalTensor | None = None,
    small: bool = False,
) -> None:
    """Each row's k largest or smallest, in order, earlier ones first among equals.

    Rows of results are padded to whole blocks, except in the `small` mode, for rows of 32. `src_index` has the indices
    of one row, or in that mode of all. Rows whose `finish` is true get the index n.
    """
    name = "TopK"
    dtype = common_type(name, FLOATS, dst_value, src)
    common_type(name, (int32,), dst_index, *([] if src_index is None else [src_index]))
    require(isinstance(tiling, TopkTiling), f"{name} needs a TopkTiling, not {type(tiling).__name__}")
    rows, inner = number(name, "outter", info.outter), number(name, "inner", info.inner, 32, 32 if small else 4096)
    require(inner % 32 == 0, f"{name} needs inner to be a multiple of 32, not {inner}")
    n = number(name, "n", info.n, 1, inner)
    k = number(name, "k", k, 1, n)
    made_for_it = tiling.mask_offset == rows * k if small else tiling.k_align_four_bytes == round_up(k, 8)
    require(made_for_it, f"{name} is given a tiling that was made for another k", "make it with this call's k and mode")
    sources = [lanes(src, rows, inner)]
    if src_index is not None:
        sources.append(lanes(src_index, rows if small else 1, inner))
    if finish is not None:
        require(not small, f"{name} has no finish flags in the small mode")
        common_type(name, (int1, int8, uint8), finish)
        sources.append(lanes(finish, rows, 1))
    pitches = [k if small else round_up(k, 32 // each) for each in (dtype.sizeof(), 4)]
    issue(
        SingleStep(name, _topk, 8 * inner.bit_length(), _topk_trace),
        [lanes(dst_value, rows, k, pitch=pitches[0]), lanes(dst_index, rows, k, pitch=pitches[1])],
        sources,
        k,
        n,
        is_largest,
        src_index is not None,
        scratch=temp_buffer,
        sizes=library_tiling.topk_tmp_size(inner, rows, src_index is not None, small, is_largest),
        cases={"small": small, "smallest": not is_largest},
    )
