cimport cython

from ascemu.emulator.block cimport Block

@cython.locals(block=Block)
cdef _count(long long operations)
