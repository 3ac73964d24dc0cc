"""What LocalTensor asks in C++ that Python kernels never need to."""

from ascemu import lang
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.core import NEVER_WRITTEN
from ascemu.lang._call import here


def expose(tensor: lang.LocalTensor) -> tuple[int, int, int, int]:
    """Where a tensor is. Stores through a raw pointer are not seen, so its bytes count as written from here on."""
    require_bound("GetPhyAddr", tensor)
    memory = here()[0].core.memories[tensor.space]
    memory.marked_loosely = True
    marks = memory.marks[tensor.address : tensor.end]
    marks[marks == NEVER_WRITTEN] = 0
    return tensor.address, tensor.space, memory.base, memory.size


def spell(tensor: lang.LocalTensor) -> tuple[int, int, int]:
    """The fields of its TBuffAddr."""
    return tensor.get_length(), tensor.address, tensor.get_position()
