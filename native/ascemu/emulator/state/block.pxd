cimport cython

from ascemu.emulator.state.ordering cimport Ordering
from ascemu.emulator.state.registers cimport Registers

@cython.final
cdef class Traffic:
    cdef public dict recent
    cdef public object latest, touched
    cdef public long long progress
    cdef public bint armed

cdef class BlockState(Ordering):
    cdef dict __dict__
    cdef object __weakref__
    cdef public Registers registers
    cdef public Traffic traffic
    cdef public bint auto_sync, holds_non_finite
    cdef public object site, index
    cdef public long long hidden_operations
    cdef public int raised
