"""Debugging C++ kernels with gdb."""
