// Limits of the framework, the kinds of core, and the macros that check and log.
// paths: basic_api/kernel_log.h utils/base/sys_{constants,macros}.h
#pragma once
#include <ascemu/builtins.h>
#include <ascemu/print.h>
#include <assert.h>

#define QBUF_MAX_LEN 64
#define QBUFPOOL_MAX_LEN 16
#define UB_ADDR uint8_t*
#define ASCENDC_HOST
#define ASCENDC_AICORE
#define ASCENDC_HOST_AICORE
#define DEBUG_CODE(...)
#define ENABLE_DETERMINISTIC()  // A note for the framework, in the compiled operator's description.

// Each block has its own copy of this section, which the runtime puts in place when the block's turn comes.
#define __BLOCK_LOCAL__ __attribute__((section("ascemu_block_local")))
extern "C" __attribute__((weak, visibility("hidden"))) char __start_ascemu_block_local[], __stop_ascemu_block_local[];
namespace __ascemu {
__ASCEMU_EARLY static void keep_locals() { __ascemu_keep_per_block(__start_ascemu_block_local, __stop_ascemu_block_local); }
}

// The card's build drops these. Here they are checked, as in the vendor's CPU debugging.
#define ASCENDC_ASSERT(condition, ...) do { if (!(condition)) { __VA_ARGS__; ascendc_assert(condition); } } while (0)
#define ASCENDC_DEBUG_ASSERT(...) ASCENDC_ASSERT(__VA_ARGS__)
#ifndef ASSERT
#define ASSERT(...) ascendc_assert(__VA_ARGS__)
#endif
#define KERNEL_LOG(level, text, ...) ::__ascemu::print("[" #level "] " text "\n", ##__VA_ARGS__)
#define KERNEL_LOG_INTERNAL(level, text, ...) KERNEL_LOG(level, text, ##__VA_ARGS__)

constexpr uint64_t ASC_UB_SIZE = (192 << 10) - 256, ASC_L1_SIZE = (512 << 10) - 256, ASC_BT_SIZE = 1 << 10;
constexpr uint64_t ASC_L0A_SIZE = 64 << 10, ASC_L0B_SIZE = 64 << 10, ASC_L0C_SIZE = 128 << 10;

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr int32_t QUE_MAX_EVENT = 8;
}  // namespace AscendC
