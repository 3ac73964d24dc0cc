from ascemu.emulator.memory.tensor cimport Tensor
from ascemu.emulator.scalar.pipe cimport ScalarPipe

cdef class ScalarUnit(ScalarPipe):
    cdef public long long last_store, accesses
    cdef public object cache
    cdef long long _low, _high
    cdef dict _stored_through, _views, _codes, _in_flight, _watches
    cdef object _diary, _ub, _marks, _stores, _seq, _origins, _tracker, _guard, _prober, _skipper

    cdef _access(self, Tensor tensor, index, site, bint writes, cycles)
    cdef _note_store(self, long long start, long long end, Tensor tensor, seq, site)
    cdef _typed(self, dtype, address)
    cpdef read(self, Tensor tensor, index, site, bint overlaps=*)
    cpdef write(self, Tensor tensor, index, value, site)
