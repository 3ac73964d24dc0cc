from ascemu.emulator.queues cimport Queue

cdef class TQueBind:
    cdef dict __dict__
    cdef public Queue _queue
