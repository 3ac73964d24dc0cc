"""Element-wise instructions. Adding one is a line in `OPERATIONS`."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, DataType, float16, float32, int8, int16, int32, uint8, uint16, uint32
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, UPDATE, WRITE, Flow, Operand
from ascemu.emulator.isa.vector import half
from ascemu.emulator.isa.vector.lanes import REPEAT_BYTES, Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.rounding import DEFAULT_SATURATION, Saturation, convert, widened
from ascemu.emulator.isa.vector.table import FLOATS, NUMBERS, WORDS, Declaration, Overlap, Types, declare, same

_HALF_WORDS: Final = same(int16, uint16)
_INTEGERS: Final = same(int16, uint16, int32, uint32)
_MIXED: Final = (*FLOATS, (float32, float16))
_NARROWING: Final = ((int8, float16), (float16, float32), (int8, int16))


class Elementwise(NamedTuple):
    """`function` gets the tensors, then the scalars. 16-bit floats arrive as float32.

    One that `updates` first gets a function that rounds an intermediate result to dst's type, and dst. A `bitwise`
    one gets its inputs as they are, and never saturates. One that `accumulates` may add into its second source
    across repeats. The scalar of one that `shifts` is a number of bits. One that is `bytewise` keeps the bytes of a
    lane apart, so an unwritten byte does not spoil its neighbour; kernels combine the results of Compare that way.
    """

    function: Callable[..., Any]
    sources: int
    types: Types
    unit: str
    updates: bool = False
    bitwise: bool = False
    accumulates: bool = False
    shifts: bool = False
    bytewise: bool = False


def _relu(x: Array) -> Any:
    return np.maximum(x, 0) + 0  # the sum turns -0 into 0


def _as_source(x: Array) -> Array:
    """A float16 operation's result, before it is converted."""
    return half.narrow(x) if x.dtype == np.float32 else x


def _sum_cast(function: np.ufunc) -> Callable[[Array, Array], Any]:
    def result(a: Array, b: Array) -> Any:
        total = function(a, b)
        return np.fmax(widened(_as_source(total)), 0) + 0 if a.dtype.kind == "f" else _relu(total)  # NaN gives 0

    return result


def _shift_left(x: Array, bits: Any) -> Any:
    """A signed value keeps its sign bit."""
    shifted = (x.astype(np.int64) << int(bits)).astype(x.dtype)
    return shifted if x.dtype.kind == "u" else shifted & np.iinfo(x.dtype).max | x & np.iinfo(x.dtype).min


def _shift_right(x: Array, bits: Any, rounds: bool = False) -> Any:
    half_step = 1 << int(bits) >> 1 if rounds and x.dtype.kind == "i" else 0
    return (x.astype(np.int64) + half_step >> int(bits)).astype(x.dtype)


OPERATIONS: Final = {
    "Abs": Elementwise(np.abs, 1, FLOATS, "vabs"),
    "Exp": Elementwise(np.exp, 1, FLOATS, "vexp"),
    "Ln": Elementwise(np.log, 1, FLOATS, "vln"),
    "Sqrt": Elementwise(np.sqrt, 1, FLOATS, "vsqrt"),
    "Rsqrt": Elementwise(lambda x: 1 / np.sqrt(x, dtype=np.float64), 1, FLOATS, "vrsqrt"),
    "Reciprocal": Elementwise(np.reciprocal, 1, FLOATS, "vrec"),
    "Relu": Elementwise(_relu, 1, FLOATS + same(int32), "vrelu"),
    "Not": Elementwise(np.invert, 1, _HALF_WORDS, "vnot", bitwise=True, bytewise=True),
    "Add": Elementwise(np.add, 2, NUMBERS, "vadd", accumulates=True),
    "Sub": Elementwise(np.subtract, 2, NUMBERS, "vsub", accumulates=True),
    "Mul": Elementwise(np.multiply, 2, NUMBERS, "vmul", accumulates=True),
    "Div": Elementwise(np.divide, 2, FLOATS, "vdiv"),
    "Max": Elementwise(np.maximum, 2, NUMBERS, "vmax", accumulates=True),
    "Min": Elementwise(np.minimum, 2, NUMBERS, "vmin", accumulates=True),
    "And": Elementwise(np.bitwise_and, 2, _HALF_WORDS, "vand", bitwise=True, bytewise=True),
    "Or": Elementwise(np.bitwise_or, 2, _HALF_WORDS, "vor", bitwise=True, bytewise=True),
    "Adds": Elementwise(np.add, 1, NUMBERS, "vadds"),
    "Muls": Elementwise(np.multiply, 1, NUMBERS, "vmuls"),
    "Maxs": Elementwise(np.maximum, 1, NUMBERS, "vmaxs"),
    "Mins": Elementwise(np.minimum, 1, NUMBERS, "vmins"),
    "LeakyRelu": Elementwise(lambda x, slope: np.where(np.signbit(x), x * slope, x), 1, FLOATS, "vlrelu"),
    "ShiftLeft": Elementwise(_shift_left, 1, _INTEGERS, "vshl", bitwise=True, shifts=True),
    "ShiftRight": Elementwise(_shift_right, 1, _INTEGERS, "vshr", bitwise=True, shifts=True),
    "Axpy": Elementwise(lambda held, dst, x, a: held(x * a) + dst, 1, _MIXED, "vaxpy", updates=True),
    "MulAddDst": Elementwise(lambda held, dst, a, b: held(a * b) + dst, 2, _MIXED, "vmla", updates=True),
    "FusedMulAdd": Elementwise(lambda held, dst, a, b: held(dst * a) + b, 2, FLOATS, "vmadd", updates=True),
    "MulAddRelu": Elementwise(lambda held, dst, a, b: _relu(held(dst * a) + b), 2, FLOATS, "vmaddrelu", updates=True),
    "AddRelu": Elementwise(lambda a, b: _relu(a + b), 2, FLOATS + same(int16), "vaddrelu", accumulates=True),
    "SubRelu": Elementwise(lambda a, b: _relu(a - b), 2, FLOATS + same(int16), "vsubrelu", accumulates=True),
    "AddReluCast": Elementwise(_sum_cast(np.add), 2, _NARROWING, "vaddreluconv"),
    "SubReluCast": Elementwise(_sum_cast(np.subtract), 2, _NARROWING, "vsubreluconv"),
    "MulCast": Elementwise(lambda a, b: _as_source(a * b), 2, ((int8, float16), (uint8, float16)), "vmulconv"),
    "AddDeqRelu": Elementwise(
        lambda a, b, scale: _relu((a + b).astype(np.int32).astype(np.float32) * scale),
        2,
        ((float16, int32),),
        "vconvdeq",
    ),
    "Duplicate": Elementwise(lambda value: value, 0, WORDS, "vectordup", bitwise=True),
    "Copy": Elementwise(lambda x: x, 1, WORDS, "vcopy", bitwise=True),
}
_ENTRIES: Final = {name: declare(name, each.unit, each.types, Overlap.SAME_LANES) for name, each in OPERATIONS.items()}


def lanewise(
    entry: Declaration,
    lanes: Lanes,
    streams: Sequence[TensorWalk],
    compute: Callable[..., Any],
    direct: Callable[..., Any] | None = None,
    bytewise: bool = False,
) -> Plan:
    """The plan in which each lane of the first stream is `compute(*lanes that are read, *scalars)`.

    `direct` is a quicker effect, for when every lane is on. With `bytewise`, both get bytes.
    """
    operands, width = lay_out(lanes, streams), lanes.width
    if bytewise:
        operands, width = [_as_bytes(operand) for operand in operands], REPEAT_BYTES
    mask, updates = operands[0].mask, operands[0].reads

    def effect(dst: Array, *inputs: Any) -> None:
        store(dst, compute(dst, *inputs) if updates else compute(*inputs), mask)

    def repeat_by_repeat(*arguments: Any) -> None:
        views, scalars = arguments[0 if updates else 1 : len(operands)], arguments[len(operands) :]
        for repeat, dst in enumerate(arguments[0]):
            store(dst, compute(*[view[repeat] for view in views], *scalars), None if mask is None else mask[repeat])

    def carried(dst: Array, *inputs: Any) -> None:
        for marks in inputs[: len(operands) - 1]:
            np.maximum(dst, marks, out=dst)
        dst[...] = np.maximum(dst, dst[0]) if operands[0].strides[0] else np.maximum.accumulate(dst)

    def plan(run: Callable[..., None], flow: Any) -> Plan:
        alike = len({stream.dtype.bits for stream in streams}) == 1
        bits = max(stream.dtype.bits for stream in streams)
        repeats = lanes.repeats * -(-lanes.width * bits // (REPEAT_BYTES * 8))
        cost = VectorCost(entry.unit, bits, repeats, tuple(stream.blocks(lanes.width) for stream in streams))
        overlap = entry.overlap if alike else Overlap.FORWARD
        return Plan(entry.name, operands, run, cost, flow, overlap, [width] * len(operands), flops=lanes.total)

    result = plan(direct if direct and mask is None and not _revisits(operands[0]) else effect, Flow.LANES)
    if len(operands[0].shape) > 1:
        result.in_turn = cache(lambda: plan(repeat_by_repeat, carried))
    return result


def _as_bytes(of: Operand) -> Operand:
    size = of.dtype.itemsize
    shape, strides = (*of.shape[:-1], of.shape[-1] * size), (*of.strides[:-1], 1)
    mask = None if of.mask is None else of.mask.repeat(size, axis=-1)
    return Operand(of.access, of.space, uint8, shape, strides, offset=of.offset, mask=mask)


def _revisits(dst: Operand) -> bool:
    return len(dst.shape) > 1 and dst.runs.size < dst.size_bytes


def _in_one_step(function: Callable[..., Any]) -> Callable[..., Any]:
    if not isinstance(function, np.ufunc):
        return lambda dst, *inputs: function(*inputs, dst)
    if function in (np.add, np.subtract, np.multiply, np.divide):  # NumPy is quicker to take `out` by position
        return lambda dst, a, b: function(a, b, dst)
    return lambda dst, *inputs: function(*inputs, out=dst)


def arithmetic(operation: Elementwise, dst: DataType, src: DataType, saturation: Saturation) -> Callable[..., Any]:
    """The operation's function, from inputs in their own types to a result in the destination's."""
    function = operation.function
    if operation.updates:
        function = partial(function, lambda x: widened(convert(x, dst, saturation=saturation)))
    if operation.bitwise or (src.is_int() and dst is src and not saturation.integers):
        return function
    if src.is_int():
        clamp = saturation._replace(casts=True)
        return lambda *inputs: convert(
            function(*[x.astype(np.int64) if x.dtype.kind == "i" else widened(x) for x in inputs]),
            dst,
            saturation=clamp,
        )
    return lambda *inputs: convert(function(*map(widened, inputs)), dst, saturation=saturation)


@lru_cache(maxsize=4096)
def elementwise(
    name: str,
    lanes: Lanes,
    dtypes: tuple[DataType, ...],
    strides: tuple[Strides, ...] | None = None,
    saturation: Saturation = DEFAULT_SATURATION,
) -> Plan | None:
    """One of `OPERATIONS`. The types and the strides are the destination's, then each source's."""
    operation, dst, src = OPERATIONS[name], dtypes[0], dtypes[-1]
    _ENTRIES[name].require(*dtypes)
    if not lanes.repeats:
        return None
    accesses = [UPDATE if operation.updates else WRITE] + [READ] * operation.sources
    streams = [TensorWalk(*fields) for fields in zip(accesses, dtypes, strides or [None] * len(dtypes), strict=True)]
    function, direct = operation.function, None
    if isinstance(function, np.ufunc) and saturation == DEFAULT_SATURATION:
        direct = _in_one_step(half.ufunc(function) if dst is float16 else function)
    compute = arithmetic(operation, dst, src, saturation)
    plan = lanewise(_ENTRIES[name], lanes, streams, compute, direct, operation.bytewise)
    if operation.accumulates and dst is not int16 and strides and 0 in (strides[0][1], strides[2][1]):
        plan.accumulator = 2
    return plan
