cimport cython

from ascemu.emulator.isa.instruction cimport Operand
from ascemu.emulator.memory.tensor cimport MemoryRange

@cython.locals(after=cython.Py_ssize_t)
cdef bint _meets(list edges, start, end) except -1

@cython.locals(first=cython.Py_ssize_t, last=cython.Py_ssize_t, overlaps=bint)
cdef bint _claim(list edges, start, end) except -1

cdef class GlobalLog:
    cdef public bytearray packed
    cdef public dict allocations, changed
    cdef public bint restored
    cdef public object operations
    cdef list _stored
    cdef dict _tilings
    cdef bint _gapless

    @cython.locals(overlaps=bint)
    cpdef bint stored_before(self, MemoryRange allocation, Operand operand, address) except -1
