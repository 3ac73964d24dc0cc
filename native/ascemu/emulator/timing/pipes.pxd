cimport cython

cdef class Lane:
    cdef public long long free, done, rank
    cdef public object queue, slots, leave, vacate

cdef class Signal:
    cdef public long long arrival, lead
    cdef public Lane waiter
    cdef public Signal later
    cdef public object seq, site, clock

cdef class Arbiter:
    cdef public long long time
    cdef public object env, memory
    cdef long long _count, _alarm
    cdef list _requests

    cpdef request(self, long long start, Pipes pipes, Lane lane)

    @cython.locals(pipes=Pipes, lane=Lane, requests=list, scheduled=list)
    cpdef _serve(self, event)

cdef class Pipes:
    cdef public long long time
    cdef public list lanes
    cdef public object env, backlog, caught_up
    cdef long long _issue_cycles, _flag_cycles
    cdef bytearray _rows
    cdef Arbiter _arbiter

    @cython.locals(
        lane=Lane, signal=Signal, kind=int, pipe=int, step=tuple, lanes=list, rows=bytearray, issue_cycles=cython.longlong,
        time=cython.longlong, free=cython.longlong, issue=cython.longlong, start=cython.longlong, end=cython.longlong,
        left=cython.longlong,
    )
    cpdef advance(self, list ready)

    @cython.locals(lane=Lane, kind=int, end=cython.longlong)
    cdef long long _scalar(self, tuple step, long long start, list ready) except -2

    @cython.locals(issue=cython.longlong, start=cython.longlong, end=cython.longlong)
    cpdef transfer(self, Lane lane)
