# What ascemu's CMake packages share. Its variables are cached, because a package may be found inside a function.

get_filename_component(_ascemu_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_ascemu_toolkit "${_ascemu_here}/../../.." ABSOLUTE)
set(ASCEMU_TOOLKIT "${_ascemu_toolkit}" CACHE INTERNAL "")
set(ASCEMU_SOCS
    Ascend910B1 Ascend910B2 Ascend910B2C Ascend910B3 Ascend910B4 Ascend910B4-1
    Ascend910_9362 Ascend910_9372 Ascend910_9381 Ascend910_9382 Ascend910_9391 Ascend910_9392
    CACHE INTERNAL "")

# A finding in host code gets its line from these. ascemu's driver, which compiles everything else, needs no telling.
set(ASCEMU_HOST_OPTIONS "" CACHE INTERNAL "")
foreach(_ascemu_option -g -fno-omit-frame-pointer -fno-optimize-sibling-calls)
    set_property(CACHE ASCEMU_HOST_OPTIONS APPEND PROPERTY VALUE "$<$<COMPILE_LANGUAGE:CXX>:${_ascemu_option}>")
endforeach()
add_compile_options(${ASCEMU_HOST_OPTIONS})

# CMake does not wrap a message that begins with a space.
function(_ascemu_refuse text)
    if(IS_DIRECTORY "$ENV{ASCEMU_GATHERING}")  # So that `ascemu exec` ends with the status of what is not emulated.
        file(TOUCH "$ENV{ASCEMU_GATHERING}/refusal")
    endif()
    message(FATAL_ERROR " ascemu: ${text}")
endfunction()

function(_ascemu_check_mode variable)
    if(NOT "${${variable}}" MATCHES "^(cpu|sim|npu|)$")
        message(FATAL_ERROR " ascemu: ${variable} is cpu, sim or npu, not '${${variable}}'")
    endif()
endfunction()

# Sets `result` to the chip's name as the vendor spells it. Projects write it in either case.
function(_ascemu_soc given result)
    string(TOLOWER "${given}" wanted)
    foreach(soc IN LISTS ASCEMU_SOCS)
        string(TOLOWER "${soc}" known)
        if(known STREQUAL wanted)
            set(${result} "${soc}" PARENT_SCOPE)
            return()
        endif()
    endforeach()
    list(JOIN ASCEMU_SOCS ", " listed)
    _ascemu_refuse("SOC_VERSION '${given}' is not emulated; choose one of ${listed}")
endfunction()

# Parts a list of options at the word that sends the rest to the host's compiler.
function(_ascemu_part_options device host)
    set(side ${device})
    set(${device} "")
    set(${host} "")
    foreach(option IN LISTS ARGN)
        if(option STREQUAL "-forward-options-to-host-compiler")
            set(side ${host})
        else()
            list(APPEND ${side} "${option}")
        endif()
    endforeach()
    set(${device} "${${device}}" PARENT_SCOPE)
    set(${host} "${${host}}" PARENT_SCOPE)
endfunction()

# Gives a library of kernels, and whatever links it, the toolkit's headers and libraries, and installs it.
function(_ascemu_publish target)
    target_include_directories(${target} SYSTEM INTERFACE "${ASCEMU_TOOLKIT}/include")
    target_compile_options(${target} INTERFACE ${ASCEMU_HOST_OPTIONS})
    target_link_directories(${target} PUBLIC "${ASCEMU_TOOLKIT}/lib64")
    # As properties, so that the project is free to use either form of target_link_libraries.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ascendcl)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ascendcl ${CMAKE_DL_LIBS})
    include(GNUInstallDirs)
    install(TARGETS ${target} COMPONENT asc-devkit)
endfunction()

function(ascendc_fatbin_library target)
    _ascemu_refuse("ascendc_fatbin_library(${target}) is not emulated, nor is loading a kernel's binary; use ascendc_library")
endfunction()
