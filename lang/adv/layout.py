"""Rearranging elements, as single steps: broadcasts, padding and changes of format."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.hardware.widths import I32, U16
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import ConfusionTransposeTiling, PadTiling, UnPadTiling
from ascemu.lang.adv._checks import common_type, number, require, row_length
from ascemu.lang.adv._conduct import APART, DIRECT, ONE_INSTRUCTION, SAME, Conduct
from ascemu.lang.adv._declaration import CppForm, library_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.enums import DataFormat
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["PadParams", "Permutation", "broadcast", "pad", "trans_data", "transpose", "unpad"]

_HALVES: Final = (dtypes.int16, dtypes.uint16, dtypes.float16, dtypes.bfloat16)
_HALVES_AND_WORDS: Final = (*_HALVES, dtypes.int32, dtypes.uint32, dtypes.float32)


@attrs.define
class PadParams:
    """Columns to add on each side, and their value. `unpad` takes the same, and removes `right_pad`."""

    left_pad: U16 = 0
    right_pad: U16 = 0
    pad_value: I32 = 0


_BROADCAST: Final = SingleStep("Broadcast", lambda x: x, 2, None)


@library_function(
    "Broadcast",
    conduct={"": Conduct("tmp", in_place="any"), "last": APART, "scalar": Conduct(waits=True), "same": DIRECT},
    scratch=library_tiling.broadcast_tmp_size,
)
def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
    axis: int | None = None,
) -> None:
    """Repeats a source of one or two axes along the axis on which it has one element."""
    name = _BROADCAST.name
    dtype = common_type(name, (dtypes.int8, dtypes.uint8, *_HALVES_AND_WORDS), dst, src)
    target, source = ([number(name, "each extent", n) for n in shape] for shape in (dst_shape, src_shape))
    require(
        len(target) == len(source) in (1, 2), f"{name} takes two shapes of one or two axes, not {source} and {target}"
    )
    grown = [index for index, n in enumerate(source) if n != target[index]]
    along = "" if axis is None else f" along axis {axis}"
    require(
        all(source[index] == 1 for index in grown)
        and (math.prod(source) == 1 or axis is None or grown in ([], [axis])),
        f"{name} cannot make {target} from {source}{along}",
    )
    if grown == [0] and source[-1] > 1:
        row_length(name, "the source's last axis", source[-1], dtype)
    sizes = library_tiling.broadcast_tmp_size(source, target, dtype.sizeof())
    cases = {"last": source[-1] == 1, "scalar": math.prod(source) == 1, "same": not grown}
    issue(_BROADCAST, [lanes(dst, *target)], [lanes(src, *source)], scratch=temp_buffer, sizes=sizes, cases=cases)


def _pad(x: Array, left: int, right: int, value: Any) -> Array:
    return np.pad(x, ((0, 0), (left, right)), constant_values=value)


_PAD: Final = SingleStep("Pad", _pad, 6, lambda _, marks, left, right, __: _pad(marks[0], left, right, 0))
_UNPAD: Final = SingleStep("UnPad", lambda x: x, 2, None)


@library_function(
    "Pad",
    conduct={
        "": Conduct("tmp", "dst tmp", mask="partial"),
        "aligned": Conduct("dst src", "dst", SAME, documented=True, mask="partial", normal_mode=True),
    },
    scratch=library_tiling.pad_tmp_size,
    cpp=CppForm("pad/pad", records={"PadTiling": PadTiling}),
)
def pad(
    dst: LocalTensor, src: LocalTensor, params: PadParams, tiling: PadTiling, temp_buffer: LocalTensor | None = None
) -> None:
    """Pads each row out to whole blocks. Rows that are stored in whole blocks already are padded only on the right."""
    name = _PAD.name
    dtype = common_type(name, _HALVES_AND_WORDS, dst, src)
    require(isinstance(tiling, PadTiling), f"{name} needs a PadTiling, not {type(tiling).__name__}")
    rows, stored = number(name, "srcHeight", tiling.src_height), number(name, "srcWidth", tiling.src_width)
    per_block = 32 // dtype.sizeof()
    pitch = round_up(stored, per_block)
    width = number(name, "srcOriWidth", tiling.src_ori_width, 1, stored) if pitch == stored else stored
    left = number(name, "leftPad", params.left_pad, 0, pitch - stored)
    right = number(name, "rightPad", params.right_pad, 0, pitch - width - left)
    issue(
        _PAD,
        [lanes(dst, rows, left + width + right, pitch=pitch)],
        [lanes(src, rows, width, pitch=stored)],
        left,
        right,
        dtype.convert(params.pad_value),
        scratch=temp_buffer,
        sizes=(0, 0) if pitch == stored else library_tiling.pad_tmp_size((rows, stored)),
        cases={"aligned": pitch == stored},
        mask=(1 << right) - 1 << width % per_block if pitch == stored else (1 << per_block) - 1,
    )


@library_function(
    "UnPad",
    conduct=ONE_INSTRUCTION._replace(documented=True),
    cpp=CppForm("pad/pad", records={"UnPadTiling": UnPadTiling}),
)
def unpad(
    dst: LocalTensor, src: LocalTensor, params: PadParams, tiling: UnPadTiling, temp_buffer: LocalTensor | None = None
) -> None:
    """Drops less than a block from the end of each row, and packs the rows. This chip needs no scratch for it."""
    name = _UNPAD.name
    dtype = common_type(name, _HALVES_AND_WORDS, dst, src)
    require(isinstance(tiling, UnPadTiling), f"{name} needs an UnPadTiling, not {type(tiling).__name__}")
    require(not params.left_pad, f"{name} removes columns only on the right, so leftPad must be 0")
    rows, pitch = number(name, "srcHeight", tiling.src_height), row_length(name, "srcWidth", tiling.src_width, dtype)
    width = pitch - number(name, "rightPad", params.right_pad, 1, 32 // dtype.sizeof() - 1)
    issue(_UNPAD, [lanes(dst, rows, width)], [lanes(src, rows, width, pitch=pitch)])


class Permutation(IntEnum):
    """The values of TransposeType that the library's Transpose takes. A matrix in NZ is strips of 16 columns."""

    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7


def _padded(x: Array, *axes: int) -> Array:
    """With zeros, to a multiple of 16 along these axes."""
    return np.pad(x, [(0, -n % 16 if axis in axes else 0) for axis, n in enumerate(x.shape)])


def _from_nz(flat: Array, *shape: int) -> Array:
    *outer, rows, columns = shape
    return flat.reshape(*outer, -1, rows, 16).swapaxes(-3, -2).reshape(*outer, rows, -1)[..., :columns]


def _to_nz(x: Array) -> Array:
    x = _padded(x, x.ndim - 2, x.ndim - 1)
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-3, -2)


def _permute(flat: Array, kind: int, b: int, n: int, s: int, head: int) -> Array:
    if kind == Permutation.TRANSPOSE_ND2ND_ONLY:
        return flat.reshape(b, n).T.ravel()
    x: Array
    if kind in (Permutation.TRANSPOSE_NZ2NZ_012_WITH_N, Permutation.TRANSPOSE_NZ2ND_012_WITH_N):
        x = _from_nz(flat, b, s, n * head).reshape(b, s, n, head).swapaxes(1, 2)
    else:
        x = _from_nz(flat, b, n, s, head).swapaxes(1, 2)
        x = x.reshape(b, s, n * head) if kind >= Permutation.TRANSPOSE_NZ2ND_012_WITHOUT_N else x
    return (_to_nz(x) if "2NZ" in Permutation(kind).name else _padded(x, x.ndim - 1)).ravel()


_TRANSPOSE: Final = SingleStep("Transpose", _permute, 4, None)


@library_function(
    "Transpose",
    conduct={"": Conduct("", "dst tmp", mask="kept"), "plain": Conduct("dst src", "dst src", mask="kept")},
    scratch=library_tiling.transpose_tmp_size,
    cpp=CppForm("transpose/confusion_transpose", records={"ConfusionTransposeTiling": ConfusionTransposeTiling}),
)
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    transpose_type: int,
    tiling: ConfusionTransposeTiling,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """Moves attention heads between [B, N, S, H/N] and [B, S, H], or transposes a matrix. Padding becomes zeros."""
    name = _TRANSPOSE.name
    size = common_type(name, _HALVES_AND_WORDS, dst, src).sizeof()
    kind = Permutation(number(name, "its TransposeType", transpose_type, 1, len(Permutation)))
    require(
        isinstance(tiling, ConfusionTransposeTiling) and tiling.param0 * size == 32,
        f"{name} needs a ConfusionTransposeTiling that was made for {src.dtype}",
    )
    b, n, head, s = (int(each) for each in (tiling.param1, tiling.param2, tiling.param3, tiling.param4))
    shape: tuple[int, ...]
    if kind is Permutation.TRANSPOSE_ND2ND_ONLY:
        require(b and n and not (b % 16 or n % 16), f"{name} needs both sides to be multiples of 16, not {b} x {n}")
        shape, read, written = (b, n), b * n, b * n
    else:
        require(b * n * s * head, f"{name} is given a tiling that was not made for {kind.name}")
        split, merged = b * s * n * round_up(head, 16), b * s * round_up(n * head, 16)
        swapped = b * s * round_up(n, 16) * round_up(head, 16)
        counts = (split, split), (split, swapped), (merged, split), (merged, split), (split, merged), (split, merged)
        shape, (read, written) = (b, n, s, head), counts[kind - 1]
    sizes = library_tiling.transpose_tmp_size(shape, size, kind)
    target, source, cases = lanes(dst, written), lanes(src, read), {"plain": len(shape) == 2}
    issue(_TRANSPOSE, [target], [source], kind, b, n, s, head, scratch=temp_buffer, sizes=sizes, cases=cases)


def _pack(x: Array, fractal: bool) -> Array:
    """[N, C, D, HW] as [N, D, C1, HW, C0] or [D, C1, HW, N, C0]."""
    x = _padded(x, 1, *[0] * fractal)
    x = x.reshape(len(x), -1, 16, *x.shape[2:])
    return x.transpose((3, 1, 4, 0, 2) if fractal else (0, 3, 1, 4, 2)).ravel()


def _unpack(flat: Array, fractal: bool, n: int, c: int, d: int, plane: int) -> Array:
    c1 = -(-c // 16)
    if fractal:
        x = flat.reshape(d, c1, plane, -1, 16).transpose(3, 1, 4, 0, 2)
    else:
        x = flat.reshape(n, d, c1, plane, 16).transpose(0, 2, 4, 1, 3)
    return _padded(x.reshape(len(x), -1, d, plane)[:n, :c], 3)


_PACK: Final = SingleStep("TransData", _pack, 4, None)
_UNPACK: Final = SingleStep("TransData", _unpack, 4, None)


@library_function(
    "TransData",
    conduct={"": Conduct("tmp"), "NDC1HWC0": APART._replace(mask="kept"), "FRACTAL_Z_3D": Conduct("dst")},
    scratch=library_tiling.trans_data_tmp_size,
)
def trans_data(
    dst: LocalTensor,
    src: LocalTensor,
    ncdhw: Sequence[int],
    src_format: DataFormat,
    dst_format: DataFormat,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """Between NCDHW, in which each H x W plane is padded to whole blocks, and NDC1HWC0 or FRACTAL_Z_3D."""
    name, formats = _PACK.name, (DataFormat(src_format), DataFormat(dst_format))
    common_type(name, _HALVES, dst, src)
    require(len(ncdhw) == 5, f"{name} needs the five extents of NCDHW, not {list(ncdhw)}")
    require(
        set(formats) in ({DataFormat.NCDHW, DataFormat.NDC1HWC0}, {DataFormat.NCDHW, DataFormat.FRACTAL_Z_3D}),
        f"{name} goes between NCDHW and NDC1HWC0 or FRACTAL_Z_3D, not {formats[0].name} to {formats[1].name}",
    )
    n, c, d, h, w = shape = [number(name, "each extent", extent) for extent in ncdhw]
    fractal, pitch = DataFormat.FRACTAL_Z_3D in formats, round_up(h * w, 16)
    count = (round_up(n, 16) if fractal else n) * round_up(c, 16) * d * h * w
    sizes = library_tiling.trans_data_tmp_size(shape, formats[0].name, formats[1].name)
    if formats[0] is DataFormat.NCDHW:
        source = lanes(src, n, c, d, h * w, pitch=pitch)
        issue(_PACK, [lanes(dst, count)], [source], fractal, scratch=temp_buffer, sizes=sizes)
    else:
        target, source, cases = lanes(dst, n, c, d, pitch), lanes(src, count), {formats[0].name: True}
        issue(_UNPACK, [target], [source], fractal, n, c, d, h * w, scratch=temp_buffer, sizes=sizes, cases=cases)
