cimport cython

cdef class GlobalLog:
    cdef public bytearray packed
    cdef public dict allocations, changed
    cdef public bint restored
    cdef public object operations
    cdef list _stored

    @cython.locals(edges=list, after=cython.Py_ssize_t, first=cython.Py_ssize_t, last=cython.Py_ssize_t, overlaps=bint)
    cpdef bint stored_before(self, start, end) except -1
