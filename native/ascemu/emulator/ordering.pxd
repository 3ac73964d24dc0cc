cimport cython

from ascemu.emulator.timing.pipes cimport Signal

cdef class Ordering:
    cdef public long long seq
    cdef public list clocks, last
    cdef public dict flags, held
    cdef public object backlog, on_wait
    cdef dict _newest
    cdef list _has_event
    cdef tuple _pipes

    @cython.locals(seq=object)
    cpdef emit(self, kind, pipe, code, site, argument)

    @cython.locals(signal=Signal)
    cpdef set_flag(self, int key, site)

    @cython.locals(signal=Signal)
    cpdef wait_flag(self, int key, site)

    cpdef raise_signal(self, Signal signal, int pipe, code, site)
    cpdef await_signal(self, Signal signal, int pipe, code, site)

    @cython.locals(clock=list)
    cpdef tuple vouched(self, int pipe)
