// The chip, for host code that has no context to ask.
// paths: platform/platform_info_def.h
#pragma once
#include "platform_infos_def.h"

using std::map;
using std::string;
using std::vector;

namespace fe {

struct OptionalInfo {
    std::string soc_version;
    uint32_t ai_core_num = 0;
};

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt = 0, vector_core_cnt = 0;
    } soc_info;
};

// Shape inference has no platform in its context, and asks this.
class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance()
    {
        static PlatformInfoManager manager;
        return manager;
    }

    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platform_info, OptionalInfo& opti_compilation_info)
    {
        PlatFormInfos infos = PlatFormInfos::__ascemu_of(nullptr);
        infos.GetPlatformRes("version", "Short_SoC_version", platform_info.str_info.short_soc_version);
        infos.GetPlatformRes("version", "SoC_version", opti_compilation_info.soc_version);
        platform_info.soc_info.ai_core_cnt = opti_compilation_info.ai_core_num = infos.GetCoreNumByType("AiCore");
        platform_info.soc_info.vector_core_cnt = infos.GetCoreNumByType("VectorCore");
        return 0;
    }
};

}  // namespace fe
