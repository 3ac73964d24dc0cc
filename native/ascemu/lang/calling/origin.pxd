cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.block cimport Block

cdef list extensions

@cython.locals(block=Block, offset=int)
cpdef tuple here(bint ends_run=*)

@cython.locals(known=dict, entry=tuple)
cdef _stack(Block block, innermost)
