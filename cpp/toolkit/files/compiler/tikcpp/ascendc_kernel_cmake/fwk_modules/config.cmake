# The variables that an operator project reads, or may set.
if(NOT COMMAND _ascemu_refuse)
    include("${CMAKE_CURRENT_LIST_DIR}/../../../../lib64/cmake/ascemu/common.cmake")
endif()

# A project's presets often name a real toolkit's folder.
set(ASCEND_CANN_PACKAGE_PATH "${ASCEMU_TOOLKIT}")
set(ASCENDC_CMAKE_SCRIPTS_PATH "${CMAKE_CURRENT_LIST_DIR}" CACHE INTERNAL "")
set(ASCEND_AUTOGEN_PATH "${CMAKE_BINARY_DIR}/autogen")
set(ASCEND_AUTOGEN_GROUPPROTO_PATH "${ASCEND_AUTOGEN_PATH}/group_proto")
set(ASCEND_FRAMEWORK_TYPE tensorflow)

foreach(_ascemu_default vendor_name=customize ASCEND_COMPUTE_UNIT=ascend910b ASCEND_PYTHON_EXECUTABLE=python3
        ENABLE_SOURCE_PACKAGE=TRUE ENABLE_BINARY_PACKAGE=TRUE ASCEND_SKIP_FAILED_COMPUTE_UNIT=FALSE
        ENABLE_TEST=FALSE ENABLE_CROSS_COMPILE=FALSE ASCEND_PACK_SHARED_LIBRARY=FALSE)
    string(REGEX MATCH "(.*)=(.*)" _ascemu_default "${_ascemu_default}")
    if(NOT DEFINED ${CMAKE_MATCH_1})
        set(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" CACHE STRING "")
    endif()
endforeach()

# Only the first run can tell a prefix that the user chose from CMake's own.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    set(ASCENDC_INSTALL_PREFIX "${CMAKE_CURRENT_BINARY_DIR}" CACHE PATH "Where an operator package goes")
else()
    set(ASCENDC_INSTALL_PREFIX "${CMAKE_INSTALL_PREFIX}" CACHE PATH "Where an operator package goes")
endif()
