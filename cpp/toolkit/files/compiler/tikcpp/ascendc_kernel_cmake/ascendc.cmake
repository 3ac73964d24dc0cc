# The older way to build kernels: ascendc_library and its kin, for the chip SOC_VERSION.
#
# As in the vendor's build, a kernel's source is compiled apart from the project, with only the definitions, options and
# folders that these functions give it. So it is a custom command, and needs no language to be enabled.

cmake_policy(VERSION 3.16)
if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()
get_filename_component(_ascemu_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)  # Links lead here from several places.
include("${_ascemu_here}/../../../lib64/cmake/ascemu/common.cmake")

if(NOT SOC_VERSION)
    message(FATAL_ERROR " ascemu: SOC_VERSION is not set; give it as in -DSOC_VERSION=Ascend910B1")
endif()
_ascemu_soc("${SOC_VERSION}" _ascemu_chip)
_ascemu_check_mode(RUN_MODE)
if(NOT RUN_MODE)
    set(RUN_MODE npu)
endif()
set(ASCENDC_KERNEL_CMAKE_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(ASCEND_PYTHON_EXECUTABLE python3 CACHE STRING "The Python that the project's own steps use")

if(NOT TARGET host_intf_pub)
    add_library(host_intf_pub INTERFACE)
    target_compile_definitions(host_intf_pub INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
    target_compile_options(host_intf_pub INTERFACE -fPIC $<$<COMPILE_LANGUAGE:CXX>:-std=c++17> ${ASCEMU_HOST_OPTIONS})
    target_include_directories(host_intf_pub SYSTEM INTERFACE "${ASCEMU_TOOLKIT}/include")
    target_link_directories(host_intf_pub INTERFACE "${ASCEMU_TOOLKIT}/lib64")
endif()

# Appends to `list` expressions for a property's values as they are in the end, with `flag` before those that lack it.
function(_ascemu_append_flags list flag target property)
    set(values "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${property}>>")
    set(bare "$<FILTER:${values},EXCLUDE,^(${flag}|$)>")
    set(flagged "$<$<NOT:$<STREQUAL:${bare},>>:${flag}$<JOIN:${bare},$<SEMICOLON>${flag}>>")
    set(${list} ${${list}} "${flagged}" "$<FILTER:${values},INCLUDE,^${flag}.>" PARENT_SCOPE)
endfunction()

function(ascendc_library target type)
    string(TOUPPER "${type}" type)
    if(type STREQUAL "OBJECT")
        _ascemu_refuse("ascendc_library(${target} OBJECT) is not emulated, as it makes a device's binary; use STATIC or SHARED")
    elseif(NOT type MATCHES "^(STATIC|SHARED)$" OR NOT ARGN)
        message(FATAL_ERROR " ascemu: ascendc_library(${target}) takes STATIC or SHARED, then one or more sources")
    endif()
    _ascemu_soc("${SOC_VERSION}" soc)
    set(headers "${CMAKE_BINARY_DIR}/include/${target}")
    set(objects "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.kernels")
    file(MAKE_DIRECTORY "${headers}" "${objects}")
    add_library(${target} ${type})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")

    set(flags --npu-soc=${soc} --cce-auto-sync "-DGEN_ACLRT=${headers}" "$<IF:$<CONFIG:Debug>,-g,-O3>"
        "$<$<CONFIG:Release>:-DNDEBUG>")
    _ascemu_append_flags(flags -D ${target} ASCEMU_DEFINITIONS)
    _ascemu_append_flags(flags -I ${target} ASCEMU_INCLUDES)
    list(APPEND flags "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},ASCEMU_OPTIONS>>")
    if(RUN_MODE STREQUAL "cpu")  # Here the vendor compiles kernels as the target's own sources.
        include("${ASCEMU_TOOLKIT}/lib64/cmake/tikicpulib-config.cmake")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES tikicpulib::${soc})
        list(APPEND flags -DASCENDC_CPU_DEBUG=1 -D__CCE_KT_TEST__=1)
        _ascemu_append_flags(flags -D ${target} COMPILE_DEFINITIONS)
        _ascemu_append_flags(flags -I ${target} INCLUDE_DIRECTORIES)
    endif()

    list(FILTER ARGN EXCLUDE REGEX "\\.(h|hh|hpp)$")
    foreach(source IN LISTS ARGN)
        get_filename_component(source "${source}" ABSOLUTE)
        get_filename_component(name "${source}" NAME)
        string(MD5 digest "${source}")  # Sources in different folders may have one name.
        string(SUBSTRING ${digest} 0 8 digest)
        set(object "${objects}/${name}.${digest}.o")
        set(tracking IMPLICIT_DEPENDS CXX "${source}")
        if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
            set(tracking DEPFILE "${object}.d")
        endif()
        add_custom_command(OUTPUT "${object}" DEPENDS "${source}" ${tracking}
            COMMAND "${ASCEMU_TOOLKIT}/bin/bisheng" ${flags} -MD -MF "${object}.d" -o "${object}" -c -x asc "${source}"
            COMMENT "Building the kernels of ${name}" COMMAND_EXPAND_LISTS VERBATIM)
        target_sources(${target} PRIVATE "${object}")
    endforeach()

    _ascemu_publish(${target})
    target_include_directories(${target} INTERFACE "${headers}")
    install(DIRECTORY "${headers}" DESTINATION include COMPONENT asc-devkit)
endfunction()

function(ascendc_compile_definitions target scope)
    if(RUN_MODE STREQUAL "cpu")
        target_compile_definitions(${target} ${scope} ${ARGN})
    else()
        set_property(TARGET ${target} APPEND PROPERTY ASCEMU_DEFINITIONS ${ARGN})
    endif()
endfunction()

function(ascendc_include_directories target scope)
    foreach(folder IN LISTS ARGN)
        get_filename_component(folder "${folder}" ABSOLUTE)
        set_property(TARGET ${target} APPEND PROPERTY ASCEMU_INCLUDES "${folder}")
    endforeach()
endfunction()

function(ascendc_compile_options target scope)
    _ascemu_part_options(for_device for_host ${ARGN})
    foreach(option IN LISTS for_device)
        if(option MATCHES "^SHELL:(.*)")
            separate_arguments(option UNIX_COMMAND "${CMAKE_MATCH_1}")
        endif()
        set_property(TARGET ${target} APPEND PROPERTY ASCEMU_OPTIONS ${option})
    endforeach()
    target_compile_options(host_intf_pub INTERFACE ${for_host})
endfunction()
