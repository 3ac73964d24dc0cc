cimport cython

from ascemu.emulator.memory.tensor cimport Tensor
from ascemu.lang.memory.tensor cimport view_of

cdef int ADDRESS, BOOL, DTYPE, END, ENUM, FUNCTION, GLOBAL, HANDLE, INT, LIST, NONE, PLACED, RECORD, SHAPE, SITE, VIEW

@cython.locals(first=Py_ssize_t, index=Py_ssize_t, named=dict)
cpdef called(target, list arguments, tuple keywords)

@cython.final
cdef class Decoder:
    cdef object _process, _block, _objects, _invoke
    cdef dict _enums, _records, _global_tensors, _placed_tensors
    cdef public object last_global

    @cython.locals(found=list, word=cython.longlong, tag=int)
    cpdef list values(self, words)

    @cython.locals(tag=int, payload=cython.longlong)
    cpdef value(self, long long word, words)

    @cython.locals(offset_bits=cython.longlong, length_bits=cython.longlong, shape=cython.longlong, view=Tensor)
    cdef Tensor _part(self, Tensor whole, dtype, words)

    @cython.locals(whole=Tensor)
    cdef _global(self, code, words)

    @cython.locals(whole=Tensor)
    cdef _placed(self, code, words)

    cdef _member(self, text, number)

    @cython.locals(maker=tuple)
    cdef _record(self, text, words)
