cimport cython

from ascemu.emulator.memory.cells cimport LocalMemory
from ascemu.emulator.state.core cimport Binding
from ascemu.emulator.isa.instruction cimport Instruction
from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.memory.tensor cimport Tensor
cimport ascemu.emulator.isa.banks as banks

cdef int GM, UNBOUND

@cython.locals(
    operand=Operand, tensor=Tensor, memory=LocalMemory, memories=dict, cells=list, addresses=list, index=int,
    is_here=bint,
)
cpdef Binding bind(block, Instruction instruction, site, tensors)

cpdef require_bound(name, Tensor tensor)
