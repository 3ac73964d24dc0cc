cdef class LineSpread:
    cdef public list pieces
    cdef public long long first, size_bytes, requests, straddles, fragments
