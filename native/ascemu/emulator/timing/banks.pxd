cimport cython

cdef long long BLOCK_BYTES, _BANK_SPAN, _REPEAT_BLOCKS

@cython.locals(found=list, blocks=list, index=int, first=cython.longlong, within=cython.longlong)
cpdef tuple pattern(tuple addresses, tuple strides, repeats)
