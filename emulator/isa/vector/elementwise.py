"""The plan of an element-wise instruction, in which each lane of the result comes from the same lane of each source.

Masks, strides, saturation, the overlap rules and the cost are the same for all such instructions, and are worked out
here. What differs between them is an `Elementwise`.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import attrs
import numpy as np

from ascemu.emulator.hardware.dtypes import Array, DataType, float16, int16, uint8
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, UPDATE, WRITE, Flow, Operand, Settle
from ascemu.emulator.isa.vector import half, settled
from ascemu.emulator.isa.vector.lanes import REPEAT_BYTES, Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.rounding import DEFAULT_SATURATION, Saturation, convert, widened
from ascemu.emulator.isa.vector.table import Declaration, Overlap


@attrs.frozen(eq=False)
class Elementwise:
    """One element-wise instruction.

    `function` gets an array of lanes for each source tensor and then the scalars, and returns the result's lanes.
    16-bit floats arrive as float32, and the result is rounded to the destination's type afterwards.
    """

    declaration: Declaration
    function: Callable[..., Any]
    #: It reads its destination. `function` then gets two arguments before the others: a function that rounds an
    #: intermediate result to the destination's type, and the destination's old lanes.
    updates: bool = False
    #: `function` gets its inputs in their own types, and never saturates. `bytewise` and `shifts` imply this.
    bitwise: bool = False
    #: Each byte of the result depends only on the same byte of the sources, so an unwritten byte does not spoil the
    #: other byte of its lane. Kernels rely on this when they combine the results of Compare. `function` gets bytes.
    bytewise: bool = False
    #: With a repeat stride of 0, its second source may read what the repeat before wrote.
    accumulates: bool = False
    #: Its scalar is a number of bits, which must not exceed the width of the type.
    shifts: bool = False
    #: On integers, an element and itself give a constant, even if nothing has written that element.
    cancels: bool = False
    #: On integers, an operand with this value fixes the result, even if nothing has written the other operand.
    absorbing: float | None = None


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


def arithmetic(
    function: Callable[..., Any], dst: DataType, src: DataType, saturation: Saturation
) -> Callable[..., Any]:
    """`function` as the chip computes it: from inputs in their own types to a result in the destination's."""
    if src.is_int() and dst is src and not saturation.integers:
        return function
    if src.is_int():
        clamp = saturation._replace(casts=True)
        return lambda *inputs: convert(
            function(*[x.astype(np.int64) if x.dtype.kind == "i" else widened(x) for x in inputs]),
            dst,
            saturation=clamp,
        )
    return lambda *inputs: convert(function(*map(widened, inputs)), dst, saturation=saturation)


def _settle(operation: Elementwise, src: DataType, operands: Sequence[Operand]) -> Settle | None:
    if operation.cancels:
        return settled.cancelling(operands)
    if operation.shifts and src.is_unsigned():  # a signed value keeps its sign
        return settled.absorbing(operands, src.bits)
    return None if operation.absorbing is None else settled.absorbing(operands, operation.absorbing)


@lru_cache(maxsize=4096)
def elementwise(
    operation: Elementwise,
    lanes: Lanes,
    dtypes: tuple[DataType, ...],
    strides: tuple[Strides, ...] | None = None,
    saturation: Saturation = DEFAULT_SATURATION,
) -> Plan | None:
    """An operation's plan. The types and the strides are the destination's, then each source's."""
    dst, src = dtypes[0], dtypes[-1]
    operation.declaration.require(*dtypes)
    if not lanes.repeats:
        return None
    accesses = [UPDATE if operation.updates else WRITE] + [READ] * (len(dtypes) - 1)
    streams = [TensorWalk(*fields) for fields in zip(accesses, dtypes, strides or [None] * len(dtypes), strict=True)]
    function, direct = operation.function, None
    if isinstance(function, np.ufunc) and saturation == DEFAULT_SATURATION:
        direct = _in_one_step(half.ufunc(function) if dst is float16 else function)
    if operation.updates:
        function = partial(function, lambda x: widened(convert(x, dst, saturation=saturation)))
    is_bitwise = operation.bitwise or operation.bytewise or operation.shifts
    compute = function if is_bitwise else arithmetic(function, dst, src, saturation)
    plan = lanewise(operation.declaration, lanes, streams, compute, direct, operation.bytewise)
    if operation.accumulates and dst is not int16 and strides and 0 in (strides[0][1], strides[2][1]):
        plan.accumulator = 2
    if src.is_int():
        plan.settle = _settle(operation, src, plan.operands)
    return plan
