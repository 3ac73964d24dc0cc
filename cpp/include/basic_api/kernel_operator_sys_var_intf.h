// System variables, the workspace, and the pointers that the framework keeps for a kernel.
// paths: basic_api/kernel_operator_{swap_mem,utils}_intf.h
#pragma once
#include "kernel_utils.h"

inline bool __ascemu_is_cpu_run() { return __ascemu::once<bool>("cpp.api.cpu_runs.is_running"); }
inline uint8_t* GetSysWorkSpacePtr()
{
    if (__ascemu_is_cpu_run()) return __ascemu::ask<uint8_t*>("cpp.api.cpu_runs.system_workspace");
    return __ascemu::ask<uint8_t*>("lang.get_sys_workspace");
}
inline void SetSysWorkSpacePtr(uint8_t* workspace)
{ if (workspace) __ascemu::call("lang.set_sys_workspace", __ascemu::gm(workspace)); }

namespace AscendC {

inline int64_t GetBlockIdx() { return __ascemu::once<int64_t>("lang.get_block_idx"); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline int64_t GetBlockIdxImpl() { return GetBlockIdx(); }
inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }
inline int64_t GetTaskRationImpl() { return GetTaskRatio(); }
inline int64_t GetSystemCycle() { return get_sys_cnt(); }
inline int64_t GetProgramCounter() { return __ascemu::ask<int64_t>("lang.get_program_counter"); }
inline void GetArchVersion(uint32_t& coreVersion) { coreVersion = __ascemu::once<uint32_t>("lang.get_arch_version"); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void Trap() { trap(); }

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkSpacePtr(workspace); }
inline void SetSysWorkspace(uint8_t* workspace) { if (!GetSysWorkSpacePtr()) SetSysWorkSpacePtr(workspace); }
inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }
inline uint8_t* GetUserWorkspace(uint8_t* workspace)
{
    if (__ascemu_is_cpu_run()) return workspace;
    uint8_t* system = GetSysWorkSpacePtr();
    return system || (system = workspace) ? system + RESERVED_WORKSPACE : nullptr;
}

template <uint32_t index>
inline void SetHcclContext(uint8_t* context) { __ascemu::call("lang.set_hccl_context", index, __ascemu::gm(context)); }
template <uint32_t index>
inline uint8_t* GetHcclContext() { return __ascemu::ask<uint8_t*>("lang.get_hccl_context", index); }

enum class EngineType : int32_t { AIC = 1, AIV = 2 };

template <EngineType engine, auto function, class... Args>
inline void Async(Args... args)
{
    if (__ascemu::once<bool>("lang.ascend_is_aic") == (engine == EngineType::AIC)) function(args...);
}

}  // namespace AscendC

// What binds a kernel to the functions that stand for it in a fused kernel. A launch of its own does not read it.
#define __sk__
#define SK_BIND(...) static_assert(sizeof(::__ascemu::Bound<__VA_ARGS__>))
namespace __ascemu {
template <auto kernel, uint64_t features, auto first, auto... more>
struct Bound {};
}  // namespace __ascemu
namespace sk {
struct SkSystemArgs {
    uint16_t skBlockIdx, skNumBlocks, skTaskSyncCfg;
    uint8_t reserve[10];
    uint16_t SkGetBlockIdx() { return skBlockIdx; }
    uint16_t SkGetNumBlocks() { return skNumBlocks; }
    uint16_t SkGetTaskSyncCfg() { return skTaskSyncCfg; }
    void SkSetTaskSyncCfg(uint16_t config) { skTaskSyncCfg = config; }
};
}  // namespace sk
