cimport cython

from ascemu.emulator.block cimport Block

@cython.locals(block=Block)
cpdef tuple here()

cdef _stack(Block block, innermost)
