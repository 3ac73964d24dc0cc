# The npu_op_* functions, which build operators into a package.
#
# CMake compiles only the aclnn calls. What the project says of its tiling and kernels is written down as facts, in any
# order, and `ascemu-package` (cpp/toolkit/package/) builds those when the package is made.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.25)

include("${CMAKE_CURRENT_LIST_DIR}/facts.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/libraries.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/packages.cmake")

cmake_policy(POP)
