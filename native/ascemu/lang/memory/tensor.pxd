cimport cython

from ascemu.emulator.memory.tensor cimport MemoryRange, Tensor

cdef class BaseTensor(Tensor):
    cdef dict __dict__
    cdef object __weakref__

cdef class GlobalTensor(BaseTensor):
    pass

cdef class LocalTensor(BaseTensor):
    pass

cdef _start_of(slice part)

@cython.locals(view=Tensor)
cpdef view_of(Tensor base, offset_bytes, site)

@cython.locals(tensor=Tensor)
cpdef tensor_in(MemoryRange buffer, dtype, site)
