cmake_minimum_required(VERSION 3.16)
project(Older CXX)
include("$ENV{ASCEND_HOME_PATH}/tikcpp/ascendc_kernel_cmake/ascendc.cmake")

add_definitions(-DNOT_FOR_KERNELS)
ascendc_library(kernels SHARED mix.cpp inc/pair.h)
ascendc_include_directories(kernels PRIVATE inc)
ascendc_compile_definitions(kernels PRIVATE -DONES=1 "TEXT=sizeof \"a, b\"" $<$<BOOL:1>:-DHUNDREDS=100> $<$<BOOL:0>:HUNDREDS=0>)
ascendc_compile_options(kernels PRIVATE "SHELL:-D THOUSANDS=1000" -forward-options-to-host-compiler -DFOR_HOST=3)

add_executable(main main.cpp)
target_include_directories(main PRIVATE inc)
target_link_libraries(main PRIVATE host_intf_pub kernels -Wl,--as-needed)
