"""Cast and CastDequant."""

from functools import lru_cache
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import (
    Array,
    DataType,
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint32,
    uint64,
)
from ascemu.emulator.isa.instruction import READ, WRITE, packed
from ascemu.emulator.isa.vector.elementwise import lanewise
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, TensorWalk
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.rounding import TO_WHOLE, RoundMode, Saturation, convert
from ascemu.emulator.isa.vector.table import Overlap, declare

_EXACT: Final = (RoundMode.CAST_NONE,)
_ROUNDED: Final = tuple(RoundMode)[1:6]
_EITHER: Final = _EXACT + _ROUNDED

#: The rounding modes for each (source, destination).
MODES: Final = {
    (int4, float16): _EXACT,
    (int8, float16): _EXACT,
    (uint8, float16): _EXACT,
    (int16, float16): _EITHER,
    (int16, float32): _EXACT,
    (int32, int16): _EXACT,
    (int32, int64): _EXACT,
    (int32, float16): tuple(RoundMode),
    (int32, float32): _EITHER,
    (int64, int32): _EXACT,
    (int64, float32): _ROUNDED,
    (float16, int4): _EITHER,
    (float16, int8): _EITHER,
    (float16, uint8): _EITHER,
    (float16, int16): _ROUNDED,
    (float16, int32): _ROUNDED,
    (float16, float32): _EXACT,
    (bfloat16, int32): _ROUNDED,
    (bfloat16, float32): _EXACT,
    (float32, int16): _ROUNDED,
    (float32, int32): _ROUNDED,
    (float32, int64): _ROUNDED,
    (float32, float16): tuple(RoundMode),
    (float32, bfloat16): _ROUNDED,
    (float32, float32): _ROUNDED,
}
CAST: Final = declare("Cast", "vconv", [(dst, src) for src, dst in MODES], Overlap.SAME_LANES)
DEQUANT: Final = declare("CastDequant", "vconvdeq", [(int8, int16), (uint8, int16), (float16, int32)], Overlap.FORWARD)


def _require(dst: DataType, src: DataType, mode: RoundMode) -> None:
    if (src, dst) not in MODES:
        reachable = ", ".join(str(to) for source, to in MODES if source is src)
        steps = [str(via) for source, via in MODES if source is src and (via, dst) in MODES]
        raise Fault(
            "bad-argument",
            f"Cast has no conversion from {src} to {dst} on this chip: {src} converts to {reachable or 'nothing'}",
            f"convert through {' or '.join(steps)}" if steps else "",
        )
    if mode not in MODES[src, dst]:
        allowed = ", ".join(mode.name for mode in MODES[src, dst])
        raise Fault("bad-argument", f"Cast from {src} to {dst} takes {allowed}, not {mode.name}")


def _in_pairs(lanes: Lanes) -> Lanes:
    """Two int4 share a byte, so the two lanes of a pair are either both on or both off."""
    bits = f"{lanes.mask:0128b}"
    if bits[::2] != bits[1::2] or lanes.tail % 2:
        raise Fault("bad-argument", "Cast works on int4 in pairs: the count must be even, and a mask must keep pairs")
    return Lanes(lanes.width // 2, lanes.repeats, int(bits[::2], 2), lanes.tail // 2)


@lru_cache(maxsize=4096)
def cast(
    lanes: Lanes,
    dst: DataType,
    src: DataType,
    mode: RoundMode,
    strides: tuple[Strides, ...] | None,
    saturation: Saturation,
) -> Plan | None:
    """From int32 to float16 it takes the scale as its argument, and rounds to even whatever the mode."""
    _require(dst, src, mode)
    if not lanes.repeats:
        return None

    def plain(x: Array) -> Any:
        return convert(x, dst, mode, saturation)

    def to_whole(x: Array) -> Any:
        return TO_WHOLE[mode](x) + 0  # the chip gives 0 for -0

    def scaled(x: Array, scale: Any) -> Any:
        return convert(x.astype(np.float32) * np.float32(scale), float16, saturation=saturation)

    def pack(pairs: Array) -> Any:
        nibbles = plain(np.ascontiguousarray(pairs).view(np.float16)).view(np.uint8) & 15
        return nibbles[..., ::2] | nibbles[..., 1::2] << 4

    def unpack(pairs: Array) -> Any:
        nibbles = np.stack([pairs << 4, pairs], axis=-1).view(np.int8) >> 4
        return plain(nibbles).view(np.uint32)[..., 0]

    compute: Any = to_whole if dst is src else scaled if (src, dst) == (int32, float16) else plain
    held = dst, src
    if int4 in held:
        lanes = _in_pairs(lanes)
        compute, held = (pack, (uint8, uint32)) if dst is int4 else (unpack, (uint32, uint8))
    streams = [TensorWalk(*fields) for fields in zip((WRITE, READ), held, strides or (None, None), strict=True)]
    return lanewise(CAST._replace(unit="vconvdeq") if compute is scaled else CAST, lanes, streams, compute)


def dequant_word(scale: float, offset: int, signed: bool) -> int:
    """The 64 bits that hold one lane's scale, offset and signedness."""
    return int(np.float32(scale).view(np.uint32)) | (offset & 0x1FF) << 37 | signed << 46


def _dequantized(x: Array, words: Array) -> Array:
    scale = (words & 0xFFFFE000).astype(np.uint32).view(np.float32)  # ten bits of mantissa count
    offset = ((words >> 37 & 0x1FF).astype(np.int32) ^ 256) - 256
    low = np.where(words >> 46 & 1, -128, 0)
    total = np.nan_to_num(np.rint(x * scale.astype(np.float64))) + offset
    result: Array = np.clip(total, low, low + 255).astype(np.int16).astype(np.uint8)
    return result


@lru_cache(maxsize=1024)
def dequant(lanes: Lanes, strides: tuple[Strides, ...] | None, upper: bool, table: bool) -> Plan | None:
    """Each block of 16 int16 fills half a block. The words come from a third tensor if `table`, else as an argument."""
    if not lanes.repeats:
        return None
    to, source = strides or ((1, 8), (1, 8))
    streams = TensorWalk(WRITE, uint8, to, 16, 16 * upper), TensorWalk(READ, int16, source)
    plan = lanewise(DEQUANT._replace(unit="vconvvdeq") if table else DEQUANT, lanes, streams, _dequantized)
    if not table:
        return plan

    def flow(dst: Array, src: Array, words: Array) -> None:
        np.maximum(src, words, out=dst)

    operands = *plan.operands, packed(READ, UB, uint64, 16)
    return Plan(plan.name, operands, plan.effect, plan.cost, flow, DEQUANT.overlap, (128, 128, 16), flops=plan.flops)
