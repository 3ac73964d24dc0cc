cimport cython

cdef class Page:
    cdef public object present, dirty

cdef class L2:
    cdef public long long used, owed
    cdef long long _capacity, _dirty_age, _filled
    cdef dict _pages
    cdef object _fills, _stores

    @cython.locals(absent=cython.longlong, share=cython.longlong)
    cpdef long long touch(self, first, lines, long long count, bint writes) except -1

    @cython.locals(page=Page, count_held=cython.longlong)
    cdef long long _touch_page(self, number, lines, long long count, bint writes) except -1

    cdef _clean(self, Page page, lines)
