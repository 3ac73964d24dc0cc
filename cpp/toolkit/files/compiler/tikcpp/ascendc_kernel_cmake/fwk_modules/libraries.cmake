# The parts of a package: generated calls, host libraries and kernels.

function(npu_op_code_gen)
    cmake_parse_arguments(given "" "OUT_DIR;PACKAGE;JOIN_OP_DEF;JOBS;PROJECT_NAME;ACCESS_PREFIX;ENABLE_SOURCE"
        "SRC;COMPILE_OPTIONS;LINK_OPTIONS;OPTIONS" ${ARGN})
    _ascemu_package_require(npu_op_code_gen SRC OUT_DIR PACKAGE)
    _ascemu_package_chips(chips)
    _ascemu_package_absolute(sources ${given_SRC})
    _ascemu_package_absolute(folder "${given_OUT_DIR}")
    set(option_OPS_PROJECT_NAME aclnn)
    set(option_OPS_ACLNN_GEN 1)
    _ascemu_package_pairs(option
        "OPS_PROJECT_NAME;OPS_ACLNN_GEN;OPS_ENABLE_SOURCE_PACKAGE;OPS_VENDOR_NAME;OPS_PROTO_SEPARATE" "${given_OPTIONS}")

    _ascemu_package_fact(host_sources ${given_PACKAGE} "${CMAKE_CURRENT_SOURCE_DIR};${sources}")
    _ascemu_package_fact(host_flags ${given_PACKAGE} "${given_COMPILE_OPTIONS}")
    if(given_JOIN_OP_DEF)
        _ascemu_package_fact(only_configured ${given_PACKAGE} TRUE)
    endif()
    set_property(GLOBAL APPEND PROPERTY _ascemu_package_${given_PACKAGE}_generated "${folder}")
    # Projects list this among the sources of their graph library, which is not built.
    file(MAKE_DIRECTORY "${folder}")
    file(TOUCH "${folder}/op_proto.cc")
    if(NOT option_OPS_ACLNN_GEN)
        return()
    endif()

    execute_process(
        COMMAND "${ASCEMU_TOOLKIT}/bin/ascemu-package" generate ${given_PACKAGE} "${folder}" ${option_OPS_PROJECT_NAME}
            "${CMAKE_SOURCE_DIR}" "${chips}" "${sources}" "${given_COMPILE_OPTIONS}"
        OUTPUT_VARIABLE files_read OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
        _ascemu_refuse("npu_op_code_gen could not run the definitions of ${given_PACKAGE}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files_read})
    file(GLOB generated "${folder}/${option_OPS_PROJECT_NAME}_*.cpp")
    set_property(GLOBAL APPEND PROPERTY _ascemu_generated_sources ${generated})
endfunction()

# Each is a real target, so that the project can go on to set its properties. Only ACLNN's is built.
function(npu_op_library name kind)
    string(TOUPPER "${kind}" kind)
    if(NOT kind MATCHES "^(ACLNN|TILING|GRAPH|TF_PLUGIN|ONNX_PLUGIN)$")
        _ascemu_refuse("npu_op_library makes ACLNN, TILING, GRAPH, TF_PLUGIN or ONNX_PLUGIN, not ${kind}")
    endif()
    cmake_parse_arguments(given "" "" "CONFIG" ${ARGN})
    _ascemu_package_pairs(config "SET_OPAPI_NAME;SET_TILING_NAME;SET_OP_PROTO_NAME" "${given_CONFIG}")
    _ascemu_package_absolute(sources ${given_UNPARSED_ARGUMENTS})
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${name} PRIVATE intf_pub $<TARGET_NAME_IF_EXISTS:cust_intf_pub>)
    set_property(GLOBAL PROPERTY _ascemu_part_${name} ${kind})
    set_property(GLOBAL PROPERTY _ascemu_part_${name}_keeps_name "${config_SET_OPAPI_NAME}")
    if(kind STREQUAL "ACLNN")
        target_link_libraries(${name} PRIVATE nnopbase ascendcl)
        # Generated code has no lines of its own, so a finding names its caller's.
        get_property(generated GLOBAL PROPERTY _ascemu_generated_sources)
        set_property(SOURCE ${generated} APPEND PROPERTY COMPILE_OPTIONS -g0)
    elseif(kind STREQUAL "TILING")
        target_compile_definitions(${name} PRIVATE OP_TILING_LIB)
    else()
        _ascemu_package_leave_out(${name})
    endif()
endfunction()

function(npu_op_device_tiling_library name kind)
    _ascemu_package_leave_out(${name})
endfunction()

function(_ascemu_package_leave_out name)
    set_property(GLOBAL PROPERTY _ascemu_part_${name} LEFT_OUT)
    _ascemu_package_say_once("graph libraries, framework plugins and tiling on the device are left out of the package")
endfunction()

function(npu_op_kernel_library name)
    cmake_parse_arguments(given "" "SRC_BASE;TILING_LIBRARY" "" ${ARGN})
    _ascemu_package_require(npu_op_kernel_library SRC_BASE TILING_LIBRARY)
    _ascemu_package_absolute(base "${given_SRC_BASE}")
    _ascemu_package_fact(kernel_base ${name} "${base}")
    set_property(GLOBAL PROPERTY _ascemu_part_${name} KERNEL)
endfunction()

function(npu_op_kernel_sources name)
    cmake_parse_arguments(given "" "OP_TYPE;KERNEL_DIR;KERNEL_FILE" "COMPUTE_UNIT" ${ARGN})
    if(DEFINED given_OP_TYPE OR DEFINED given_KERNEL_FILE)
        _ascemu_package_require(npu_op_kernel_sources OP_TYPE KERNEL_FILE)
    else()
        set(given_OP_TYPE ALL)
    endif()
    list(JOIN given_COMPUTE_UNIT " " chips)
    _ascemu_package_fact(kernel_source ${name} "${given_OP_TYPE};${chips};./${given_KERNEL_DIR}/${given_KERNEL_FILE}")
endfunction()

# As in the toolkit, options hold for every kernel library of the project, whichever one is named.
function(npu_op_kernel_options name op_type)
    cmake_parse_arguments(given "" "" "COMPUTE_UNIT;OPTIONS" ${ARGN})
    _ascemu_package_require(npu_op_kernel_options OPTIONS)
    list(JOIN given_COMPUTE_UNIT " " chips)
    _ascemu_package_fact(kernel_flags "" "${op_type};${chips};${given_OPTIONS}")
endfunction()
