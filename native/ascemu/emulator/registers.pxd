cdef class Registers:
    cdef dict __dict__
    cdef public object mask, saturation, atomic
    cdef public bint counter_mode
