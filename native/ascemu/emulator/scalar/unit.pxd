from ascemu.emulator.memory.tensor cimport Tensor

cdef class ScalarUnit:
    cdef public long long last_store, accesses
    cdef public bint watched
    cdef public object cache, runs, skipper
    cdef public set pointer_sites
    cdef long long _low, _high
    cdef dict _stored_through, _views, _codes, _in_flight
    cdef object _block, _diary, _ub, _marks, _stores, _seq

    cdef _access(self, Tensor tensor, index, site, bint writes, cycles)
    cdef _note_store(self, long long start, long long end, Tensor tensor, seq, site)
    cdef _typed(self, dtype, address)
    cpdef read(self, Tensor tensor, index, site, bint overlaps=*)
    cpdef write(self, Tensor tensor, index, value, site)
