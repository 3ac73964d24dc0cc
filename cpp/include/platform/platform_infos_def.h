// A chip's figures as text under labels and keys, which a tiling context hands to its function.
#pragma once
#include <ascemu/call.h>

#include <map>
#include <string>
#include <vector>

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    using Section = std::map<std::string, std::string>;

    // The figures of the chip of that name, or for null the run's chip.
    static PlatFormInfos __ascemu_of(const char* chip)
    {
        PlatFormInfos infos;
        for (auto& row : __ascemu::ask<std::vector<std::vector<std::string>>>("cpp.api.platform.resources", chip))
            infos.sections_[row[0]][row[1]] = row[2];
        infos.SetCoreNumByCoreType("VectorCore");
        return infos;
    }
    uint64_t __ascemu_number(const std::string& label, const std::string& key) const
    {
        std::string text;
        return GetPlatformRes(label, key, text) ? strtoull(text.c_str(), nullptr, 10) : 0;
    }

    bool Init() { return sections_.clear(), true; }
    void SetPlatformRes(const std::string& label, const Section& res) { sections_[label] = res; }
    void SetPlatformResWithLock(const std::string& label, const Section& res) { SetPlatformRes(label, res); }

    bool GetPlatformRes(const std::string& label, Section& res) const
    {
        return sections_.count(label) && (res = sections_.at(label), true);
    }
    bool GetPlatformRes(const std::string& label, const std::string& key, std::string& val) const
    {
        return sections_.count(label) && sections_.at(label).count(key) && (val = sections_.at(label).at(key), true);
    }
    bool GetPlatformResWithLock(const std::string& label, Section& res) const { return GetPlatformRes(label, res); }
    bool GetPlatformResWithLock(const std::string& label, const std::string& key, std::string& val) const
    {
        return GetPlatformRes(label, key, val);
    }

    uint32_t GetCoreNum() const { return cores_; }
    uint32_t GetCoreNumWithLock() const { return cores_; }
    void SetCoreNum(const uint32_t& core_num) { cores_ = core_num; }
    uint32_t GetCoreNumByType(const std::string& core_type) const
    {
        bool is_vector = core_type == "VectorCore" || core_type == "AIV";
        return __ascemu_number("SoCInfo", is_vector ? "vector_core_cnt" : "ai_core_cnt");
    }
    void SetCoreNumByCoreType(const std::string& core_type)
    {
        cores_ = GetCoreNumByType(core_type == "MIX_AIV" || core_type == "MIX_VECTOR_CORE" ? "AIV" : core_type);
    }

    void GetLocalMemSize(const LocalMemType& mem_type, uint64_t& size) const
    {
        static const char* const keys[] = {"l0_a_size", "l0_b_size", "l0_c_size", "l1_size", "l2_size", "ub_size",
            "memory_size"};
        bool is_shared = mem_type == LocalMemType::L2 || mem_type == LocalMemType::HBM;
        const char* key = mem_type < LocalMemType::RESERVED ? keys[int(mem_type)] : "";
        size = __ascemu_number(is_shared ? "SoCInfo" : "AICoreSpec", key);
    }
    void GetLocalMemBw(const LocalMemType& mem_type, uint64_t& bw_size) const
    {
        const char* key = mem_type == LocalMemType::L2 ? "l2_rate" : mem_type == LocalMemType::HBM ? "ddr_rate" : "";
        bw_size = __ascemu_number("AICoreMemoryRates", key);
    }

private:
    std::map<std::string, Section> sections_;
    uint32_t cores_ = 0;
};

}  // namespace fe
