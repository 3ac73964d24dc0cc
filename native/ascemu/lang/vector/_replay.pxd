cimport cython

from ascemu.emulator.block cimport Block
cimport ascemu.lang.vector._context as _context

cdef int _REGISTERS

cdef class Action:
    cdef run(self, Block block, site, list values)

cdef class _SetMask(Action):
    cdef object bits
    cdef bint answers

    cdef run(self, Block block, site, list values)

cdef class _SetMode(Action):
    cdef bint counter

    cdef run(self, Block block, site, list values)

cdef class _Convert(Action):
    cdef object name, dtype
    cdef int position
    cdef bint shifts

    cdef run(self, Block block, site, list values)

cdef class _Issue(Action):
    cdef object plan
    cdef list tensors, arguments, harmless

    cdef run(self, Block block, site, list values)

cdef class _Perform(Action):
    cdef object name, conduct, plan, options
    cdef list tensors, arguments

    cdef run(self, Block block, site, list values)

@cython.locals(position=int)
cdef list _picked(Block block, list values, list positions)
