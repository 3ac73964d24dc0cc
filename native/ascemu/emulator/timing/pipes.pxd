cimport cython

cimport ascemu.emulator.primitives as primitives
from ascemu.emulator.timing.memory_system cimport MemorySystem

cdef int S, _RAISE, _AWAIT, _RUN, _MOVE, _DRAIN, _NOTIFY, _RANK_BITS

@cython.final
@cython.freelist(512)
cdef class PipeStep:
    cdef public int kind, pipe
    cdef public long long seq, code, site, issue, left, bookkeeping
    cdef public object argument

@cython.final
cdef class Backlog:
    cdef public list steps
    cdef public Py_ssize_t head, limit
    cdef public long long bookkeeping

    cpdef bint is_long(self) except -1

    @cython.locals(step=PipeStep)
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

cdef class Pipes

@cython.final
cdef class _Request:
    cdef long long turn
    cdef Pipes pipes
    cdef Lane lane

@cython.final
cdef class Arbiter:
    cdef public long long time
    cdef public object env
    cdef public MemorySystem memory
    cdef long long _alarm
    cdef list _requests

    @cython.locals(
        request=_Request, other=_Request, requests=list, turn=cython.longlong, low=cython.Py_ssize_t,
        high=cython.Py_ssize_t, middle=cython.Py_ssize_t,
    )
    cpdef request(self, long long start, Pipes pipes, Lane lane)

    @cython.locals(request=_Request, requests=list, now=cython.longlong, start=cython.longlong)
    cpdef _serve(self, event)

@cython.final
cdef class Pipes:
    cdef public long long time
    cdef public list lanes
    cdef public Backlog backlog
    cdef public object env, caught_up, charges
    cdef long long _issue_cycles, _flag_cycles, _barrier_all_cycles
    cdef bytearray _rows
    cdef Arbiter _arbiter

    @cython.locals(backlog=Backlog)
    cpdef advance(self, list ready)

    @cython.locals(
        step=PipeStep, signal=Signal, kind=int, ring=list, free=cython.longlong, issue=cython.longlong,
        start=cython.longlong, end=cython.longlong, left=cython.longlong, occupancy=cython.longlong,
        latency=cython.longlong, extra=cython.longlong,
    )
    cdef _run(self, Lane lane, list ready)

    @cython.locals(
        backlog=Backlog, step=PipeStep, earlier=PipeStep, lane=Lane, steps=list, ring=list, head=cython.Py_ssize_t,
        number=cython.size_t, time=cython.longlong, end=cython.longlong,
    )
    cdef _feed(self, list ready)

    @cython.locals(lane=Lane, signal=Signal, kind=int, end=cython.longlong, extra=cython.longlong)
    cdef long long _scalar(self, PipeStep step, long long start, list ready) except *

    @cython.locals(step=PipeStep, start=cython.longlong, end=cython.longlong)
    cpdef transfer(self, Lane lane)
