// The state of a core: its atomic modes, its caches and its watched addresses.
// paths: basic_api/kernel_common.h basic_api/kernel_operator_{set_atomic,cache}_intf.h
#pragma once
#include "kernel_tpipe.h"

namespace AscendC {

inline void InitSocState() { __ascemu::call("lang.init_soc_state"); }
template <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_FIX, bool FORCE = false>
inline void SetNextTaskStart() { __ascemu::call("lang.set_next_task_start"); }
template <bool FORCE = false>
inline void WaitPreTaskEnd() { __ascemu::call("lang.wait_pre_task_end"); }

template <typename T>
inline void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, std::common_type_t<PrimT<T>> value = 0)
{ __ascemu::vector("lang.init_output", gmWorkspaceAddr, size, value); }

template <typename T>
inline void SetAtomicAdd() { __ascemu::call("lang.set_atomic_add", __ascemu::type<T>); }
template <typename T>
inline void SetAtomicMax() { __ascemu::call("lang.set_atomic_max", __ascemu::type<T>); }
template <typename T>
inline void SetAtomicMin() { __ascemu::call("lang.set_atomic_min", __ascemu::type<T>); }
template <typename T>
inline void SetAtomicType() { __ascemu::call("lang.set_atomic_type", __ascemu::type<T>); }
inline void SetAtomicNone() { set_atomic_none(); }
inline void DisableDmaAtomic() { set_atomic_none(); }

__ASCEMU_ENUM(AtomicDtype, int32_t, lang.AtomicDtype);
__ASCEMU_ENUM(AtomicOp, int32_t, lang.AtomicOp);
template <AtomicDtype type, AtomicOp op>
inline void SetStoreAtomicConfig() { __ascemu::call("lang.set_store_atomic_config", type, op); }
inline int64_t GetStoreAtomicConfig() { return __ascemu::ask<int64_t>("cpp.api.system.store_atomic_register"); }
inline void GetStoreAtomicConfig(uint16_t& atomicType, uint16_t& atomicOp)
{
    const int64_t config = GetStoreAtomicConfig();
    atomicType = config & 7, atomicOp = config >> 3;
}

__ASCEMU_ENUM(CacheLine, uint64_t, lang.CacheLine);
__ASCEMU_ENUM(DcciDst, uint64_t, lang.DcciDst);
template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
inline void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst)
{ __ascemu::ask("lang.data_cache_clean_and_invalid", entireType, dcciDst, dst); }
template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
inline void DataCacheCleanAndInvalid(const LocalTensor<T>& dst)
{ __ascemu::ask("lang.data_cache_clean_and_invalid", entireType, dcciDst, dst); }
template <typename T>
inline void DataCachePreload(const GlobalTensor<uint64_t>& src, const T cacheOffset)
{ __ascemu::call("lang.data_cache_preload", src, cacheOffset); }
inline void ICachePreLoad(const int64_t preFetchLen) { icache_preload(preFetchLen); }
inline void PreLoad(const int64_t preFetchLen) { icache_preload(preFetchLen); }
inline int64_t GetICachePreloadStatus() { return get_icache_prl_st(); }

struct CheckLocalMemoryIAParam {
    __ASCEMU_FIELDS(CheckLocalMemoryIAParam, lang.CheckLocalMemoryIAParam);
    CheckLocalMemoryIAParam() = default;
    __ASCEMU_CONSTRUCTOR(CheckLocalMemoryIAParam, 10)
};
inline void CheckLocalMemoryIA(const CheckLocalMemoryIAParam& checkParams)
{ __ascemu::call("cpp.api.system.check_local_memory", checkParams); }

template <typename T>
inline T ReadGmByPassDCache(T* addr) { return ld_dev(addr, 0); }
template <typename T>
inline void WriteGmByPassDCache(T* addr, std::common_type_t<T> value) { st_dev(value, addr, 0); }

}  // namespace AscendC
