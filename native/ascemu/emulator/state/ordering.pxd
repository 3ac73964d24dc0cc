cimport cython

cimport ascemu.emulator.clocks as clocks
from ascemu.emulator.timing.pipes cimport Backlog, Signal

cdef int ALL, S, AWAIT, DRAIN, RAISE, BARRIER_CODES, SET_CODES, WAIT_CODES

cdef class Ordering:
    cdef public long long seq
    cdef public list clocks, last
    cdef public dict held
    cdef public Backlog backlog
    cdef public object on_wait, scalar_run
    cdef dict _newest
    cdef list _flags, _has_event
    cdef tuple _pipes

    @cython.locals(signal=Signal, key=int)
    cpdef list left_set(self)

    @cython.locals(seq=cython.longlong)
    cpdef long long emit(self, int kind, int pipe, long long code, site, argument) except -1

    @cython.locals(signal=Signal)
    cpdef set_flag(self, int key, site)

    @cython.locals(signal=Signal)
    cpdef wait_flag(self, int key, site)

    cpdef raise_signal(self, Signal signal, int pipe, long long code, site)
    cpdef await_signal(self, Signal signal, int pipe, long long code, site)
    cpdef barrier(self, int pipe, site)
    cpdef tuple vouched(self, int pipe)
