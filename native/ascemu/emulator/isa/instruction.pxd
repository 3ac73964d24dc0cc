cdef class Instruction:
    cdef dict __dict__
    cdef public int pipe, gm
    cdef public bint leaves_garbage, leaves_filler, excused, ordered, estimated, whole_blocks, verbatim, in_ub
    cdef public tuple operands
    cdef public object name, effect, cost, flow, flops
