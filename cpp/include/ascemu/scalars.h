// The scalar types that Ascend C has and standard C++ lacks.
#pragma once
#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;

struct bfloat16_t {
    uint16_t bits;
    bfloat16_t() = default;
    constexpr bfloat16_t(float value) : bits(round(__builtin_bit_cast(uint32_t, value))) {}
    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t(bits) << 16); }

private:
    static constexpr uint16_t round(uint32_t word)
    {
        bool nan = (word & 0x7fffffff) > 0x7f800000;
        return nan ? (word >> 16) | 0x40 : (word + 0x7fff + ((word >> 16) & 1)) >> 16;
    }
};

// Two of these share a byte in a tensor; sizeof is 1, as on the device.
struct int4b_t {
    int8_t storage;
    int4b_t() = default;
    constexpr int4b_t(int value) : storage(value & 15) {}
    constexpr operator int() const { return (storage ^ 8) - 8; }
};
using int4x2_t = int4b_t;

namespace AscendC {
using ::bfloat16_t;
using ::half;
using ::int4b_t;
}  // namespace AscendC
