cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.memory.operand cimport Operand

cdef class LocalMemory

@cython.final
cdef class Cell:
    cdef public LocalMemory memory
    cdef public Operand operand
    cdef public int pipe
    cdef public long long seq, start, end
    cdef public bint clean, crowded
    cdef public list listed
    cdef public object address, view, site, code, tensor
    cdef object _marks

    cdef lay(self, LocalMemory memory, Operand operand, address, pipe)

    @cython.locals(mine=Operand, theirs=Operand)
    cdef bint conflicts_with(self, Cell other) except -1

    @cython.locals(other=Cell, found=list)
    cpdef list rivals(self, tuple clock, int exempt)

    cpdef bint is_written(self) except -1
    cpdef set_clean(self)

    @cython.locals(other=Cell)
    cpdef soil(self)

@cython.final
cdef class LocalMemory:
    cdef dict __dict__
    cdef public dict cells, pages
    cdef public object crowd, raw_marks, size
    cdef public long long base
    cdef dict _listed, _typed

    @cython.locals(size=cython.longlong, start=cython.longlong)
    cpdef view(self, Operand operand, long long address)

    @cython.locals(cell=Cell)
    cpdef Cell cell(self, Operand operand, address, pipe)

    @cython.locals(other=Cell, near=list, alike=int)
    cdef _enter(self, Cell cell)

    @cython.locals(
        other=Cell, found=list, residents=list, start=cython.longlong, end=cython.longlong, page=cython.longlong,
        shift=int,
    )
    cpdef list listed_near(self, Cell cell)

    @cython.locals(cell=Cell)
    cpdef begin_block(self, bint keeps_cells)

@cython.locals(page=cython.longlong, residents=list)
cdef _enter_pages(dict pages, Cell cell, int shift)
