cimport cython

from ascemu.emulator.memory.cells cimport Cell
from ascemu.emulator.state.core cimport Binding
from ascemu.emulator.units.gm_port cimport GlobalPort
from ascemu.emulator.isa.instruction cimport Instruction
from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.state.block cimport BlockState
from ascemu.emulator.scalar.unit cimport ScalarUnit
from ascemu.emulator.memory.tensor cimport Tensor

cdef int S, V, MOVE, RUN

@cython.final
cdef class Block(BlockState):
    cdef public GlobalPort gm
    cdef public ScalarUnit scalar
    cdef public list calls
    cdef public object code, skipper
    cdef public size_t frame_id
    cdef public long long operations
    cdef object _origins, _tracker, _prober
    cdef dict _bindings, _labels
    cdef list _notes
    cdef Py_ssize_t _most_notes
    cdef bint _values, _checks

    @cython.locals(binding=Binding)
    cpdef issue_with(self, Instruction instruction, site, tensors, tuple arguments)

    @cython.locals(tensor=Tensor, operand=Operand, binding=Binding, places=list, suspect=bint, index=int)
    cdef Binding _bind(self, Instruction instruction, site, tensors)

    @cython.locals(tensor=Tensor, operand=Operand, instruction=Instruction, pipe=int, seq=object)
    cdef _enqueue(self, Binding binding, site, tensors, tuple arguments)

    @cython.locals(
        instruction=Instruction, cell=Cell, other=Cell, clock=tuple, pipe=int, exempt=int, racy=bint, clean=bint,
    )
    cpdef _execute(self, Binding binding, seq, site, tensors, tuple arguments, atomic)

    @cython.locals(codes=dict, labels=list, tensor=Tensor)
    cdef _remember(self, code, seq, site, tensors, tuple arguments)
