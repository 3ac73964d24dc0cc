"""What the toolkit's folder holds besides `files/` and the headers. Paths are from `ASCEND_HOME_PATH`."""

import platform
from typing import Final

from ascemu.emulator.hardware.chip import chip_names

RUNTIME: Final = "lib64/libascemu.so"
SERVER: Final = "libexec/serve"
#: Changes when objects must be compiled again. They depend on it.
INTERFACE: Final = "interface"

#: The group of entry points that are the toolkit's commands, each under its path. Higher layers provide some of them.
COMMANDS: Final = "ascemu.toolkit"

#: Libraries whose functions are in the runtime or in the headers, or that only a card or a simulator needs.
LIBRARIES: Final = """
    acl_op_compiler acl_rt alog ascend_dump ascend_hal ascendalog ascendc_acl_stub ascendc_runtime ascendcl c_sec
    cpudebug cpudebug_cceprint cpudebug_npuchk cpudebug_stubreg error_manager exe_graph ge_common_base graph graph_base
    metadef mmpa msprofiler nnopbase npu_drv_camodel opapi opp_registry ops_base pem_davinci platform profapi register
    rt2_registry runtime runtime_camodel tikcpp_debug tikicpulib_cceprint tikicpulib_npuchk tikicpulib_stubreg
    tiling_api unified_dlog
""".split()  # noqa: SIM905

#: Libraries that stop the link, with the reason.
REFUSED_LIBRARIES: Final = {
    name: reason
    for names, reason in {
        "hccl hccl_fwk hcomm shmem": "there is one card",
        "acl_dvpp acl_dvpp_mpi": "images and video are not",
        "acl_mdl ge_compiler ge_executor ge_runner fmk_parser fmk_onnx_parser": "graphs and models are not run",
        "acl_rtc": "kernels are not compiled at run time",
        "aicpu_api": "the AI CPU is not",
        "atb asdops acl_cblas": "the toolkit's built-in operators are not",
    }.items()
    for name in names.split()
}

_SIMULATED = ["dav_2201", *chip_names()]
#: Symbolic links, and where they lead.
LINKS: Final = {
    "bin/ccec": "bin/bisheng",
    "bin/setenv.bash": "set_env.sh",
    "../set_env.sh": "set_env.sh",
    "../cann": ".",
    f"{platform.machine()}-linux": ".",
    "acllib": ".",
    "fwkacllib": ".",
    "runtime": ".",
    "toolkit": ".",
    "devlib": "lib64",
    "ccec_compiler/bin": "bin",
    "compiler/bin": "bin",
    "compiler/ccec_compiler/bin": "bin",
    "compiler/include": "include",
    "compiler/lib64": "lib64",
    "tikcpp": "compiler/tikcpp",
    "tools/tikcpp": "compiler/tikcpp",
    "ascendc_devkit/tikcpp/samples/cmake": "compiler/tikcpp/ascendc_kernel_cmake",
    "tools/cpudebug/lib": "lib64",
    "tools/tikicpulib/lib": "lib64",
    "tools/bisheng_compiler/bin": "bin",
    "tools/ccec_compiler/bin": "bin",
    "tools/profiler/bin": "bin",
    "python/site-packages/torch_npu/include/ascemu": "include/ascemu",
    "python/site-packages/torch_npu/include/third_party/acl/inc": "include",
    **{f"tools/simulator/{chip}/lib": "lib64" for chip in _SIMULATED},
}

#: The variables that name the toolkit, and the folders that go to the front of those that list several.
VARIABLES: Final = {
    "ASCEND_HOME_PATH": ".",
    "ASCEND_HOME_DIR": ".",
    "ASCEND_INSTALL_PATH": ".",
    "ASCEND_TOOLKIT_HOME": ".",
    "ASCEND_CANN_PACKAGE_PATH": ".",
    "ASCEND_AICPU_PATH": ".",
    "ASCEND_OPP_PATH": "opp",
    "TOOLCHAIN_HOME": "toolkit",
}
SEARCHED: Final = {
    "PATH": "bin",
    "LD_LIBRARY_PATH": "lib64",
    "LIBRARY_PATH": "lib64",
    "CMAKE_PREFIX_PATH": "lib64/cmake",
    "PYTHONPATH": "python/site-packages",
}
