cimport cython

from ascemu.cpp.bridge.decoding cimport Decoder, called

cdef int END, INT

@cython.final
cdef class Fiber:
    cdef dict __dict__
    cdef public object process, block, objects
    cdef public Decoder decoder
    cdef dict _bound

    cdef _move_to(self, site)

    @cython.locals(decoder=Decoder, cuts=list, arguments=list, word=cython.longlong, tag=int)
    cpdef tuple run(self, batch)
