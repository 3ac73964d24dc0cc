cimport cython

from ascemu.emulator.memory.cells cimport Binding, Cell
from ascemu.emulator.units.gm_port cimport GlobalPort
from ascemu.emulator.isa.instruction cimport Instruction, Operand
from ascemu.emulator.state.ordering cimport Ordering
from ascemu.emulator.state.registers cimport Registers
from ascemu.emulator.scalar.unit cimport ScalarUnit
from ascemu.emulator.memory.tensor cimport Tensor

cdef int S, V, MOVE, RUN

@cython.final
cdef class Block(Ordering):
    cdef dict __dict__
    cdef object __weakref__
    cdef public GlobalPort gm
    cdef public ScalarUnit scalar
    cdef public Registers registers
    cdef public list calls
    cdef public bint auto_sync
    cdef public object site, index, code
    cdef public size_t frame_id
    cdef public long long operations, hidden_operations
    cdef public int raised
    cdef public object tracker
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

    @cython.locals(codes=dict)
    cdef _remember(self, code, seq, site, tensors, tuple arguments)
