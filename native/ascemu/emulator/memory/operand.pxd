cimport cython

@cython.final
cdef class Operand:
    cdef dict __dict__
    cdef public bint reads, writes, dense, plain_bytes
    cdef public int space, step
    cdef public object access, dtype, shape, strides, offset, mask, alignment, start, end, size_bytes

    cpdef view(self, memory, address)
