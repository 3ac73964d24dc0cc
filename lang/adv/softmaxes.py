"""Softmax and its logarithm: from basic instructions, or in the NZ format as a single step."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, float32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import SoftmaxTiling
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, keep_apart, require
from ascemu.lang.adv._conduct import ALLOWED, FENCED, SAME, Conduct
from ascemu.lang.adv._declaration import CppForm, library_function
from ascemu.lang.adv._edges import Call
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._matrix import SoftMaxShapeInfo, least_scratch, matrix_of
from ascemu.lang.adv._rows import MOST_ROWS, STRIP, Rows
from ascemu.lang.adv._sequence import chunks, sequence, slices, store, widened
from ascemu.lang.adv._step import Mixing, SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["SoftMaxShapeInfo", "SoftmaxTiling", "log_softmax", "softmax"]


@library_function(
    "SoftMax",
    conduct={
        "": Conduct("", "dst tmp", SAME, documented=True),
        "float statistics": Conduct("", "dst", SAME, documented=True),
        "float statistics basic": FENCED._replace(documented=True),
        "NZ": ALLOWED,
    },
    scratch=library_tiling.softmax_tmp_size,
    cpp=CppForm("activation/softmax", records={"SoftMaxTiling": SoftmaxTiling}),
)
def softmax(
    dst: LocalTensor,
    sum: LocalTensor | None,
    max: LocalTensor | None,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:
    """Softmax along the last axis. `sum` and `max`, unless both are None, get a 32-byte block for each row."""
    _softmax("SoftMax", dst, (sum, max), src, tiling, temp_buffer, shape_info, basic_block, data_format_nz)


@library_function(
    "LogSoftMax",
    conduct={"": FENCED, "half": FENCED._replace(last="dst tmp"), "NZ": FENCED},
    scratch=library_tiling.softmax_tmp_size,
    cpp=CppForm("activation/logsoftmax", records={"LogSoftMaxTiling": SoftmaxTiling}),
)
def log_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:
    """The logarithm of softmax to base 10, as the vendor defines it."""
    _softmax("LogSoftMax", dst, (sum, max), src, tiling, temp_buffer, shape_info, False, data_format_nz)


def _softmax(
    name: str,
    dst: LocalTensor,
    statistics: tuple[LocalTensor | None, LocalTensor | None],
    src: LocalTensor,
    tiling: SoftmaxTiling,
    given: LocalTensor | None,
    shape_info: SoftMaxShapeInfo | None,
    basic_block: bool,
    data_format_nz: bool,
) -> None:
    dtype, logarithm = common_type(name, FLOATS, dst, src), name == "LogSoftMax"
    total, pitch, length = matrix = matrix_of(name, src, shape_info, tiling, basic_block)
    sums, maxima = statistics
    require((sums is None) == (maxima is None), f"{name} takes both a sum and a max tensor, or neither")
    if sums is not None:
        common_type(name, (dtype, float32), sums, maxima)
    kept = [lanes(each, total, 32 // each.dtype.sizeof()) for each in statistics if each is not None]
    most, row_bytes = library_tiling.softmax_tmp_size((total, pitch), dtype.sizeof())
    if data_format_nz:
        require(total % 16 == pitch % 16 == 0, f"{name} in NZ needs whole 16 x 16 fractals, not {total} x {pitch}")
        issue(
            SingleStep(name, _fractal_softmax, 12, _fractal_trace),
            [lanes(dst, pitch // 16, total, 16), *kept],
            [lanes(src, pitch // 16, total, 16)],
            length,
            logarithm,
            scratch=given,
            sizes=(most, row_bytes),
            cases={"NZ": True},
        )
        return
    targets = [lanes(dst, total, pitch), *kept]
    call = Call(name, targets, [lanes(src, total, pitch)], {"statistics": kept, "basic": basic_block})
    keep_apart(name, *[each.extent for each in targets])
    least = least_scratch(tiling, matrix, row_bytes)
    if (tiling.src_m, tiling.src_k) == (total, pitch):
        most = least
    scratch, size_bytes = call.take_scratch(given, (most, least)).extent
    split = min(size_bytes // row_bytes, MOST_ROWS)
    staging, work, packed = slices(scratch, float32, split * pitch, split * STRIP, split * 8)

    with sequence(call) as run:
        for first, count in chunks(total, split):
            rows, y = Rows(run, count, pitch, length), dst[first * pitch]
            x = widened(run, src[first * pitch], staging, rows.size)
            result = y if dtype is float32 else staging
            for is_max, output in ((True, maxima), (False, sums)):
                rows.reduce(is_max, packed, x, work)
                rows.apply(vector.sub if is_max else vector.div, result, x, rows.spread(packed, work, split * STRIP))
                if output is not None:
                    _keep(rows, output[first * 32 // output.dtype.sizeof()], packed, work)
                if is_max:
                    run(vector.exp, result, result, rows.size)
                    x = result
            if logarithm:
                run(vector.ln, result, result, rows.size)
                run(vector.muls, result, result, 1 / math.log(10), rows.size)
            store(run, y, result, rows.size)


def _as_rows(strips: Array) -> Array:
    return strips.swapaxes(0, 1).reshape(strips.shape[1], -1)


def _as_strips(rows: Array) -> Array:
    return rows.reshape(len(rows), -1, 16).swapaxes(0, 1)


def _fractal_softmax(strips: Array, length: int, logarithm: bool) -> tuple[Any, ...]:
    x = _as_rows(strips).astype(np.float32)
    top = x[:, :length].max(1, keepdims=True)
    powers = np.exp(x - top)
    total = powers[:, :length].sum(1, keepdims=True)
    return _as_strips(np.log10(powers / total) if logarithm else powers / total), total, top


def _fractal_trace(_: object, marks: Sequence[Array], length: int, __: bool) -> tuple[Any, ...]:
    rows = _as_rows(marks[0])
    result, statistic = Mixing(length)([rows.shape, (len(rows), 1)], [rows])
    return _as_strips(result), statistic, statistic


def _keep(rows: Rows, output: LocalTensor, packed: LocalTensor, blocks: LocalTensor) -> None:
    """Stores a statistic as a block for each row, given it both packed and as float32 blocks."""
    if output.dtype is float32:
        store(rows.run, output, blocks, rows.count * 8)
        return
    narrow, blocks = (
        packed[-(-rows.count // 8) * 8].reinterpret_cast(output.dtype),
        blocks.reinterpret_cast(output.dtype),
    )
    store(rows.run, narrow, packed, rows.count)
    rows.spread(narrow, blocks, rows.count * STRIP)
    rows.run(vector.muls, output, blocks, 1.0, rows.count * 16)
