"""Operator packages: what the `npu_op_*` functions of CMake build, and how a built one is called."""
