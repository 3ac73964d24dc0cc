cimport cython

from ascemu.emulator.tensor cimport Buffer, Tensor

@cython.locals(tensor=Tensor)
cpdef tensor_in(Buffer buffer, dtype, site)
