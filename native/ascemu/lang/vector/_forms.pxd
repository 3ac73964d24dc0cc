cimport cython

from ascemu.emulator.block cimport Block
from ascemu.emulator.memory.tensor cimport Tensor
from ascemu.lang.vector._replay cimport Action

cdef object _BY_MASK

@cython.final
cdef class ChosenForm:
    cdef object name, form, scalar
    cdef list keywords, conversions, narrowings, tensors, plain, lists
    cdef bint is_kept
    cdef dict replays

    @cython.locals(action=Action, key=tuple)
    cdef run(self, Block block, site, list values)

    @cython.locals(key=list, tensor=Tensor, position=cython.Py_ssize_t, numbers=tuple)
    cdef tuple _key(self, Block block, list values)

@cython.final
cdef class Forms:
    cdef public object python_name, name
    cdef object _forms
    cdef dict _chosen

    @cython.locals(choice=ChosenForm, kinds=list, values=list)
    cpdef run(self, Block block, site, tuple args, dict kwargs)
