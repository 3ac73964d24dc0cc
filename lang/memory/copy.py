"""DataCopy and DataCopyPad."""

from collections.abc import Callable
from typing import Any, ClassVar, Final

import attrs
import numpy as np

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import UINT16, UINT32, narrow, narrow_fields
from ascemu.emulator.checks.operands import name_of, require_bound
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM, POISON, UB
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.hardware.widths import U8, U16, U32, U64
from ascemu.emulator.isa import copy as isa
from ascemu.emulator.isa.copy import PATHS, contiguous
from ascemu.emulator.memory.allocations import Allocation
from ascemu.lang.calling.expect import expect, whole
from ascemu.lang.calling.mistakes import described, mismatch
from ascemu.lang.calling.origin import here
from ascemu.lang.enums import TPosition
from ascemu.lang.memory import forms
from ascemu.lang.memory.tensor import BaseTensor

__all__ = [
    "DataCopyExtParams",
    "DataCopyPadExtParams",
    "DataCopyPadParams",
    "DataCopyParams",
    "data_copy",
    "data_copy_pad",
    "set_pad_value",
]

#: Other families add their own forms of DataCopy, each called as `form(block, site, dst, src, *rest)`. A form is found
#: by the classes of the arguments after the tensors or, for a count or DataCopyParams, by (source, destination) memory.
FORMS: Final[dict[tuple[Any, ...], Callable[..., None]]] = {}
#: The same for DataCopyPad, by (source, destination) memory.
PAD_FORMS: Final[dict[tuple[int, int], Callable[..., None]]] = {}

#: The argument of a padded load that pads with nothing.
NO_PADDING: Final = np.zeros(0, np.uint8)

_LONGEST_BYTES: Final = (UINT16.most + 1) * BLOCK_BYTES - 1
_KEYWORDS: Final = ("repeat_params", "intri_params", "enhanced_params", "slice_list1", "slice_list2", "dim_value")


@attrs.define
class DataCopyParams:
    """Rows and the gaps between them: in 32-byte blocks for DataCopy, and as DataCopyExtParams for DataCopyPad."""

    block_count: U16 = 1
    block_len: U16 = 0
    src_stride: U16 = 0
    dst_stride: U16 = 0

    STRIDES: ClassVar = {"block_count": ("src_stride", "dst_stride")}


@attrs.define
class DataCopyExtParams:
    """`block_len` counts bytes. A gap counts bytes in GM and 32-byte blocks in UB."""

    block_count: U16 = 1
    block_len: U32 = 0
    src_stride: U32 = 0
    dst_stride: U32 = 0
    rsv: U32 = 0

    STRIDES: ClassVar = {"block_count": ("src_stride", "dst_stride")}


@attrs.define
class DataCopyPadParams:
    """Paddings count elements. The value is given as its bits."""

    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: U64 = 0


@attrs.define
class DataCopyPadExtParams:
    dtype: DataType
    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: float = 0


def data_copy(dst: BaseTensor, src: BaseTensor, count: Any = None, *rest: Any, **keywords: Any) -> None:
    """Copies `count` elements, rounded down to whole 32-byte blocks, or the rows that a parameter record describes.

    As on a card, a count of int4 is taken for bytes.
    """
    block, site = here()
    if not (isinstance(dst, BaseTensor) and isinstance(src, BaseTensor)):
        _require_tensors("data_copy", dst, src)
    if rest or keywords or not isinstance(count, int) or not _counted(block, site, dst, src, count):
        _other_form(block, site, dst, src, count, rest, keywords)


def _counted(block: Block, site: int, dst: BaseTensor, src: BaseTensor, count: int) -> bool:
    """Issues the count form, unless the tensors need another."""
    target, source = dst.buffer.space, src.buffer.space
    if dst.dtype is not src.dtype or (source, target) not in PATHS:
        return False
    size = src.dtype.bits + 7 >> 3
    size_bytes = count * size
    if not 0 <= size_bytes <= _LONGEST_BYTES:
        count = narrow(block, site, "DataCopy", "count", count, UINT32)
        size_bytes = narrow(block, site, "DataCopy", "blockLen", count * size // BLOCK_BYTES, UINT16) * BLOCK_BYTES
    if size_bytes % BLOCK_BYTES:
        _report_tail(block, site, dst, src, count, size_bytes)
    block.issue_with(contiguous(target, source, size_bytes), site, (dst, src), ())
    return True


def _require_tensors(call: str, dst: object, src: object) -> None:
    expect(call, "dst", dst, BaseTensor)
    expect(call, "src", src, BaseTensor)


def rows_of(
    block: Block, site: int, form: forms.Form, p: DataCopyParams | DataCopyExtParams
) -> tuple[int, int, int, int]:
    """The count, length and gaps that the instruction gets."""
    record = type(p).__name__
    count, length = whole(record, "block_count", p.block_count), whole(record, "block_len", p.block_len)
    src_gap, dst_gap = whole(record, "src_stride", p.src_stride), whole(record, "dst_stride", p.dst_stride)
    if count >> 12 or (length | src_gap | dst_gap) >> 16:  # anything less fits every form
        p = forms.admit(block, site, form, type(p)(count, length, src_gap, dst_gap))
        return p.block_count, p.block_len, p.src_stride, p.dst_stride
    return count, length, src_gap, dst_gap


def _other_form(
    block: Block,
    site: int,
    dst: BaseTensor,
    src: BaseTensor,
    first: Any,
    rest: tuple[Any, ...],
    keywords: dict[str, Any],
) -> None:
    arguments = [*([] if first is None else [first]), *rest]
    if keywords:
        arguments += [keywords.pop(name) for name in _KEYWORDS if name in keywords]
        if keywords:
            raise Fault("bad-argument", f"data_copy has no argument {', '.join(keywords)}")
    require_bound("DataCopy", dst)
    require_bound("DataCopy", src)
    kinds = tuple([int if isinstance(a, int | np.integer) else type(a) for a in arguments])
    plain = kinds in ((int,), (DataCopyParams,))
    form = FORMS.get((src.space, dst.space) if plain else kinds)
    if form is not None:
        form(block, site, dst, src, *arguments)
    elif not plain:
        if kinds == (DataCopyExtParams,):
            raise Fault("bad-argument", "data_copy takes DataCopyParams", "DataCopyExtParams go with data_copy_pad")
        if kinds and all(attrs.has(kind) for kind in kinds):
            raise NotEmulated(f"DataCopy with ({', '.join(kind.__name__ for kind in kinds)})")
        given = " and ".join(map(described, arguments)) or "nothing"
        raise Fault("bad-argument", f"data_copy needs a whole count or a parameter record, and is given {given}")
    elif dst.dtype is not src.dtype:
        raise Fault(
            "bad-argument", f"DataCopy does not convert: its source is {src.dtype}, its destination {dst.dtype}"
        )
    elif kinds == (int,):
        contiguous(dst.space, src.space, 0)  # refuses a path that does not exist
        data_copy(dst, src, int(arguments[0]))
    else:
        block.issue(
            isa.strided(dst.space, src.space, *rows_of(block, site, forms.ROWS, arguments[0])), site, (dst, src)
        )


def _report_tail(block: Block, site: int, dst: BaseTensor, src: BaseTensor, count: int, size_bytes: int) -> None:
    """A load's lost tail matters only if it is used, which the check of unwritten bytes then finds."""
    moved = size_bytes & -BLOCK_BYTES
    origin = dst.buffer.start if dst.space == GM else dst.address
    lost = (dst.address - origin + moved, dst.address - origin + size_bytes)
    if isinstance(dst.buffer, Allocation):
        block.run.truncated.setdefault(dst.buffer, {}).setdefault(site, []).append(lost)

    def detail() -> Detail:
        return Detail(
            f"DataCopy of {count} {src.dtype} is {size_bytes} bytes, not a multiple of {BLOCK_BYTES}, so it moves "
            f"{moved} and never writes bytes [{lost[0]}, {lost[1]}) of {name_of(block, dst)}",
            "use DataCopyPad, which moves any number of bytes",
        )

    block.report("truncated-copy", ERROR if dst.space == GM else WARNING, (site,), detail)


def data_copy_pad(
    dst: BaseTensor,
    src: BaseTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: Any = None,
    *,
    nd2nz_params: Any = None,
) -> None:
    """Copies rows of any number of bytes. Into UB, each row is padded to whole 32-byte blocks."""
    block, site = here()
    _require_tensors("data_copy_pad", dst, src)
    if not isinstance(data_copy_params, (DataCopyExtParams, DataCopyParams)):
        raise mismatch("data_copy_pad", "data_copy_params", DataCopyExtParams | DataCopyParams, data_copy_params)
    p, path, size = data_copy_params, (src.space, dst.space), src.dtype.numpy.itemsize
    require_bound("DataCopyPad", dst)
    require_bound("DataCopyPad", src)
    if dst.dtype is not src.dtype:
        raise Fault(
            "bad-argument", f"DataCopyPad does not convert: its source is {src.dtype}, its destination {dst.dtype}"
        )
    if path in PAD_FORMS:
        PAD_FORMS[path](block, site, dst, src, p, pad_params or nd2nz_params)
    elif path == (UB, GM) and pad_params is nd2nz_params is None:
        block.issue(isa.padded_store(size, *rows_of(block, site, forms.PADDED_STORE, p)), site, (dst, src))
    elif path == (GM, UB) and isinstance(pad_params, DataCopyPadExtParams | DataCopyPadParams) and nd2nz_params is None:
        left, right = _widths(block, site, pad_params, src.dtype)
        if pad_params.is_pad:
            block.registers.pad_value = _pad_bits(block, site, pad_params, src.dtype, bool(left or right))
        held = block.registers.pad_value
        value = _padding(held, src.dtype) if left or right else NO_PADDING
        rows = rows_of(block, site, forms.PADDED_LOAD, p)
        block.issue(isa.padded_load(size, *rows, left, right, held is not None), site, (dst, src), value)
    else:
        raise Fault("bad-argument", "DataCopyPad goes from GM to UB with padding parameters, or from UB to GM without")


def _widths(
    block: Block, site: int, params: DataCopyPadExtParams | DataCopyPadParams, dtype: DataType
) -> tuple[int, int]:
    """How many elements of padding go on the left and on the right."""
    record = type(params).__name__
    if isinstance(params, DataCopyPadExtParams) and params.dtype is not dtype and params.dtype is not dtypes.void:
        given = expect(record, "dtype, which comes first", params.dtype, DataType)
        raise Fault("bad-argument", f"DataCopyPad's tensors are {dtype}, and its padding parameters are for {given}")
    left = whole(record, "left_padding", params.left_padding)
    right = whole(record, "right_padding", params.right_padding)
    if (left | right) >> 8:
        params = narrow_fields(block, site, "DataCopyPad", attrs.evolve(params, left_padding=left, right_padding=right))
        return params.left_padding, params.right_padding
    return left, right


def _pad_bits(
    block: Block, site: int, params: DataCopyPadExtParams | DataCopyPadParams, dtype: DataType, used: bool
) -> bytes:
    """What a load with `is_pad` puts in the register."""
    bits = (dtypes.uint64 if isinstance(params, DataCopyPadParams) else dtype).convert(params.padding_value).tobytes()
    if used and dtype.bits == 64 and params.padding_value:
        message = "DataCopyPad should pad 64-bit elements only with 0: both halves get the low half of the value"
        block.report("bad-argument", WARNING if bits[:4] == bits[4:] else ERROR, (site,), message)
    return bytes(bits)


def _padding(held: bytes | float | None, dtype: DataType) -> Array:
    """The bytes of one element of padding. The register holds bits, or a number that was given with no type."""
    size = dtype.numpy.itemsize
    if held is None:
        return np.full(size, POISON, np.uint8)
    bits = held if isinstance(held, bytes) else dtype.convert(held).tobytes()
    return np.frombuffer((bits.ljust(4, b"\0")[:4] * 2)[:size], np.uint8)


def set_pad_value(padding_value: float, pos: TPosition = TPosition.MAX, dtype: DataType | None = None) -> None:
    """What DataCopyPad pads with when its own parameters give no value. Every position names the same register.

    With `dtype` the register holds the value's bits in that type, and otherwise in the type of each copy.
    """
    block, _ = here()
    if not hasattr(padding_value, "__float__"):
        raise mismatch("set_pad_value", "padding_value", float, padding_value)
    if pos not in (TPosition.MAX, TPosition.VECIN, TPosition.VECOUT):
        raise Fault("bad-argument", "SetPadValue's position is VECIN, VECOUT or MAX")
    block.registers.pad_value = padding_value if dtype is None else bytes(dtype.convert(padding_value).tobytes())
