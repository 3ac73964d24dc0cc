cimport cython

from ascemu.emulator.memory.operand cimport Operand
from ascemu.emulator.timing.footprints cimport LineSpread
from ascemu.emulator.timing.l2 cimport L2

cdef long long LINE_BYTES

@cython.final
cdef class MemorySystem:
    cdef public long long hbm_bytes
    cdef double _hbm_cycles_per_byte, _l2_cycles_per_byte, _hbm_free, _l2_free, _miss_cycles, _same_line_cycles
    cdef double _bypass_cycles, _same_line_bypass_cycles, _same_line_free
    cdef long long _bypass_least_bytes, _hbm_latency_cycles, _watch_limit
    cdef dict _in_use, _sharers
    cdef L2 _l2

    @cython.locals(
        shape=LineSpread, l2=L2, writes=bint, free=double, served=double, missing=double, sharers=cython.longlong,
        occupancy=cython.longlong, latency=cython.longlong, absent=cython.longlong, misses=cython.longlong,
        moved=cython.longlong, written_back=cython.longlong, straddles=cython.longlong, hbm_bytes=cython.longlong,
        l2_bytes=cython.longlong, shared_until=cython.longlong, until=cython.longlong,
        penalty=cython.longlong, count=cython.longlong, charged=cython.longlong,
    )
    cpdef tuple transfer(self, long long start, link, Operand operand, address, bint cached)
