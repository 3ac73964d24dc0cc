// Other names for the compiler's intrinsics.
// paths: {,impl/}basic_api/dav_c220/kernel_operator_reg_others_impl.h dav_c220/kernel_operator_reg_others_impl.h
#pragma once
#include "../../basic_api/kernel_operator_common_intf.h"

namespace AscendC {

inline int64_t GetSubBlockDim() { return get_subblockdim(); }
inline int64_t GetSubBlockId() { return get_subblockid(); }
inline int64_t GetStAtomicCfg() { return GetStoreAtomicConfig(); }
inline int64_t GetIcachePrlSt() { return get_icache_prl_st(); }
inline void SetFftsBaseAddr(uint64_t config) { set_ffts_base_addr(config); }
inline int64_t GetFftsBaseAddr() { return get_ffts_base_addr(); }
inline void FftsCrossCoreSync(pipe_t pipe, uint64_t config) { ffts_cross_core_sync(pipe, config); }
inline void WaitFlagDev(int64_t flagID) { wait_flag_dev(flagID); }
inline int64_t Clz(uint64_t in) { return clz(in); }
inline int64_t Sff0(uint64_t in) { return sff0(in); }
inline uint64_t SbitSet0(uint64_t word, int64_t bit) { return sbitset0(word, bit); }
template <typename T>
inline void StDev(T src, T* dst, int16_t offset) { st_dev(src, dst, offset); }
template <typename T>
inline void SetFlag(pipe_t pipe, pipe_t tpipe, T pipeID) { set_flag(pipe, tpipe, pipeID); }
template <typename T>
inline void WaitFlag(pipe_t pipe, pipe_t tpipe, T pipeID) { wait_flag(pipe, tpipe, pipeID); }

}  // namespace AscendC
