# There is nothing to try out: the driver says for itself when the machine has no C++ compiler.
set(CMAKE_ASC_COMPILER_WORKS TRUE CACHE INTERNAL "")
