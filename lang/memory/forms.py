"""What the vendor's implementation does around each form of a copy or of a cube call. cube.md shows this table."""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple, TypeVar

import attrs

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import bits, narrow, narrow_fields
from ascemu.emulator.diagnostics.findings import WARNING, Detail

R = TypeVar("R")


class Form(NamedTuple):
    """One form of a call.

    A field of its record has the width of its C type, unless the instruction keeps only the `bits` given here.
    `ignores` are fields that never reach the instruction, and `leaves` the registers that the call may overwrite.
    """

    call: str
    variant: str = ""
    bits: Mapping[str, int] = {}
    ignores: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    waits_for_fix: bool = False


_PADDED_BITS: Final = {"block_count": 12, "block_len": 21}
_OLD_MMAD: Final = ("fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b")

ROWS: Final = Form("DataCopy", "of rows", {"block_count": 12})
ND_TO_NZ: Final = Form("DataCopy", "from ND to NZ")
NZ_TO_ND: Final = Form("DataCopy", "from NZ to ND")
FROM_L0C: Final = Form("DataCopy", "from L0C", ignores=("clip_relu_pre", "elt_wise_op"))
PADDED_LOAD: Final = Form("DataCopyPad", "from GM", _PADDED_BITS, leaves=("pad_value",))
PADDED_STORE: Final = Form("DataCopyPad", "from UB", _PADDED_BITS)
LOAD_FROM_L1: Final = Form("LoadData", "from L1", ignores=("addr_mode",))
LOAD_INT4: Final = Form("LoadData", "of int4", ignores=("if_transpose", "addr_mode"))
LOAD_TO_L0: Final = Form("LoadData", "from GM to L0", ignores=("if_transpose", "addr_mode"))
LOAD_TO_L1: Final = Form("LoadData", "from GM to L1", ignores=("if_transpose",))
LOAD_3D: Final = Form("LoadData", "in 3-D", ignores=("en_small_k",), leaves=("feature_maps", "padding"))
LOAD_TRANSPOSED: Final = Form("LoadDataWithTranspose", ignores=("addr_mode",))
LOAD_SPARSE: Final = Form("LoadDataWithSparse", ignores=("src_stride", "dst_gap", "if_transpose", "addr_mode"))
LOAD_IMAGE: Final = Form("LoadImageToLocal")
FILL: Final = Form("Fill")
MMAD: Final = Form("Mmad", ignores=_OLD_MMAD)
MMAD_SPARSE: Final = Form("MmadWithSparse", ignores=("is_bias", *_OLD_MMAD, "k_direction_align"))
FIXPIPE_TO_GM: Final = Form("Fixpipe", "to GM", leaves=("batch", "scale"), waits_for_fix=True)
FIXPIPE_TO_L1: Final = Form("Fixpipe", "to L1", leaves=("scale",))
FIXPIPE_SCALED: Final = Form("Fixpipe", "with a tensor of scales", leaves=("batch", "scales"), waits_for_fix=True)

TABLE: Final = tuple(value for value in list(globals().values()) if isinstance(value, Form))


def spelled(field: str) -> str:
    """A field's name in Ascend C."""
    first, *rest = field.split("_")
    return first + "".join(map(str.title, rest))


def admit(block: Block, site: int, form: Form, given: R) -> R:
    """A record as the instruction gets it, with a finding for each field that is narrowed or ignored."""
    record: Any = narrow_fields(block, site, form.call, given)
    for field, count in form.bits.items():
        if (value := int(getattr(record, field))) >> count:
            record = attrs.evolve(record, **{field: narrow(block, site, form.call, spelled(field), value, bits(count))})
    for field in form.ignores:
        if getattr(record, field):
            message = f"this chip's {form.call} {form.variant}".rstrip() + f" ignores {spelled(field)}"
            block.report("bad-argument", WARNING, (site,), Detail(message, "leave it at 0"), field)
            record = attrs.evolve(record, **{field: 0})
    admitted: R = record
    return admitted
