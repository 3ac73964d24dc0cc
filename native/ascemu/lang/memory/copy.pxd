cimport cython

from ascemu.emulator.block cimport Block
from ascemu.emulator.memory.tensor cimport Tensor

@cython.locals(size=int)
cdef bint _counted(Block block, site, Tensor dst, Tensor src, count) except -1
