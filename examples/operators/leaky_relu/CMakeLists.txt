# Builds LeakyRelu into an operator package; see docs/reference/operator-packages.md.
cmake_minimum_required(VERSION 3.16)
project(leaky_relu CXX)
find_package(ASC REQUIRED)

set(PACKAGE_TYPE RUN CACHE STRING "RUN for an installer, or SHARED or STATIC for a library")
npu_op_package(example TYPE ${PACKAGE_TYPE})

npu_op_code_gen(SRC op_host/leaky_relu.cpp PACKAGE example OUT_DIR ${ASCEND_AUTOGEN_PATH})
file(GLOB calls ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${calls})
npu_op_library(cust_optiling TILING op_host/leaky_relu.cpp)
npu_op_kernel_library(kernels SRC_BASE ${CMAKE_CURRENT_SOURCE_DIR}/op_kernel TILING_LIBRARY cust_optiling)
npu_op_package_add(example LIBRARY cust_opapi cust_optiling kernels)
