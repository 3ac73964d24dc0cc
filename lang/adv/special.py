"""Digamma, from basic instructions.

With a = x, or 1 - x where x is negative, psi(a) is an asymptotic series at a + shift, less 1/a + 1/(a + 1) + ... The
reflection formula adds -pi cot(pi x). Every lane runs both parts, and a mask made from the sign bit chooses.
"""

import math
from collections.abc import Sequence
from typing import Final

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import float16, float32, int16, int32
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, count_of
from ascemu.lang.adv._conduct import STAGED, Conduct
from ascemu.lang.adv._declaration import library_function
from ascemu.lang.adv._edges import Call
from ascemu.lang.adv._elementwise import scratch_sizes, usual_cpp
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._sequence import Run, chunks, sequence, slices, store, widened
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["digamma"]

# Coefficients by rising power: of z, z^2, ... in the series, and of 1, r^2, ... in cos(pi r) and sin(pi r) / (pi r).
_SERIES: Final = (-1 / 12, 1 / 120, -1 / 252, 1 / 240, -1 / 132, 691 / 32760, -1 / 12)
_COSINE: Final = tuple((-(math.pi**2)) ** k / math.factorial(2 * k) for k in range(7))
_SINC: Final = tuple((-(math.pi**2)) ** k / math.factorial(2 * k + 1) for k in range(7))


@library_function(
    "Digamma",
    conduct={"": Conduct("dst tmp", compares=True), "half": STAGED._replace(compares=True)},
    scratch=TEMPORARIES["digamma"].tmp_size,
    cpp=usual_cpp("Digamma", "math/digamma", TEMPORARIES["digamma"]),
)
def digamma(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The derivative of ln Gamma. The count is rounded up to 8 elements, in the source and the destination alike."""
    dtype = common_type("Digamma", FLOATS, dst, src)
    count = round_up(count_of("Digamma", count, src), 8)
    if not count:
        return
    narrow = dtype is float16
    reuse = is_reuse_source and not narrow
    call = Call("Digamma", [lanes(dst, count)], [lanes(src, count)])
    sizes = scratch_sizes(TEMPORARIES["digamma"], round_up(count, 32), dtype.sizeof(), reuse)
    scratch, size_bytes = call.take_scratch(temp_buffer, sizes).extent
    temporaries = 8 if narrow else 6 if reuse else 7
    chunk = size_bytes // (4 * temporaries) // 32 * 32
    work = slices(scratch, float32, *[chunk] * temporaries)
    with sequence(call) as run:
        for start, n in chunks(count, chunk):
            x = widened(run, src[start], work[-1], n)
            reflection, a, total, one, t, u = work[:6]
            _reflect(run, reflection, a, x, (total, one, t, u), n)
            _positive(run, total, a, (one, t, u, x if reuse else work[6]), n, *((3, 3) if narrow else (10, 7)))
            result = total if narrow else dst[start]
            run(vector.add, result, total, reflection, n)
            store(run, dst[start], result, n)


def _polynomial(run: Run, dst: LocalTensor, x: LocalTensor, coefficients: Sequence[float], n: int) -> None:
    run(vector.muls, dst, x, coefficients[-1], n)
    for coefficient in coefficients[-2:0:-1]:
        run(vector.adds, dst, dst, coefficient, n)
        run(vector.mul, dst, dst, x, n)
    if coefficients[0]:
        run(vector.adds, dst, dst, coefficients[0], n)


def _keep_where(run: Run, values: LocalTensor, mask: LocalTensor, n: int) -> None:
    halves = values.reinterpret_cast(int16)
    run(vector.bitwise_and, halves, halves, mask.reinterpret_cast(int16), 2 * n)


def _reflect(run: Run, term: LocalTensor, a: LocalTensor, x: LocalTensor, work: Sequence[LocalTensor], n: int) -> None:
    """Where x has its sign bit set, `a` is 1 - x and `term` is -pi cot(pi x). Elsewhere they are x and 0."""
    negative, r, square, below = work
    run(vector.shift_right, negative.reinterpret_cast(int32), x.reinterpret_cast(int32), 31, n)
    run(vector.cast, r, x, vector.RoundMode.CAST_RINT, n)
    run(vector.sub, r, r, x, n)  # exact, and +0 at every integer, so that -0 gives +inf
    run(vector.mul, square, r, r, n)
    _polynomial(run, term, square, _COSINE, n)
    _polynomial(run, below, square, _SINC, n)
    run(vector.mul, below, below, r, n)
    run(vector.div, term, term, below, n)
    # r^2 + max(x + 1/2, 0) is 0 only at the negative integers, where dividing it by itself gives their NaN.
    run(vector.adds, below, x, 0.5, n)
    run(vector.maxs, below, below, 0.0, n)
    run(vector.add, below, below, square, n)
    run(vector.div, below, below, below, n)
    run(vector.mul, term, term, below, n)
    _keep_where(run, term, negative, n)
    run(vector.duplicate, r, 1.0, n)
    _keep_where(run, r, negative, n)
    run(vector.abs, a, x, n)
    run(vector.add, a, a, r, n)


def _positive(
    run: Run, total: LocalTensor, a: LocalTensor, work: Sequence[LocalTensor], n: int, shift: int, terms: int
) -> None:
    """psi(a) for a >= 0."""
    one, t, z, series = work
    run(vector.duplicate, one, 1.0, n)
    run(vector.adds, t, a, float(shift), n)
    run(vector.ln, total, t, n)
    run(vector.div, t, one, t, n)
    run(vector.mul, z, t, t, n)
    _polynomial(run, series, z, (0.0, *_SERIES[:terms]), n)
    run(vector.muls, t, t, -0.5, n)
    run(vector.add, series, series, t, n)
    for k in reversed(range(shift)):  # the smallest terms first
        run(vector.adds, t, a, float(k), n)
        run(vector.div, t, one, t, n)
        run(vector.sub, series, series, t, n)
    run(vector.add, total, total, series, n)
