"""What host code asks about the chip."""

import attrs

from ascemu.cpp.family import Family
from ascemu.cpp.program import Program
from ascemu.emulator.chip import Chip, load_chip
from ascemu.emulator.errors import NotEmulated, UsageError
from ascemu.host import settings
from ascemu.host.matmul_tiling.platform import PlatformAscendC
from ascemu.lang.system import SYSTEM_WORKSPACE_BYTES

_GROUP_WORKSPACE_BYTES = 1 << 20
_MEMORIES = {"L0_A": "l0a", "L0_B": "l0b", "L0_C": "l0c", "L1": "l1", "L2": "l2", "UB": "ub", "HBM": "hbm"}
_MEMORIES |= {"FB": "fb", "BT": "bt"}

api = Family("platform_ascendc")
api.header("tiling/platform/platform_ascendc.h", containers=True)


@attrs.frozen
class _Platform(PlatformAscendC):
    chip: Chip


def _instance(name: str | None, program: Program) -> _Platform:
    """The first call decides the chip, as the vendor's manager is a singleton. A run's own choice overrules it."""
    if _Platform not in program.state:
        chip = program.device.chip if name is None or settings.active().chip else load_chip(name)
        program.state[_Platform] = _Platform(**attrs.asdict(PlatformAscendC.of(chip)), chip=chip)
    platform: _Platform = program.state[_Platform]
    return platform


def _size(platform: _Platform, memory: str) -> int:
    return platform.ub_bytes if memory == "UB" else int(getattr(platform.chip, f"{_MEMORIES[memory]}_bytes"))


def _bandwidth(platform: _Platform, memory: str) -> int:
    """Bytes a cycle for each AI Core."""
    if memory == "L2":
        raise NotEmulated("GetCoreMemBw for L2")
    if memory != "HBM":
        raise UsageError(f"GetCoreMemBw takes L2 or HBM, not {memory}")
    return round(platform.chip.hbm_gb_per_s * 1000 / platform.chip.mhz / platform.cube_cores)


def _reserve(platform: _Platform, size: str) -> None:
    kibibytes = int(size.removeprefix("RESERVED_SIZE_").removesuffix("K"))
    object.__setattr__(platform, "ub_bytes", platform.chip.ub_bytes - 1024 * kibibytes)


def _blocks(platform: _Platform, slices: int, cube_cores: int, vector_cores: int) -> int:
    """The block_dim of a mixed kernel whose vector cores take one slice each."""
    if not cube_cores or cube_cores > vector_cores:
        return slices
    return -(-slices // (vector_cores // cube_cores))


api.enum("CoreMemType", ", ".join(_MEMORIES))
api.enum("ReservedSize", "RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K")
api.enum("SocVersion", "ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_93")
api.within("").enum("NpuArch", "DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510")

platform = api.handle("class PlatformAscendC")
platform.method("uint32_t GetCoreNum() const", lambda platform: platform.vector_cores)
platform.method("uint32_t GetCoreNumAiv() const", lambda platform: platform.vector_cores)
platform.method("uint32_t GetCoreNumAic() const", lambda platform: platform.cube_cores)
platform.method("uint32_t GetCoreNumVector() const", lambda _: 0)
platform.method("uint32_t GetVecRegLen() const", lambda _: 0)
platform.method("SocVersion GetSocVersion() const", lambda _: "ASCEND910B")
platform.method("NpuArch GetCurNpuArch() const", lambda _: "DAV_2201")
platform.method("void GetCoreMemSize(CoreMemType memory, OUT uint64_t& size) const", _size)
platform.method("void GetCoreMemBw(CoreMemType memory, OUT uint64_t& bandwidth) const", _bandwidth)
platform.method("void ReserveLocalMemory(ReservedSize size)", _reserve)
platform.method("uint32_t GetLibApiWorkSpaceSize() const", lambda _: SYSTEM_WORKSPACE_BYTES)
platform.method("uint32_t GetResGroupBarrierWorkSpaceSize() const", lambda _: _GROUP_WORKSPACE_BYTES)
for _name in ("CalcTschNumBlocks", "CalcTschBlockDim"):
    platform.method(f"uint32_t {_name}(uint32_t slices, uint32_t aicCores, uint32_t aivCores) const", _blocks)

manager = api.handle("class PlatformAscendCManager")
manager.method("static PlatformAscendC* GetInstance(const char* socVersion = nullptr)", _instance)
api.refuse(
    "TilingContext gert", "operator projects' host code needs the vendor's framework; give the kernel its tiling"
)
