cimport cython

from ascemu.emulator.isa.instruction cimport Instruction
from ascemu.emulator.memory.cells cimport Cell

@cython.final
cdef class Binding:
    cdef public Instruction instruction
    cdef public list cells, local, views
    cdef public bint misaligned
    cdef public object code, timing

    cdef _add(self, Cell cell, index)
