# find_package(ASC): the ASC language, and functions for libraries that are written in it.

cmake_policy(VERSION 3.16)
include("${CMAKE_CURRENT_LIST_DIR}/ascemu/common.cmake")
list(APPEND CMAKE_MODULE_PATH "${ASCEMU_TOOLKIT}/lib64/cmake/asc_modules")
set(ASCEND_CANN_PACKAGE_PATH "${ASCEMU_TOOLKIT}" CACHE PATH "The toolkit's folder")
set(ASCEND_CANN_PACKAGE_LINUX_PATH "${ASCEMU_TOOLKIT}")
foreach(_ascemu_part config func intf)  # The npu_op_* functions.
    include("${ASCEMU_TOOLKIT}/compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/${_ascemu_part}.cmake")
endforeach()

function(ascendc_library target type)
    if(NOT type MATCHES "^(STATIC|SHARED)$")
        message(FATAL_ERROR " ascemu: ascendc_library(${target}) is STATIC or SHARED, not '${type}'")
    endif()
    add_library(${target} ${type} ${ARGN})
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
    _ascemu_publish(${target})
    if(ENABLE_ACLRT_LAUNCH)
        set(headers "${CMAKE_BINARY_DIR}/include/${target}")
        file(MAKE_DIRECTORY "${headers}")
        target_compile_definitions(${target} PRIVATE "GEN_ACLRT=${headers}")
        target_include_directories(${target} INTERFACE "${headers}")
    endif()
endfunction()

function(ascendc_compile_definitions target scope)
    target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()

function(ascendc_include_directories target scope)
    target_include_directories(${target} ${scope} ${ARGN})
endfunction()

# One compilation serves host and device, so it takes the options of both.
function(ascendc_compile_options target scope)
    _ascemu_part_options(for_device for_host ${ARGN})
    target_compile_options(${target} ${scope} ${for_device} ${for_host})
endfunction()
