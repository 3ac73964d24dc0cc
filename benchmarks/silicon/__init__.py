"""Kernels that were measured on cards, and what they took there. Times are in microseconds.

`measured.csv` has the long kernels, on an Ascend910B1: the task's time (for `bank` cases, the timed loop's), and each
pipe's as a mean over the cores. They are the figures that the vendor publishes with the examples of asc-devkit, under
`examples/01_simd_cpp_api/05_best_practices`; the last column names the example. A `library` case went through the
vendor's Matmul object, whose loop is inferred.

`ordinary.csv` has figures that many authors have published. Each row names the repository, commit and file of its
kernel, and where the figure stands: in the same repository, unless it names another.

The kernels here are our own. They issue the same instructions as those that were measured.
"""
