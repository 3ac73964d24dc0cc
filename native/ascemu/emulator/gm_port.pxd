cimport cython

from ascemu.emulator.core cimport Binding
from ascemu.emulator.instruction cimport Instruction, Operand
from ascemu.emulator.tensor cimport Tensor

cdef class GlobalPort:
    cdef public dict recent
    cdef public bint reloaded
    cdef public object latest, touched
    cdef bint _values, _checks
    cdef object _block, _log, _arena, _strays

    @cython.locals(instruction=Instruction, operand=Operand, tensor=Tensor, slot=int, views=list)
    cpdef transfer(self, Binding binding, seq, site, tensors, tuple arguments, atomic, bint clean)
