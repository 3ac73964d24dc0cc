from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE
from cpython.ref cimport Py_DECREF
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

cdef extern from "frameobject.h":
    """
    typedef struct { uint32_t seq, code, site, extra; int64_t issue, start, end; } ascemu_row;
    typedef struct {
        int64_t address;
        uint32_t allocation, code, site, block, since, seq, mte2, mte3, fix;
        uint8_t pipe, kind;
        uint16_t variant;
    } ascemu_entry;

    #if PY_VERSION_HEX < 0x030B0000
    #define PyFrame_GetLasti(frame) (2 * (frame)->f_lasti)
    #endif
    """
    ctypedef struct Row "ascemu_row":
        uint32_t seq, code, site, extra
        int64_t issue, start, end

    ctypedef struct Entry "ascemu_entry":
        int64_t address
        uint32_t allocation, code, site, block, since, seq, mte2, mte3, fix
        uint8_t pipe, kind
        uint16_t variant

    ctypedef struct PyFrameObject

    PyFrameObject *PyEval_GetFrame()
    PyFrameObject *PyFrame_GetBack(PyFrameObject *frame)
    void *PyFrame_GetCode(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)
    Py_buffer *PyMemoryView_GET_BUFFER(object view)
    int PyByteArray_Resize(object array, Py_ssize_t size) except -1

cdef inline int _append(bytearray array, void *data, Py_ssize_t size) except -1:
    cdef Py_ssize_t end = PyByteArray_GET_SIZE(array)
    PyByteArray_Resize(array, end + size)
    memcpy(PyByteArray_AS_STRING(array) + end, data, size)
    return 0

cdef inline int append_row(
    bytearray rows, uint32_t seq, uint32_t code, uint32_t site, uint32_t extra, int64_t issue, int64_t start,
    int64_t end,
) except -1:
    cdef Row row = Row(seq, code, site, extra, issue, start, end)
    return _append(rows, &row, sizeof(row))

cdef inline int append_charge(bytearray charges, uint32_t seq, uint32_t cycles) except -1:
    cdef uint32_t[2] pair = [seq, cycles]
    return _append(charges, pair, sizeof(pair))

cdef inline int append_entry(
    bytearray log, int64_t address, uint32_t allocation, uint32_t code, uint32_t site, uint32_t block, uint32_t seq,
    uint32_t mte2, uint32_t mte3, uint32_t fix, uint8_t pipe, uint8_t kind, uint16_t variant,
) except -1:
    cdef Entry entry = Entry(address, allocation, code, site, block, seq, seq, mte2, mte3, fix, pipe, kind, variant)
    return _append(log, &entry, sizeof(entry))

cdef inline bint all_zero(object memory, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef char *first = <char *>PyMemoryView_GET_BUFFER(memory).buf + start
    return start >= end or (first[0] == 0 and memcmp(first, first + 1, end - start - 1) == 0)

cdef inline void zero(object memory, Py_ssize_t start, Py_ssize_t end) noexcept:
    memset(<char *>PyMemoryView_GET_BUFFER(memory).buf + start, 0, end - start)

cdef inline object _taken(void *reference):
    """The object behind a new reference, or None."""
    if reference == NULL:
        return None
    taken = <object>reference
    Py_DECREF(taken)
    return taken

cdef inline object calling_frame():
    cdef PyFrameObject *frame = PyEval_GetFrame()
    return None if frame == NULL else <object><void *>frame

cdef inline size_t identity(object frame) noexcept:
    return <size_t><void *>frame

cdef inline object code_of(object frame):
    return _taken(PyFrame_GetCode(<PyFrameObject *><void *>frame))

cdef inline int offset_of(object frame) noexcept:
    return PyFrame_GetLasti(<PyFrameObject *><void *>frame)

cdef inline object caller_of(object frame):
    return _taken(PyFrame_GetBack(<PyFrameObject *><void *>frame))
