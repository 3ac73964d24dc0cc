# A project in the older style: its kernel is a library, which is built by other rules in `cpu` mode.
cmake_minimum_required(VERSION 3.16)
project(Ramp CXX)

set(RUN_MODE npu CACHE STRING "cpu, sim or npu")
set(SOC_VERSION Ascend910B1 CACHE STRING "The chip")
set(ASCEND_CANN_PACKAGE_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "The toolkit's folder")

if(RUN_MODE STREQUAL "cpu")
    find_package(tikicpulib REQUIRED PATHS "${ASCEND_CANN_PACKAGE_PATH}/tools/tikicpulib/lib/cmake")
    add_library(kernels SHARED ramp.cpp)
    target_compile_definitions(kernels PRIVATE TILE=256)
    target_link_libraries(kernels PUBLIC tikicpulib::${SOC_VERSION})
else()
    include("${ASCEND_CANN_PACKAGE_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
    ascendc_library(kernels STATIC ramp.cpp)
    ascendc_compile_definitions(kernels PRIVATE TILE=256)
endif()

add_executable(ramp main.cpp)
target_compile_options(ramp PRIVATE -std=c++17 -O2 -Wall -Werror)
target_link_libraries(ramp PRIVATE kernels)
