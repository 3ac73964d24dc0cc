cimport cython

from ascemu.emulator.checks.gm_log cimport GlobalLog
from ascemu.emulator.core cimport Binding
from ascemu.emulator.instruction cimport Instruction, Operand
from ascemu.emulator.tensor cimport Tensor

cdef class GlobalPort:
    cdef public dict recent
    cdef public bint reloaded
    cdef public object latest, touched
    cdef bint _values, _checks
    cdef GlobalLog _log
    cdef object _block, _arena, _strays

    @cython.locals(instruction=Instruction, operand=Operand, tensor=Tensor, log=GlobalLog, slot=int, views=list, clock=tuple)
    cpdef transfer(self, Binding binding, seq, site, tensors, tuple arguments, atomic, bint clean)
