"""The SPM buffer: a part of GM to which a TPipe spills what UB has no room for."""

import math

from ascemu.emulator.checks.narrowing import INT32, UINT16, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import BLOCK_BYTES
from ascemu.lang.calling.expect import expect, whole
from ascemu.lang.calling.framing import framed
from ascemu.lang.calling.origin import here, library
from ascemu.lang.memory.copy import DataCopyParams, data_copy
from ascemu.lang.memory.tensor import GlobalTensor, LocalTensor


class Spilling:
    """A TPipe's calls on its SPM buffer. Offsets count elements, although the vendor's manual says bytes."""

    _spm: tuple[GlobalTensor, int] | None = None

    def init_spm_buffer(self, workspace: GlobalTensor | int, buffer_size: int = 0) -> None:
        """Sets `buffer_size` bytes of a workspace aside."""
        if not isinstance(workspace, GlobalTensor):
            raise Fault("bad-argument", "this chip cannot spill to L1", "give InitSpmBuffer a workspace in GM")
        self._spm = workspace[0], whole("init_spm_buffer", "buffer_size", buffer_size)

    def write_spm_buffer(self, tensor: LocalTensor, amount: int | DataCopyParams, offset: int = 0) -> None:
        """Stores whole blocks of `amount` elements, or of the tensor's shape if that is 0."""
        self._spill("WriteSpmBuffer", tensor, amount, offset, True)

    def read_spm_buffer(self, tensor: LocalTensor, amount: int | DataCopyParams, offset: int = 0) -> None:
        """Loads what `write_spm_buffer` stored."""
        self._spill("ReadSpmBuffer", tensor, amount, offset, False)

    @library
    def _spill(self, call: str, tensor: LocalTensor, amount: int | DataCopyParams, offset: int, stores: bool) -> None:
        block, site = here()
        if self._spm is None:
            raise Fault("queue-misuse", f"{call} comes before InitSpmBuffer")
        (workspace, size_bytes), dtype = self._spm, expect(call, "tensor", tensor, LocalTensor).dtype
        offset = narrow(block, site, call, "offset", whole(call, "offset", offset), INT32)
        if not isinstance(amount, DataCopyParams):
            count = whole(call, "amount", amount) or math.prod(tensor.shape_info.dims if tensor.shape_info else ())
            blocks = count * dtype.bits // (8 * BLOCK_BYTES)
            amount = DataCopyParams(1, narrow(block, site, call, "blockLen", blocks, UINT16))
        gap = amount.dst_stride if stores else amount.src_stride
        start = offset * dtype.bits // 8
        end = start + (amount.block_count * (amount.block_len + gap) - gap) * BLOCK_BYTES
        if start < 0 or end > size_bytes:
            message = f"{call} reaches bytes [{start}, {end}) of an SPM buffer of {size_bytes}"
            block.report("out-of-bounds", ERROR, (site,), Detail(message, "give InitSpmBuffer a larger size"))
        there = workspace.reinterpret_cast(dtype)[offset]
        with framed(call, block, site):
            data_copy(*((there, tensor) if stores else (tensor, there)), amount)
