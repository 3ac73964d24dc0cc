// Included before every source file: what the Ascend C compiler provides without being asked.
//
// __global__, __vector__, __cube__, __mix__ and __kfc_workspace__ are not macros. They survive
// preprocessing for cpp/rewrite.py, as do the names that begin with __ascemu.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <utility>

#include "launch.h"
#include "tensor.h"
#include "tiling.h"
#include "wire.h"

#define __NPU_ARCH__ 2201
#define __CCE_AICORE__ 220

#define __aicore__
#define __host__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __schedmode__(...)
#define GM_ADDR uint8_t*
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

template <class Char, class Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, half value)
{
    return out << float(value);
}

#if defined(ASCENDC_DUMP) && !ASCENDC_DUMP
constexpr bool ascemu_prints = false;
#else
constexpr bool ascemu_prints = true;
#endif
#ifdef ASCENDC_TIME_STAMP_ON
constexpr bool ascemu_stamps = true;
#else
constexpr bool ascemu_stamps = false;
#endif

#include <ascemu_generated.h>
__ascemu_declarations__
#include <assert.h>
