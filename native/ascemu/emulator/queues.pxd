cimport cython

from ascemu.emulator.block cimport Block
from ascemu.emulator.tensor cimport Buffer

cdef class Slot(Buffer):
    cdef public int filled_flag, freed_flag
    cdef public object queue

cdef class Pool:
    cdef dict __dict__

cdef class TPipe(Pool):
    cdef public list taken

    cpdef int take_id(self, Block block, int event) except -1
    cpdef release_id(self, int key)

cdef class Queue:
    cdef public int space, filled, freed, depth
    cdef public list slots
    cdef public object position, queued
    cdef int _cursor
    cdef TPipe _pipe

    @cython.locals(slot=Slot, key=int)
    cpdef Slot alloc(self, Block block, site)

    @cython.locals(slot=Slot)
    cpdef enque(self, Block block, Buffer buffer, site, int event=*)

    @cython.locals(slot=Slot, key=int)
    cpdef Slot deque(self, Block block, site, int event=*)

    @cython.locals(slot=Slot)
    cpdef free(self, Block block, Buffer buffer, site)

    cdef Slot _own(self, call, Buffer buffer, int state)
