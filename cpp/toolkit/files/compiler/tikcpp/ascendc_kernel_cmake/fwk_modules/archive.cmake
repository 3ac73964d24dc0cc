# CPack runs this to make the installer: a script, followed by an archive of what was installed.
set(installer "${CPACK_PACKAGE_DIRECTORY}/${CPACK_PACKAGE_FILE_NAME}")
execute_process(
    COMMAND tar -czf - -C "${CPACK_TEMPORARY_DIRECTORY}" .
    COMMAND cat "${CMAKE_CURRENT_LIST_DIR}/scripts/unpack.sh" -
    OUTPUT_FILE "${installer}" RESULTS_VARIABLE statuses)
execute_process(COMMAND chmod +x "${installer}")
if(NOT statuses STREQUAL "0;0")
    message(FATAL_ERROR " ascemu: cannot write ${installer}")
endif()
message(STATUS "ascemu: made ${installer}")
