cdef class Registers:
    cdef dict __dict__
    cdef public object mask, mask_site, counter_mode_site, saturation, atomic, vector
    cdef public bint counter_mode
