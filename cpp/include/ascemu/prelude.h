// Included before every source file: what the device's compiler provides without being asked.
//
// The qualifiers that expand to themselves survive preprocessing for cpp/source/rewrite.py, as do __vector__, __cube__,
// __mix__, __schedmode__, __kfc_workspace__ and the markers named __ascemu_*__.
#pragma once
#include <cstddef>
#include <cstdint>
#include <iosfwd>

#define __ASCEMU_PRELUDE
#define __CCE__ 1
#define __NPU_ARCH__ 2201
#define __CCE_AICORE__ 220

#define __aicore__ __aicore__
#define __host_aicore__ __host__ __aicore__
#define __host__ __host__
#define __gm__ __gm__
#define __ubuf__ __ubuf__
#define __cbuf__ __cbuf__
#define __ca__ __ca__
#define __cb__ __cb__
#define __cc__ __cc__
#define __fbuf__ __fbuf__
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __bf16 bfloat16_t
#define GM_ADDR __gm__ uint8_t*
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#ifdef __clang__
// Clang applies -fno-plt only to those of the runtime's hooks that the source uses by name. It saves a jump at each
// access through a pointer.
extern "C" void __tsan_read1(void*), __tsan_read2(void*), __tsan_read4(void*), __tsan_read8(void*);
extern "C" void __tsan_write1(void*), __tsan_write2(void*), __tsan_write4(void*), __tsan_write8(void*);
__attribute__((used)) static void (*const __ascemu_hooks[])(void*) = {
    __tsan_read1, __tsan_read2, __tsan_read4, __tsan_read8, __tsan_write1, __tsan_write2, __tsan_write4, __tsan_write8,
};
#endif

#include "launch.h"

template <class Char, class Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, half value)
{
    return out << float(value);
}

#include "builtins.h"
#include "print.h"
#include "tiling.h"
