cimport cython

from ascemu.emulator.block cimport Block
from ascemu.emulator.memory.tensor cimport MemoryRange

cdef int EVENT_IDS, FREED, QUEUED, USABLE, _NO_FLAG
cdef bytes _LOWEST_FREE

@cython.final
cdef class Slot(MemoryRange):
    cdef public int filled_flag, freed_flag
    cdef public object queue

cdef class Pool:
    cdef dict __dict__

@cython.final
cdef class RootPool(Pool):
    cdef public bytearray taken

    @cython.locals(taken=int, event_id=int)
    cpdef int take_id(self, Block block, int event) except -1

    @cython.locals(taken=int)
    cpdef release_id(self, int key)

@cython.final
cdef class Queue:
    cdef public int space, filled, freed, depth
    cdef public list slots, queued
    cdef public object position
    cdef int _cursor
    cdef long long _call_cycles
    cdef RootPool _pipe

    @cython.locals(slot=Slot, key=int)
    cpdef Slot alloc(self, Block block, site)

    @cython.locals(slot=Slot)
    cpdef enque(self, Block block, MemoryRange buffer, site, int event=*)

    @cython.locals(slot=Slot, key=int)
    cpdef Slot deque(self, Block block, site, int event=*)

    @cython.locals(slot=Slot)
    cpdef free(self, Block block, MemoryRange buffer, site)

    @cython.locals(slot=Slot)
    cpdef free_all_events(self, Block block, site)

    @cython.locals(slot=Slot)
    cpdef close(self, Block block)

    @cython.locals(slot=Slot)
    cdef Slot _own(self, call, MemoryRange buffer, int state)
