cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.memory.cells cimport Cell
from ascemu.emulator.state.core cimport Binding
from ascemu.emulator.isa.instruction cimport Instruction

cdef class Origins:
    cdef object _block, _skipper, _marks, _origins

    @cython.locals(instruction=Instruction, cell=Cell, marks=list, dirty=bint)
    cpdef follow(self, Binding binding, site, tensors, arguments, loaded)

cdef _write(Cell cell, lanes)
