from ascemu.emulator.state.block cimport BlockState

cdef class ScalarPipe:
    cdef BlockState _block
    cdef public set pointer_sites

    cpdef name(self, writes, site)
