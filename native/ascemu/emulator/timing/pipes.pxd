cimport cython

from ascemu.emulator.timing.memory_system cimport MemorySystem

cdef int S, _RAISE, _AWAIT, _RUN, _MOVE, _DRAIN, _NOTIFY, _RANK_BITS

@cython.final
cdef class Step:
    cdef public int kind, pipe
    cdef public long long seq, code, site, issue, left
    cdef public object argument

@cython.final
cdef class Backlog:
    cdef public list steps
    cdef public Py_ssize_t head, limit

    cpdef bint is_long(self) except -1

    @cython.locals(step=Step)
    cpdef add(self, int kind, int pipe, long long seq, long long code, long long site, argument)

    cpdef clear(self)

@cython.final
cdef class Lane:
    cdef public long long free, done, rank
    cdef public size_t depth, entered, vacated, ended
    cdef public list ring

@cython.final
cdef class Signal:
    cdef public long long arrival, lead, seq
    cdef public Lane waiter
    cdef public Signal later
    cdef public object site, clock

@cython.final
cdef class Arbiter:
    cdef public long long time
    cdef public object env
    cdef public MemorySystem memory
    cdef long long _count, _alarm
    cdef list _requests

    cpdef request(self, long long start, Pipes pipes, Lane lane)

    @cython.locals(pipes=Pipes, lane=Lane, requests=list, scheduled=list, start=cython.longlong)
    cpdef _serve(self, event)

@cython.final
cdef class Pipes:
    cdef public long long time
    cdef public list lanes
    cdef public Backlog backlog
    cdef public object env, caught_up
    cdef long long _issue_cycles, _flag_cycles
    cdef bytearray _rows, _row
    cdef unsigned int[::1] _words
    cdef long long[::1] _times
    cdef Arbiter _arbiter

    @cython.locals(backlog=Backlog)
    cpdef advance(self, list ready)

    @cython.locals(
        step=Step, signal=Signal, kind=int, ring=list, free=cython.longlong, issue=cython.longlong,
        start=cython.longlong, end=cython.longlong, left=cython.longlong, occupancy=cython.longlong,
        latency=cython.longlong,
    )
    cdef _run(self, Lane lane, list ready)

    @cython.locals(
        backlog=Backlog, step=Step, earlier=Step, lane=Lane, steps=list, ring=list, head=cython.Py_ssize_t,
        number=cython.size_t, time=cython.longlong, end=cython.longlong,
    )
    cdef _feed(self, list ready)

    @cython.locals(lane=Lane, signal=Signal, kind=int, end=cython.longlong, extra=cython.longlong)
    cdef long long _scalar(self, Step step, long long start, list ready) except *

    cdef _add_row(
        self, long long seq, long long code, long long site, long long extra, long long issue, long long start,
        long long end,
    )

    @cython.locals(step=Step, start=cython.longlong, end=cython.longlong)
    cpdef transfer(self, Lane lane)
