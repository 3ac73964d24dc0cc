cimport cython

from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.memory.tensor cimport MemoryRange

cdef bint _claim(stored, start, end) except -1

cdef class GlobalLog:
    cdef public bytearray packed
    cdef public dict allocations, changed
    cdef public bint restored
    cdef public object operations
    cdef object _stored
    cdef dict _tilings
    cdef bint _gapless

    @cython.locals(overlaps=bint)
    cpdef bint stored_before(self, MemoryRange allocation, Operand operand, address) except -1
