"""A C++ kernel's scalar accesses that the runtime does not count by itself, and the tensors behind its pointers."""

from __future__ import annotations

import numpy as np

from ascemu.cpp.api import scalar_runs
from ascemu.cpp.bridge import tensors
from ascemu.cpp.bridge.channel import BASE
from ascemu.cpp.programs.program import Program
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import GM, SPACE_NAMES, UB
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.origin import here

_UNSIGNED = {1: dtypes.uint8, 2: dtypes.uint16, 4: dtypes.uint32, 8: dtypes.uint64}
_POINTED_KEPT = 1024


class Pointed:
    """The local tensors that a block has taken pointers to, the latest last."""

    def __init__(self) -> None:
        self._tensors: dict[tuple[int, int], Tensor] = {}
        #: A reference to an element that is outside its tensor: the address, and the tensor with the index.
        self.stray: tuple[int, Tensor, int] | None = None

    def add(self, tensor: Tensor) -> None:
        buffer, whole = tensor.buffer, Tensor()
        whole.bind(buffer, tensor.dtype, buffer.start, buffer.end, tensor.site, tensor.root)
        self._tensors.pop((buffer.start, buffer.end), None)
        if len(self._tensors) == _POINTED_KEPT:
            del self._tensors[next(iter(self._tensors))]
        self._tensors[buffer.start, buffer.end] = whole

    def holding(self, address: int) -> Tensor:
        """The buffer that an address of UB is in, a usable one before others, or else the one that it has left."""

        def remoteness(tensor: Tensor) -> tuple[int, bool]:
            return max(tensor.address - address, address - tensor.end + 1, 0), bool(tensor.buffer.state)

        return min(reversed(self._tensors.values()), key=remoteness)


def point(tensor: Tensor, offset: int, index: int, size: int, site: int) -> tuple[int, int, int, int, int, int]:
    """Where the tensor that a view is `offset` bytes into lies: its memory with that one's place and size in the arena,
    its own address, and the offsets from there that are in bounds.
    """
    require_bound("GetPhyAddr", tensor)
    block, base = here()[0], tensor.address - offset
    pointed, address = block.state(Pointed), tensor.address + index * size
    pointed.stray = None if tensor.buffer.start <= address <= tensor.end - size else (address, tensor, index)
    bounds = tensor.buffer.start - base, tensor.end - base
    if tensor.space == GM:
        return GM, 0, 0, BASE + base, *bounds
    if tensor.space == UB:
        pointed.add(tensor)
    memory = block.core.memories.get(tensor.space)
    if memory is None:  # A core of the other kind skips what it does with the pointer.
        return tensor.space, 0, block.chip.capacity(tensor.space), base, *bounds
    return tensor.space, memory.base, memory.size, base, *bounds


def _behind(program: Program, pointer: int, size: int, site: int) -> tuple[Tensor, int]:
    """A tensor that starts where a pointer points, or the one that a stray reference came from; and an index."""
    pointed, space = here(False)[0].state(Pointed), tensors.space_of(program, pointer)
    if space not in (GM, UB):
        raise Fault("bad-argument", f"scalar code reaches only UB and GM, not {SPACE_NAMES[space]}")
    address = tensors.local_address(pointer) if space == UB else pointer - BASE
    if pointed.stray and pointed.stray[0] == address and pointed.stray[1].dtype.numpy.itemsize == size:
        return pointed.stray[1:]
    view = Tensor()
    if space == UB:
        whole = pointed.holding(address)
        view.bind(whole.buffer, _UNSIGNED[size], address, whole.end, whole.site, whole.root)
    else:
        allocation = tensors.locate(program, pointer)[0]
        view.bind(allocation, _UNSIGNED[size], address, allocation.end, site, site)
    return view, 0


def access(
    tensor: Tensor | None,
    stack: int,
    key: int,
    offset: int,
    index: int,
    size: int,
    operations: int,
    earlier: int,
    bits: int | None,
    program: Program,
    site: int,
) -> tuple[int, bytes | None]:
    """Load or store an element, and return its bits and the run that has opened, if one has.

    `key` names what the tensor is `offset` bytes into. With no tensor, `index` is a pointer. `earlier` counts the
    accesses since any other call.
    """
    block = here(False)[0]
    if not earlier:
        block.scalar_runs.interrupt()
    if tensor is None:
        pointer = index
        block.scalar.pointer_sites.add(site)
        tensor, index = _behind(program, pointer, size, site)
        place = scalar_runs.Place(stack, key, pointer - tensor.address - index * size, 0)
        if tensor.space == GM:
            program.fiber_of(block).decoder.last_global = tensor
    else:
        memory = block.core.memories.get(tensor.space)
        origin = BASE + (memory.base if memory else 0)
        is_plain = tensor.space == GM or min(offset, index) >= 0
        place = scalar_runs.Place(stack, key, origin, origin + tensor.address - offset) if is_plain else None  # type: ignore[assignment]
    kind = tensor.dtype.numpy
    value = None if bits is None else np.frombuffer(bits.to_bytes(8, "little"), kind, 1)[0]
    loaded = block.scalar_runs.access(tensor, index, value, site, place, operations)
    run = scalar_runs.words(block.scalar_run) if block.scalar_run is not None and program.takes_runs else None
    return int.from_bytes(loaded.tobytes(), "little") if bits is None else 0, run


def compute(operations: int) -> None:
    block, site = here()
    block.scalar.compute(operations, site)
