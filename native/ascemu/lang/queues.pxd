from ascemu.emulator.queues cimport Queue
from ascemu.emulator.tensor cimport Tensor

cdef class TQueBind:
    cdef dict __dict__
    cdef public Queue _queue
