// What the device's compiler provides without being asked: its pipes, events, variables and intrinsics.
// refuses: get_para_base GetParaBase get_pc: there is no machine code here, and no block of arguments
// refuses: hset_flag hwait_flag HSetFlag HWaitFlag HsetFlag HwaitFlag: use SetFlag and WaitFlag
// refuses: st_atomic: use a copy after SetAtomicAdd
// refuses: copy_gm_to_* copy_ubuf_to_* copy_cbuf_to_* copy_matrix_cc_to_*: use DataCopy or Fixpipe, which take tensors
// refuses: load_cbuf_to_* load_gm_to_* img2colv2_* mad: use LoadData and Mmad, which take tensors
#pragma once
#include <ascemu/call.h>

__ASCEMU_PLAIN_ENUM(pipe_t, int32_t, lang.PipeID);
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum : uint8_t { UFMode0, UFMode1, UFMode2, UFMode3 };  // Values of a unit flag.
enum mem_dsb_t : int32_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum cache_line_t : int32_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : int32_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

inline void pipe_barrier(pipe_t pipe) { __ascemu::call("lang.pipe_barrier", pipe); }
inline void set_flag(pipe_t src, pipe_t dst, int32_t id) { __ascemu::call("cpp.api.sync.set_flag", src, dst, id); }
inline void wait_flag(pipe_t src, pipe_t dst, int32_t id) { __ascemu::call("cpp.api.sync.wait_flag", src, dst, id); }
inline void trap() { __ascemu::ask("lang.trap"); }

// These count logical blocks, where GetBlockIdx counts vector cores.
inline int64_t get_block_idx() { return __ascemu::once<int64_t>("cpp.api.system.logical_block"); }
inline int64_t get_block_num() { return __ascemu::once<int64_t>("lang.get_block_num"); }
inline int64_t get_subblockid() { return __ascemu::once<int64_t>("lang.get_sub_block_idx"); }
inline int64_t get_subblockdim() { return __ascemu::once<int64_t>("lang.get_sub_block_num"); }

namespace __ascemu {
template <int64_t (*read)()>
struct Variable {
    operator int64_t() const { return read(); }
    void __ascemu_put() const { put(read()); }
};
}  // namespace __ascemu
constexpr __ascemu::Variable<get_block_idx> block_idx;
constexpr __ascemu::Variable<get_block_num> block_num;

// The empty pack makes a function of the same name, the user's or the library's, the better match.
#define __ASCEMU_WEAK template <class... None, std::enable_if_t<!sizeof...(None), int> = 0> inline
#define __ASCEMU_WEAK_OF(T) template <class T, class... None, std::enable_if_t<!sizeof...(None), int> = 0> inline

__ASCEMU_WEAK void ffts_cross_core_sync(pipe_t pipe, uint64_t message, None...)
{ __ascemu::move("lang.cross_core_set_flag", message >> 8 & 15, message >> 4 & 3, pipe); }
__ASCEMU_WEAK void wait_flag_dev(int64_t flag, None...)
{ __ascemu::uses<__ascemu::Unit::move>(), __ascemu::ask("lang.cross_core_wait_flag", flag); }
__ASCEMU_WEAK void set_ffts_base_addr(uint64_t address, None...) { __ascemu::call("lang.set_sync_base_addr", address); }
__ASCEMU_WEAK uint64_t get_ffts_base_addr(None...) { return __ascemu::ask<uint64_t>("lang.sync.cores.sync_base_addr"); }
__ASCEMU_WEAK void dsb(mem_dsb_t kind, None...) { __ascemu::ask("lang.data_sync_barrier", kind); }
__ASCEMU_WEAK void dcci(const volatile void* at, uint64_t lines, uint64_t kind = CACHELINE_OUT, None...)
{ __ascemu::ask("cpp.api.system.clean_cache", uintptr_t(at), lines, kind); }
__ASCEMU_WEAK void icache_preload(int64_t length, None...) { __ascemu::call("lang.icache_preload", length); }
__ASCEMU_WEAK int64_t get_icache_prl_st(None...) { return __ascemu::ask<int64_t>("lang.get_icache_preload_status"); }
__ASCEMU_WEAK int64_t get_sys_cnt(None...) { return __ascemu::ask<int64_t>("lang.get_system_cycle"); }
__ASCEMU_WEAK_OF(T) T ld_dev(T* at, int16_t bytes, None...)
{ return __ascemu::ask<T>("lang.read_gm_by_pass_dcache", __ascemu::gm((T*)((char*)at + bytes))); }
__ASCEMU_WEAK_OF(T) void st_dev(std::common_type_t<T> value, T* at, int16_t bytes, None...)
{ __ascemu::ask("lang.write_gm_by_pass_dcache", __ascemu::gm((T*)((char*)at + bytes)), value); }

__ASCEMU_WEAK void set_atomic_none(None...) { __ascemu::call("lang.set_atomic_none"); }
__ASCEMU_WEAK void set_atomic_add(None...) { __ascemu::call("lang.set_atomic_add"); }
__ASCEMU_WEAK void set_atomic_max(None...) { __ascemu::call("lang.set_atomic_max"); }
__ASCEMU_WEAK void set_atomic_min(None...) { __ascemu::call("lang.set_atomic_min"); }
#define __ASCEMU_ATOMIC(name, T) \
    __ASCEMU_WEAK void set_atomic_##name(None...) { __ascemu::call("lang.set_atomic_type", __ascemu::type<T>); }
__ASCEMU_ATOMIC(f32, float) __ASCEMU_ATOMIC(f16, half) __ASCEMU_ATOMIC(bf16, bfloat16_t)
__ASCEMU_ATOMIC(s32, int32_t) __ASCEMU_ATOMIC(s16, int16_t) __ASCEMU_ATOMIC(s8, int8_t)
#undef __ASCEMU_ATOMIC

__ASCEMU_WEAK constexpr int64_t clz(uint64_t word, None...) { return word ? __builtin_clzll(word) : 64; }
__ASCEMU_WEAK constexpr int64_t bcnt1(uint64_t word, None...) { return __builtin_popcountll(word); }
__ASCEMU_WEAK constexpr int64_t bcnt0(uint64_t word, None...) { return __builtin_popcountll(~word); }
__ASCEMU_WEAK constexpr int64_t sff1(uint64_t word, None...) { return word ? __builtin_ctzll(word) : -1; }
__ASCEMU_WEAK constexpr int64_t sff0(uint64_t word, None...) { return ~word ? __builtin_ctzll(~word) : -1; }
__ASCEMU_WEAK constexpr int64_t sflbits(int64_t word, None...) { return word && ~word ? __builtin_clrsbll(word) : -1; }
__ASCEMU_WEAK constexpr uint64_t sbitset1(uint64_t word, int64_t bit, None...) { return word | 1ull << (bit & 63); }
__ASCEMU_WEAK constexpr uint64_t sbitset0(uint64_t word, int64_t bit, None...) { return word & ~(1ull << (bit & 63)); }
#undef __ASCEMU_WEAK
#undef __ASCEMU_WEAK_OF

extern "C" double sqrt(double) noexcept;
template <class T, class... None>
auto sqrt(T value, None...) -> std::enable_if_t<!sizeof...(None) && std::is_same_v<T, float>, T>
{ return __builtin_sqrtf(value); }
template <class T, class U, class... None>
constexpr auto min(T a, U b, None...) -> std::enable_if_t<!sizeof...(None) && std::is_arithmetic_v<T>, decltype(a + b)>
{ return a < b ? a : b; }
template <class T, class U, class... None>
constexpr auto max(T a, U b, None...) -> std::enable_if_t<!sizeof...(None) && std::is_arithmetic_v<T>, decltype(a + b)>
{ return a > b ? a : b; }
