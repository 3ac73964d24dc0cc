cimport cython

cdef long long BLOCK_BYTES, _BANK_SPAN, _REPEAT_BLOCKS

@cython.locals(
    found=list, walk=tuple, index=int, other=int, address=cython.longlong, first=cython.longlong, within=cython.longlong,
    last=cython.longlong, step=cython.longlong, block_stride=cython.longlong, alike=cython.longlong,
)
cpdef tuple pattern(tuple addresses, tuple strides, long long repeats)
