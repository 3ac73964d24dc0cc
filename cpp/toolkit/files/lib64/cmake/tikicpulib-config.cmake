# find_package(tikicpulib), for a project's `cpu` mode. Its kernels are C++ to CMake, so each target that links
# tikicpulib::<soc> gets a define, by which a launcher in front of every compiler knows to call ascemu's driver instead.

cmake_policy(VERSION 3.16)
include("${CMAKE_CURRENT_LIST_DIR}/ascemu/common.cmake")

get_property(_ascemu_launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
if(NOT _ascemu_launcher MATCHES "/route\\.sh")
    set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "sh \"${ASCEMU_TOOLKIT}/lib64/cmake/ascemu/route.sh\" ${_ascemu_launcher}")
endif()

function(_ascemu_add_cpu_library name soc)
    if(NOT TARGET tikicpulib::${name})
        add_library(tikicpulib::${name} INTERFACE IMPORTED GLOBAL)
        set_target_properties(tikicpulib::${name} PROPERTIES
            INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1;$<$<COMPILE_LANGUAGE:CXX>:__ASCEMU_SOC=${soc}>"
            INTERFACE_INCLUDE_DIRECTORIES "${ASCEMU_TOOLKIT}/include"
            INTERFACE_LINK_DIRECTORIES "${ASCEMU_TOOLKIT}/lib64"
            INTERFACE_LINK_LIBRARIES ascendcl)
    endif()
endfunction()

# The driver refuses the other chips by name, and only if a target that uses one is built.
foreach(_ascemu_soc IN LISTS ASCEMU_SOCS ITEMS ascend910 Ascend910A Ascend910B Ascend910ProA Ascend910ProB Ascend910PremiumA
        ascend310p Ascend310P1 Ascend310P3 Ascend310P5 Ascend310P7 ascend310B1 Ascend310B1 Ascend310B2 Ascend310B3 Ascend310B4
        ${SOC_VERSION})
    _ascemu_add_cpu_library(${_ascemu_soc} ${_ascemu_soc})
endforeach()
_ascemu_add_cpu_library(ascend910B1 Ascend910B1)
