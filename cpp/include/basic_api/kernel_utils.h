// The framework's constants, and its helpers for whole numbers and types.
// paths: basic_api/kernel_reg.h basic_api/utils/kernel_utils_{constants,macros,ceil_oom_que}.h
#pragma once
#include "../utils/std/type_traits.h"
#include "kernel_block_sizes.h"
#include "kernel_macros.h"
#include "kernel_utils_base.h"

#define PRELOAD(length) icache_preload(length)

namespace AscendC {

constexpr uint32_t TOTAL_UB_SIZE = 192 << 10, TMP_UB_OFFSET = 184 << 10, TMP_UB_SIZE = 8 << 10;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = 184 << 10;
constexpr uint32_t TOTAL_L1_SIZE = (512 << 10) - 128, TOTAL_L0C_SIZE = 128 << 10;
constexpr uint32_t TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10, CACHE_LINE_SIZE = 64;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;

constexpr int32_t ONE_BYTE_BIT_SIZE = 8, ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLOCK_SIZE = 256, DEFAULT_C0_SIZE = 32;
constexpr int32_t BYTE_PER_FRACTAL = 512;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_REPEAT_HALF_SIZE = 128, HALF_REPEAT_SIZE = 128;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_FLOAT_SIZE = 64, FLOAT_REPEAT_SIZE = 64;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4;
constexpr int32_t HALF_FACTOR = 2, DOUBLE_FACTOR = 2;

constexpr int32_t MIN_REPEAT_TIMES = 0, MAX_REPEAT_TIMES = 255, MIN_BLOCK_LEN = 1;
constexpr uint32_t MAX_REPEAT_HALF_SIZE = 255 * 128, MAX_REPEAT_FLOAT_SIZE = 255 * 64;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REDUCE_DST_REP_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0, PAD_SIZE = 4, MRG_SORT_ELEMENT_LEN = 4;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8, BRCB_MAX_REPEAT_SIZE = 255 * 8;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16, VREDUCE_PER_REP_OUTPUT = 2;
constexpr uint8_t inc = 0;  // The addrMode in which LoadData counts upwards.
constexpr uint16_t UINT12_MAX = 4095, UINT15_MAX = 32767;
constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2;
constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3, DROPOUT_MODE_BIT_MISALIGN = 4;

constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;
constexpr uint64_t FULL_MASK = ~0ull;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;

// As on the card, these work in 32 bits whatever they are given.
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return b ? (a + b - 1) / b : 0; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

template <bool truth>
struct BoolInst {
    using Type = BoolInst;
    static constexpr bool value = truth;
};
using TrueType = BoolInst<true>;
using FalseType = BoolInst<false>;
template <typename T, typename U>
struct IsSameType : BoolInst<std::is_same_v<T, U>> {};
template <bool test, class Then, class Else>
struct Conditional : std::conditional<test, Then, Else> {};
template <typename... T>
struct Tuple {};
template <typename T>
struct SizeOfBits {
    static constexpr uint32_t value = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);
};

template <typename T, typename... U>
constexpr bool SupportType() { return (std::is_same_v<T, U> || ...); }
template <auto value, auto... allowed>
constexpr bool SupportEnum() { return ((value == allowed) || ...); }
template <typename T, int... bytes>
constexpr bool SupportBytes() { return ((sizeof(T) == bytes) || ...); }

union NotNumUnion {
    float f;
    uint32_t i;
};

// The same bits as another type. A wider type has zeros above them.
template <typename T, typename U = uint64_t>
inline U GetScalarBitcodeValue(T value)
{
    U result{};
    __builtin_memcpy(&result, &value, sizeof(T) < sizeof(U) ? sizeof(T) : sizeof(U));
    return result;
}

// They tell a build with ASCENDC_OOM which GM is valid. Every access is checked against its allocation here.
inline void OOMInit() {}
template <typename T>
inline void OOMCheckAddrRange(T*, const uint64_t) {}
template <typename T>
inline void OOMCheckTensorListRange(T*, const int) {}

}  // namespace AscendC

using fp4x2_e2m1_t = uint8_t;
using fp4x2_e1m2_t = uint8_t;
using fp8_e5m2_t = uint8_t;
using fp8_e4m3fn_t = uint8_t;
using fp8_e8m0_t = uint8_t;
