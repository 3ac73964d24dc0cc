"""pyasc's `asc.lib.runtime`, on the current device."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from ascemu import host
from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.emulator.hardware.chip import DEFAULT_CHIP
from ascemu.host import Stream, settings
from ascemu.lang.compat.platforms import Platform
from ascemu.lang.pyasc.refusal import refuse

__all__ = [
    "CoreType", "DeviceInfoType", "DeviceModuleType", "Stream", "check_device_handle", "create_stream",
    "current_device", "current_platform", "current_stream", "current_tick", "default_device", "destroy_stream",
    "device_count", "device_info", "get_soc_version", "is_available", "is_initialized", "is_model", "reset_device",
    "set_device", "set_soc_version", "synchronize", "synchronize_device", "use_model", "use_npu",
]  # fmt: skip

# Raw memory, binaries and the profiler: what pyasc's own launcher is made of.
_NOT_EMULATED = """
    Function Kernel Memory MemorySizes MsprofTaskType ProfilingCommandHandle acl_finalize acl_init c2c_ctrl_addr
    call_print_interface copy_data_from_device copy_data_to_device free free_mem launch_kernel magic_elf_value malloc
    memcpy msprof_task_type npu_utils register_device_binary_kernel register_function set_pro_switch
    unregister_device_binary_kernel
"""


class CoreType(enum.Enum):
    AiCore = "AiCore"
    VectorCore = "VectorCore"
    CubeCore = "CubeCore"
    AiCpu = "AiCpu"


class DeviceModuleType(enum.Enum):
    RT_MODULE_TYPE_SYSTEM = 0
    RT_MODULE_TYPE_AICPU = 1
    RT_MODULE_TYPE_CCPU = 2
    RT_MODULE_TYPE_DCPU = 3
    RT_MODULE_TYPE_AICORE = 4
    RT_MODULE_TYPE_TSCPU = 5
    RT_MODULE_TYPE_PCIE = 6
    RT_MODULE_TYPE_VECTOR_CORE = 7
    RT_MODULE_TYPE_HOST_AICPU = 8


class DeviceInfoType(enum.Enum):
    INFO_TYPE_ENV = 0
    INFO_TYPE_VERSION = 1
    INFO_TYPE_MASTERID = 2
    INFO_TYPE_CORE_NUM = 3
    INFO_TYPE_OS_SCHED = 4
    INFO_TYPE_IN_USED = 5
    INFO_TYPE_ERROR_MAP = 6
    INFO_TYPE_OCCUPY = 7
    INFO_TYPE_ID = 8
    INFO_TYPE_IP = 9
    INFO_TYPE_ENDIAN = 10
    INFO_TYPE_CUBE_NUM = 2002410074


_model = True


def _use(model: bool, custom_lib_prefix: str | None) -> None:
    global _model
    if custom_lib_prefix is not None:
        raise NotEmulated("custom_lib_prefix", "no runtime library is loaded")
    _model = model


def use_model(custom_lib_prefix: str | None = None) -> None:
    _use(True, custom_lib_prefix)


def use_npu(custom_lib_prefix: str | None = None) -> None:
    _use(False, custom_lib_prefix)


def is_model() -> bool:
    """Which backend was asked for."""
    return _model


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    """Whether there is a device yet."""
    return bool(settings.active().entered or settings.active().default_device)


def set_soc_version(soc_verison: Platform | str) -> None:
    """Give the default device this chip, unless the run was given one. The parameter is spelt as in pyasc."""
    name, active = getattr(soc_verison, "value", soc_verison), settings.active()
    if name not in [platform.value for platform in Platform]:
        raise UsageError(f"the platforms are {', '.join(platform.value for platform in Platform)}, not {name!r}")
    if is_initialized() and (active.chip or current_platform() == name):
        return
    if active.entered:
        raise UsageError(f"the device in use is an {current_platform()}, and cannot become an {name}")
    reset_device()
    active.default_device = host.Device(name)


def get_soc_version() -> Platform:
    """The device's platform. A chip from the user's own file counts as the default one."""
    return {platform.value: platform for platform in Platform}.get(current_platform(), Platform(DEFAULT_CHIP))


def current_platform() -> str:
    return host.current_device().chip.name


def device_count() -> int:
    return 1


def default_device() -> int:
    return 0


def current_device() -> int:
    return default_device()


def check_device_handle(device_id: int) -> None:
    if not isinstance(device_id, int) or device_id < 0:
        raise UsageError(f"a device id is a whole number from 0, not {device_id!r}")


def _device(device_id: int | None) -> host.Device:
    if device_id is not None:
        check_device_handle(device_id)
        if device_id != default_device():
            raise NotEmulated(f"device {device_id}", "there is one device, number 0")
    return host.current_device()


def set_device(device_id: int) -> None:
    _device(device_id)


def reset_device(device_id: int | None = None) -> None:
    """Finish the device's work. A default device is then let go, and the next use makes a new one."""
    if is_initialized():
        _device(device_id).synchronize()
        if not settings.active().entered:
            settings.active().default_device = None


def device_info(module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None) -> int:
    """The numbers of cores."""
    chip = _device(device_id).chip
    counts = {
        (DeviceModuleType.RT_MODULE_TYPE_AICORE, DeviceInfoType.INFO_TYPE_CORE_NUM): chip.cube_cores,
        (DeviceModuleType.RT_MODULE_TYPE_AICORE, DeviceInfoType.INFO_TYPE_CUBE_NUM): chip.cube_cores,
        (DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE, DeviceInfoType.INFO_TYPE_CORE_NUM): chip.vector_cores,
    }
    if (module_type, info_type) not in counts:
        raise NotEmulated(f"device_info({module_type}, {info_type})")
    return counts[module_type, info_type]


def current_stream(device_id: int | None = None) -> Stream:
    return _device(device_id).default_stream


def create_stream(priority: int = 0) -> Stream:
    if priority:
        raise NotEmulated("a stream's priority")
    return host.current_device().create_stream()


def destroy_stream(stream_handle: Stream | None) -> None:
    if stream_handle is not None:
        stream_handle.destroy()


def synchronize(stream_handle: Stream | None = None, timeout: int = 0) -> None:
    """Wait for a stream, for at most `timeout` simulated milliseconds if that is positive."""
    (stream_handle or current_stream()).synchronize(timeout if timeout > 0 else None)


def synchronize_device() -> None:
    host.current_device().synchronize()


def current_tick() -> int | None:
    """The simulated cycle. As in pyasc, only the Model backend has one."""
    return host.current_device().now if is_model() else None


if not TYPE_CHECKING:

    def __getattr__(name):
        refuse("asc.lib.runtime", name, _NOT_EMULATED.split())
