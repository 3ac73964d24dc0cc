"""Sigmoid, tanh and GELU, from basic instructions."""

import math
from collections.abc import Iterator
from typing import Final

from ascemu.emulator.hardware.dtypes import DataType, float16, float32
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, count_of
from ascemu.lang.adv._conduct import ALLOWED, FENCED, STAGED
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._edges import Call
from ascemu.lang.adv._elementwise import scratch_sizes, usual_cpp
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._sequence import Run, chunks, sequence, slices, store, widened
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["gelu", "sigmoid", "tanh"]

GELU_SIGNATURE: Final = """template <typename T, bool highPrecision = false, bool highPerformance = false>
    void {name}(dst, src, [tempBuffer], const uint32_t count)"""
_TANH_SATURATES: Final = 10.0
_GELU_CUBIC: Final = 0.044715
_GELU_SCALE: Final = math.sqrt(8 / math.pi)


def _pieces(
    name: str,
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None,
    given: LocalTensor | None,
    dtype: DataType,
    temporaries: int,
) -> Iterator[tuple[Run, LocalTensor, LocalTensor, list[LocalTensor], int]]:
    """The operands a chunk at a time, each with that many temporaries of `dtype` in the scratch."""
    count = count_of(name, count, src)
    if not count:
        return
    call = Call(name, [lanes(dst, count)], [lanes(src, count)])
    sizes = scratch_sizes(TEMPORARIES[name.lower()], -(-count // 32) * 32, src.dtype.sizeof())
    scratch, size_bytes = call.take_scratch(given, sizes).extent
    per_block = 32 // src.dtype.sizeof()
    chunk = size_bytes // (temporaries * dtype.sizeof()) // per_block * per_block
    work = slices(scratch, dtype, *[chunk] * temporaries)
    with sequence(call) as run:
        for start, length in chunks(count, chunk):
            yield run, dst[start], src[start], work, length


@library_function(
    "Sigmoid",
    conduct=FENCED,
    scratch=TEMPORARIES["sigmoid"].tmp_size,
    cpp=usual_cpp("Sigmoid", "activation/sigmoid", TEMPORARIES["sigmoid"]),
)
def sigmoid(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """1 / (1 + exp(-x)), in the tensors' own precision."""
    dtype = common_type("Sigmoid", FLOATS, dst, src)
    for run, y, x, (one,), n in _pieces("Sigmoid", dst, src, count, temp_buffer, dtype, 1):
        run(vector.muls, y, x, -1.0, n)
        run(vector.exp, y, y, n)
        run(vector.adds, y, y, 1.0, n)
        run(vector.duplicate, one, 1.0, n)
        run(vector.div, y, one, y, n)


@library_function(
    "Tanh",
    conduct=STAGED,
    scratch=TEMPORARIES["tanh"].tmp_size,
    cpp=usual_cpp("Tanh", "math/tanh", TEMPORARIES["tanh"]),
)
def tanh(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """(exp(2x) - 1) / (exp(2x) + 1), in float32."""
    narrow = common_type("Tanh", FLOATS, dst, src) is float16
    for run, y, x, work, n in _pieces("Tanh", dst, src, count, temp_buffer, float32, 1 + narrow):
        power, below = work[1] if narrow else y, work[0]
        run(vector.mins, power, widened(run, x, power, n), _TANH_SATURATES, n)
        run(vector.muls, power, power, 2.0, n)
        run(vector.exp, power, power, n)
        run(vector.adds, below, power, 1.0, n)
        run(vector.adds, power, power, -1.0, n)
        run(vector.div, power, power, below, n)
        store(run, y, power, n)


@library_function(
    "Gelu",
    conduct=ALLOWED,
    scratch=TEMPORARIES["gelu"].tmp_size,
    cpp=CppForm(
        "activation/gelu",
        kernel=[GELU_SIGNATURE.format(name="Gelu")],
        host={
            f"void GetGeluMaxMinTmpSize({SOURCE}, {SIZES})": TEMPORARIES["gelu"].tmp_size,
            f"uint32_t GetGeluMaxTmpSize({SOURCE})": TEMPORARIES["gelu"].tmp_size,
            f"uint32_t GetGeluMinTmpSize({SOURCE})": TEMPORARIES["gelu"].tmp_size,
        },
    ),
)
def gelu(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    high_precision: bool = False,
    high_performance: bool = False,
) -> None:
    """x / (1 + exp(-u)), where u = sqrt(8 / pi) (x + 0.044715 x^3). `dst` may be `src`.

    `high_precision` computes float16 in float32. `high_performance` drops the steps that keep exp from overflowing.
    """
    dtype = common_type("Gelu", FLOATS, dst, src)
    widen = dtype is float16 and high_precision
    for run, y, x, (u, t, staging), n in _pieces("Gelu", dst, src, count, temp_buffer, float32 if widen else dtype, 3):
        x = widened(run, x, staging, n) if widen else x
        run(vector.mul, u, x, x, n)
        run(vector.muls, u, u, -_GELU_SCALE * _GELU_CUBIC, n)
        run(vector.adds, u, u, -_GELU_SCALE, n)
        run(vector.mul, u, u, x, n)  # this is -u
        if not high_performance:  # multiply above and below by exp(min(u, 0))
            run(vector.maxs, t, u, 0.0, n)
            run(vector.muls, t, t, -1.0, n)
            run(vector.exp, t, t, n)
            run(vector.mul, t, t, x, n)
            run(vector.abs, u, u, n)
            run(vector.muls, u, u, -1.0, n)
            x = t
        run(vector.exp, u, u, n)
        run(vector.adds, u, u, 1.0, n)
        run(vector.div, u if widen else y, x, u, n)
        if widen:
            store(run, y, u, n)
