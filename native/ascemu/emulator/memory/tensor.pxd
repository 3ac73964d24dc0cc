cimport cython

cdef class MemoryRange:
    cdef public int space, state
    cdef public object start, end, site, changed_at, position, user_tag

cdef class Tensor:
    cdef public MemoryRange buffer
    cdef public object address, dtype, place, room, root, site, shape_info, size_bytes
    cdef public bint l2_reads, l2_writes

    cpdef bind(self, MemoryRange buffer, dtype, address, end, site, root)

    cpdef point(self, MemoryRange buffer, dtype, address, end, site, root)

    @cython.locals(start=cython.longlong, end=cython.longlong)
    cpdef cover(self, MemoryRange buffer, dtype, site)

    cpdef follow(self, Tensor base, offset_bytes)
