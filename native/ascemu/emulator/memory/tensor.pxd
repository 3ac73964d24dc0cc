cimport cython

cdef class Buffer:
    cdef public int space, state
    cdef public object start, end, site, changed_at, position, user_tag

cdef class Tensor:
    cdef public Buffer buffer
    cdef public object address, dtype, place, room, root, site, shape_info, size_bytes
    cdef public bint l2_reads, l2_writes

    cpdef bind(self, Buffer buffer, dtype, address, end, site, root)

    cpdef point(self, Buffer buffer, dtype, address, end, site, root)

    @cython.locals(start=cython.longlong, end=cython.longlong)
    cpdef cover(self, Buffer buffer, dtype, site)

    cpdef follow(self, Tensor base, offset_bytes)
