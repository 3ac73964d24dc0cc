"""What gdb's printers ask, through the runtime, in order to show a tensor's elements."""

from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.memory.tensor import UNBOUND, Tensor
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import local_space


def extent(handle: int, position: int, address: int, program: Program) -> tuple[int, int]:
    """The child's pointer to a whole tensor and its size in bytes, or zeros. The tensor may be uninitialised memory."""
    block = here(False)[0]
    if handle:
        tensor = program.fiber_of(block).objects.get(handle)
        if not isinstance(tensor, Tensor) or tensor.buffer.state == UNBOUND:
            return 0, 0
        space, address, size = tensor.space, tensor.address, tensor.room
    elif position:
        try:
            space = local_space(position)
        except Fault:
            return 0, 0
        size = block.chip.capacity(space) - address
    else:
        offset = program.offset_of(address)
        allocation = None if offset is None else block.machine.gm.find(offset)
        return (address, allocation.end - offset) if allocation and offset else (0, 0)
    memory = block.core.memories.get(space)
    return (program.pointer_to(memory.base + address), size) if memory else (0, 0)
