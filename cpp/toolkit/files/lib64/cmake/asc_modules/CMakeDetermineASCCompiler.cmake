# The ASC compiler is always ascemu's driver, so that a real toolkit on the machine is never used.

set(CMAKE_ASC_COMPILER "${ASCEMU_TOOLKIT}/bin/bisheng" CACHE FILEPATH "The ASC compiler" FORCE)
set(CMAKE_ASC_COMPILER "${ASCEMU_TOOLKIT}/bin/bisheng")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
if(NOT CMAKE_ASC_SOURCE_FILE_EXTENSIONS)
    set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc)
endif()
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in" "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
