cimport cython

from ascemu.emulator.block cimport Block
from ascemu.emulator.isa.instruction cimport Instruction
from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.memory.tensor cimport Tensor

cpdef converted(name, dtype, value, bint shifts)
cpdef place(Block block, site, plan, tensors)

@cython.locals(
    found=list, operands=tuple, first=Tensor, tensor=Tensor, dst=Operand, operand=Operand, index=int, is_sole=bint,
    is_clear=bint,
)
cpdef list distances(Instruction plan, tensors)
