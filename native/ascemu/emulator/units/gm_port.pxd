cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.state.gm_log cimport GlobalLog
from ascemu.emulator.memory.cells cimport Binding, Cell
from ascemu.emulator.isa.instruction cimport Instruction, Operand
from ascemu.emulator.memory.tensor cimport Tensor

cdef int FIX, MTE2, MTE3, S

@cython.final
cdef class GlobalPort:
    cdef public dict recent
    cdef dict _garbage
    cdef public bint armed
    cdef public long long progress
    cdef long long _loaded, _told
    cdef public object latest, touched
    cdef bint _values, _checks, _shared
    cdef GlobalLog _log
    cdef object _block, _arena, _map, _copy, _strays, _histories

    @cython.locals(instruction=Instruction, operand=Operand, tensor=Tensor, log=GlobalLog, slot=int, pipe=int, clock=tuple)
    cpdef transfer(self, Binding binding, seq, site, tensors, tuple arguments, atomic, bint clean, previous)

    @cython.locals(instruction=Instruction, operand=Operand, cell=Cell, slot=int, views=list)
    cdef _move(self, Binding binding, address, tuple arguments, inside, atomic)

    cpdef replaced(self, number, Operand operand, address)
