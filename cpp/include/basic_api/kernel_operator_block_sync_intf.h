// Flags and barriers, within a core and between cores.
// paths: basic_api/kernel_operator_{determine_compute_sync,atomic}_intf.h
// paths: basic_api/core_mng/roc/kernel_operator_group_barrier_intf.h
#pragma once
#include "kernel_event.h"

namespace AscendC {

template <HardEvent event>
inline void SetFlag(int32_t eventID) { __ascemu::call("lang.set_flag", event, eventID); }
template <HardEvent event>
inline void WaitFlag(int32_t eventID) { __ascemu::call("lang.wait_flag", event, eventID); }
template <pipe_t pipe>
inline void PipeBarrier() { pipe_barrier(pipe); }
template <MemDsbT arg0>
inline void DataSyncBarrier() { __ascemu::ask("lang.data_sync_barrier", arg0); }

// It holds back only the compiler.
inline void Barrier() { __asm__ __volatile__(""); }

template <pipe_t src, pipe_t dst>
class TQueSync {
public:
    void SetFlag(TEventID id) { set_flag(src, dst, id); }
    void WaitFlag(TEventID id) { wait_flag(src, dst, id); }
};

constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint16_t SYNC_MODE_SHIFT_VALUE = 4, SYNC_FLAG_SHIFT_VALUE = 8;
inline uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) { return (flagId & 15) << 8 | (mode & 3) << 4 | 1; }
inline void SetSyncBaseAddr(uint64_t config) { set_ffts_base_addr(config); }

template <uint8_t modeId, pipe_t pipe>
inline void CrossCoreSetFlag(uint16_t flagId) { __ascemu::move("lang.cross_core_set_flag", flagId, modeId, pipe); }
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
inline void CrossCoreWaitFlag(uint16_t flagId) { wait_flag_dev(flagId); }
template <pipe_t pipe>
inline void NotifyEvent(uint16_t flagId) { CrossCoreSetFlag<2, pipe>(flagId); }
template <pipe_t pipe = PIPE_S>
inline void WaitEvent(uint16_t flagId) { wait_flag_dev(flagId); }

template <bool isAIVOnly = true>
inline void SyncAll()
{ __ascemu::uses<__ascemu::Unit::move>(), __ascemu::ask("lang.sync_all is_aiv_only", isAIVOnly); }

#define __ASCEMU_SPACES const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace
#define __ASCEMU_THROUGH(unit, target, ...) \
    { __ascemu::uses<__ascemu::Unit::unit>(), __ascemu::ask(target, gmWorkspace, ubWorkspace, ##__VA_ARGS__); }
template <bool isAIVOnly = true>
inline void SyncAll(__ASCEMU_SPACES, const int32_t usedCores = 0)
__ASCEMU_THROUGH(move, "lang.sync_all", usedCores, isAIVOnly)
template <bool isAIVOnly = true>
inline void IBSet(__ASCEMU_SPACES, int32_t blockIdx, int32_t eventID)
__ASCEMU_THROUGH(move, "lang.ib_set", blockIdx, eventID, isAIVOnly)
template <bool isAIVOnly = true>
inline void IBWait(__ASCEMU_SPACES, int32_t blockIdx, int32_t eventID)
__ASCEMU_THROUGH(move, "lang.ib_wait", blockIdx, eventID, isAIVOnly)
inline void InitDetermineComputeWorkspace(__ASCEMU_SPACES)
__ASCEMU_THROUGH(vector, "lang.init_determine_compute_workspace")
inline void WaitPreBlock(__ASCEMU_SPACES) __ASCEMU_THROUGH(move, "lang.wait_pre_block")
inline void NotifyNextBlock(__ASCEMU_SPACES) __ASCEMU_THROUGH(vector, "lang.notify_next_block")
#undef __ASCEMU_SPACES
#undef __ASCEMU_THROUGH

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier : public __ascemu::Object {
    static_assert(pipeMode == PipeMode::MTE3_MODE, "GroupBarrier exists only in MTE3_MODE");

public:
    GroupBarrier(uint8_t* groupWorkspace, uint32_t arriveSize, uint32_t waitSize)
    { __ascemu::construct(*this, "lang.GroupBarrier", __ascemu::gm(groupWorkspace), arriveSize, waitSize); }
    void Arrive(uint32_t arriveIndex) { __ascemu::move("lang.GroupBarrier.arrive", *this, arriveIndex); }
    void Wait(uint32_t waitIndex) { __ascemu::ask("lang.GroupBarrier.wait", *this, waitIndex); }
    uint64_t GetWorkspaceLen() { return __ascemu::ask<uint64_t>("lang.GroupBarrier.get_workspace_len", *this); }
};

}  // namespace AscendC
