"""The table of element-wise instructions. docs/internals/adding-an-instruction.md says how to add one.

A line gives a family, the name in Ascend C, the arithmetic, the types, and the unit in the chip file that times it.
The Python call, its C++ declarations and its row in the manual all follow from that line.
"""

from typing import TYPE_CHECKING, Final

import numpy as np

from ascemu.emulator.hardware.dtypes import float16, float32, int8, int16, int32, uint8
from ascemu.emulator.isa.vector import formulas
from ascemu.emulator.isa.vector.table import FLOATS, HALF_WORDS, INTEGERS, NUMBERS, WORDS, same
from ascemu.lang.vector._families import (
    TABLE,
    binary,
    bitwise_binary,
    casting_binary,
    copying,
    dequantizing,
    filling,
    mixed_binary,
    mixed_with_scalar,
    rounding_shift,
    unary,
    with_scalar,
)

# Pairs of a destination's type and a source's.
_WIDENING: Final = (*FLOATS, (float32, float16))
_NARROWING: Final = ((int8, float16), (float16, float32), (int8, int16))

abs = unary("Abs", np.abs, FLOATS, "vabs")
exp = unary("Exp", np.exp, FLOATS, "vexp")
ln = unary("Ln", np.log, FLOATS, "vln")
sqrt = unary("Sqrt", np.sqrt, FLOATS, "vsqrt")
rsqrt = unary("Rsqrt", formulas.rsqrt, FLOATS, "vrsqrt")
reciprocal = unary("Reciprocal", np.reciprocal, FLOATS, "vrec")
relu = unary("Relu", formulas.relu, FLOATS + same(int32), "vrelu")
bitwise_not = unary("Not", np.invert, HALF_WORDS, "vnot", "bitwise_not", bytewise=True)

add = binary("Add", np.add, NUMBERS, "vadd", accumulates=True)
sub = binary("Sub", np.subtract, NUMBERS, "vsub", accumulates=True, cancels=True)
mul = binary("Mul", np.multiply, NUMBERS, "vmul", accumulates=True, absorbing=0)
div = binary("Div", np.divide, FLOATS, "vdiv")
max = binary("Max", np.maximum, NUMBERS, "vmax", accumulates=True, absorbing=np.inf)
min = binary("Min", np.minimum, NUMBERS, "vmin", accumulates=True, absorbing=-np.inf)
add_relu = binary("AddRelu", formulas.add_relu, FLOATS + same(int16), "vaddrelu", accumulates=True)
sub_relu = binary("SubRelu", formulas.sub_relu, FLOATS + same(int16), "vsubrelu", accumulates=True, cancels=True)
bitwise_and = bitwise_binary("And", np.bitwise_and, HALF_WORDS, "vand", "bitwise_and", bytewise=True, absorbing=0)
bitwise_or = bitwise_binary("Or", np.bitwise_or, HALF_WORDS, "vor", "bitwise_or", bytewise=True, absorbing=0xFF)

adds = with_scalar("Adds", np.add, NUMBERS, "vadds")
muls = with_scalar("Muls", np.multiply, NUMBERS, "vmuls", absorbing=0)
maxs = with_scalar("Maxs", np.maximum, NUMBERS, "vmaxs", absorbing=np.inf)
mins = with_scalar("Mins", np.minimum, NUMBERS, "vmins", absorbing=-np.inf)
leaky_relu = with_scalar("LeakyRelu", formulas.leaky_relu, FLOATS, "vlrelu")
shift_left = with_scalar("ShiftLeft", formulas.shift_left, INTEGERS, "vshl", shifts=True)
shift_right = rounding_shift("ShiftRight", formulas.shift_right, INTEGERS, "vshr", shifts=True)

axpy = mixed_with_scalar("Axpy", formulas.add_product, _WIDENING, "vaxpy", updates=True)
mul_add_dst = mixed_binary("MulAddDst", formulas.add_product, _WIDENING, "vmla", updates=True)
fused_mul_add = binary("FusedMulAdd", formulas.scale_and_add, FLOATS, "vmadd", updates=True)
fused_mul_add_relu = binary(
    "MulAddRelu", formulas.scale_add_relu, FLOATS, "vmaddrelu", "fused_mul_add_relu", updates=True
)

add_relu_cast = casting_binary("AddReluCast", formulas.add_relu_cast, _NARROWING, "vaddreluconv")
sub_relu_cast = casting_binary("SubReluCast", formulas.sub_relu_cast, _NARROWING, "vsubreluconv", cancels=True)
mul_cast = casting_binary("MulCast", formulas.mul_cast, ((int8, float16), (uint8, float16)), "vmulconv")
add_deq_relu = dequantizing("AddDeqRelu", formulas.add_deq_relu, ((float16, int32),), "vconvdeq")

duplicate = filling("Duplicate", lambda value: value, WORDS, "vectordup", bitwise=True)
copy = copying("Copy", lambda x: x, WORDS, "vcopy", bitwise=True)

if not TYPE_CHECKING:  # A type checker cannot read a computed list. Without one, it exports the names assigned above.
    __all__ = [line.python_name for line in TABLE.values()]
