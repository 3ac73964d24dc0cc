cpdef tuple join(tuple a, tuple b)
cpdef tuple replaced(tuple clock, int pipe, seq)
