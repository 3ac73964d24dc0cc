from ascemu.emulator.library.queues cimport Queue
from ascemu.emulator.memory.tensor cimport Tensor

cdef class TQueBind:
    cdef dict __dict__
    cdef public Queue _queue
