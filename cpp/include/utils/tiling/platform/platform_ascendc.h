// What host code asks about the chip.
// paths: {tiling/,}platform/platform_ascendc.h
#pragma once
#include <ascemu/call.h>
#include <ascemu/standard.h>

#include <cstdint>

#include "../../../platform/platform_infos_def.h"
#include "../../../platform/soc_spec.h"

namespace platform_ascendc {
__ASCEMU_NAMED_ENUM(CoreMemType, int, L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED);
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND910_95 = ASCEND950, AS31XM1,
    ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS,
    HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platformInfo) : infos_(platformInfo) {}

    uint32_t GetCoreNum() const { return infos().GetCoreNum(); }
    uint32_t GetCoreNumAic() const { return cores("cube_core_cnt"); }
    uint32_t GetCoreNumAiv() const { return cores("vector_core_cnt"); }
    uint32_t GetCoreNumVector() const { return 0; }  // counts the cores that a 310P has beside its AI Cores
    uint32_t GetVecRegLen() const { return 0; }      // this architecture has no vector registers
    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }  // on the 910_93 series too
    NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }

    void GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const
    {
        infos().GetLocalMemSize(fe::LocalMemType(memType), size);
        if (memType == CoreMemType::FB) size = infos().__ascemu_number("AICoreSpec", "fb0_size");
        if (memType == CoreMemType::BT) size = infos().__ascemu_number("AICoreSpec", "bt_size");
        size = __ascemu::ask<uint64_t>("cpp.api.platform.usable", memType, size);
        if (memType == CoreMemType::UB) size -= reserved_;
    }
    void GetCoreMemBw(const CoreMemType& memType, uint64_t& bwSize) const
    {
        __ascemu::ask("cpp.api.platform.require_bandwidth", memType);
        infos().GetLocalMemBw(fe::LocalMemType(memType), bwSize);
    }
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192 << int(size); }

    uint32_t GetLibApiWorkSpaceSize() const { return __ascemu::ask<uint32_t>("cpp.api.platform.system_workspace"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }

    uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const
    { return __ascemu::ask<uint32_t>("cpp.api.platform.blocks", sliceNum, aicCoreNum, aivCoreNum); }
    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const
    { return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum); }

private:
    const fe::PlatFormInfos& infos() const
    {
        if (!infos_) __ascemu::ask("cpp.api.platform.refuse_null");
        return *infos_;
    }
    uint32_t cores(const char* key) const
    {
        std::string kinds;
        infos().GetPlatformRes("SoCInfo", "core_type_list", kinds);
        return infos().__ascemu_number("SoCInfo", kinds == "CubeCore,VectorCore" ? key : "ai_core_cnt");
    }

    fe::PlatFormInfos* infos_;
    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    // The first call decides the chip.
    static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr)
    {
        static auto* infos = new fe::PlatFormInfos(fe::PlatFormInfos::__ascemu_of(customSocVersion));
        static auto* platform = new PlatformAscendC(infos);
        return platform;
    }
};
}  // namespace platform_ascendc
