# find_package(AICPU). A project that can do without it goes on.

set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
if(${CMAKE_FIND_PACKAGE_NAME}_FIND_REQUIRED)
    include("${CMAKE_CURRENT_LIST_DIR}/ascemu/common.cmake")
    _ascemu_refuse("the AICPU language is not emulated; only kernels for the AI cores are")
endif()
set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "ascemu: the AICPU language is not emulated")
