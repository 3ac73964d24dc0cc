"""The kernels that the timing model is fitted to, and what they took on an Ascend910B1.

`measured.csv` has times in microseconds: the task's (for `bank` cases, the timed loop's), and each pipe's as a mean
over the cores. They are the figures that the vendor publishes with the examples of asc-devkit, under
`examples/01_simd_cpp_api/05_best_practices`; the last column names the example. The kernels here are our own, written
from descriptions of those examples. A `library` case went through the vendor's Matmul object, whose loop is inferred.
"""
