cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.state.block cimport BlockState, Traffic
from ascemu.emulator.state.gm_log cimport GlobalLog
from ascemu.emulator.memory.cells cimport Cell
from ascemu.emulator.state.core cimport Binding
from ascemu.emulator.isa.instruction cimport Instruction
from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.memory.tensor cimport Tensor

cdef int FIX, MTE2, MTE3, S

@cython.final
cdef class GlobalPort:
    cdef dict _garbage
    cdef long long _loaded, _told
    cdef BlockState _block
    cdef Traffic _traffic
    cdef bint _values, _checks, _shared
    cdef GlobalLog _log
    cdef object _arena, _map, _copy, _histories, _origins, _prober, _guard, _skipper

    @cython.locals(
        block=BlockState, traffic=Traffic, instruction=Instruction, operand=Operand, tensor=Tensor, log=GlobalLog,
        slot=int, pipe=int, clock=tuple,
    )
    cpdef transfer(self, Binding binding, seq, site, tensors, tuple arguments, atomic, bint clean, previous)

    @cython.locals(instruction=Instruction, operand=Operand, cell=Cell, slot=int, views=list)
    cdef _move(self, Binding binding, address, tuple arguments, inside, atomic)

    cpdef replaced(self, number, Operand operand, address)
