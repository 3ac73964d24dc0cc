from ascemu.emulator.instruction cimport Instruction, Operand

cdef class Cell:
    cdef public Operand operand
    cdef public int pipe
    cdef public long long seq
    cdef public bint clean
    cdef public list overlaps, conflicts
    cdef public object address, view, marks, site, code, tensor

cdef class Binding:
    cdef public Instruction instruction
    cdef public list cells, local, views
    cdef public bint misaligned
    cdef public object code, timing
