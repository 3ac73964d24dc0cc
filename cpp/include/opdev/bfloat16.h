// The host's bfloat16 number.
// paths: aclnn/opdev/bfloat16.h
#pragma once
#include <cmath>
#include <complex>
#include <limits>
#include <ostream>

#include "fp16_t.h"

namespace op {

using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

struct bfloat16 {
    struct from_bits_t {};
    static constexpr uint16_t NAN_VALUE = 0x7fc0;
    uint16_t value = 0;

    bfloat16() = default;
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    template <class T>
    bfloat16(const T& number) : bfloat16(round_to_bfloat16(static_cast<float>(number))) {}
    template <class T>
    bfloat16(const std::complex<T>& number) : bfloat16(number.real()) {}

    static constexpr from_bits_t from_bits() { return {}; }
    static constexpr bfloat16 epsilon() { return {0x3c00, {}}; }
    static constexpr bfloat16 highest() { return {0x7f7f, {}}; }
    static constexpr bfloat16 lowest() { return {0xff7f, {}}; }
    static constexpr bfloat16 min_positive_normal() { return {0x0080, {}}; }
    static bfloat16 round_to_bfloat16(float number)
    {
        uint32_t word = __builtin_bit_cast(uint32_t, number), odd = word >> 16 & 1;
        return {std::isnan(number) ? NAN_VALUE : uint16_t((word + 0x7fff + odd) >> 16), {}};
    }

    bool IsZero() const { return float(*this) == 0; }
    operator float() const { return __builtin_bit_cast(float, uint32_t(value) << 16); }
    operator bool() const { return __builtin_fabsf(float(*this)) >= __FLT_EPSILON__; }
#define __ASCEMU_TO(T) operator T() const { return static_cast<T>(float(*this)); }
    __ASCEMU_TO(double) __ASCEMU_TO(complex64) __ASCEMU_TO(complex128) __ASCEMU_TO(char) __ASCEMU_TO(int8_t)
    __ASCEMU_TO(uint8_t) __ASCEMU_TO(int16_t) __ASCEMU_TO(uint16_t) __ASCEMU_TO(int32_t) __ASCEMU_TO(uint32_t)
    __ASCEMU_TO(int64_t) __ASCEMU_TO(uint64_t) __ASCEMU_TO(long long) __ASCEMU_TO(unsigned long long)
#undef __ASCEMU_TO
};

#define __ASCEMU_ARITHMETIC(sign, update)                                                 \
    inline bfloat16 operator sign(bfloat16 a, bfloat16 b) { return float(a) sign float(b); } \
    inline bfloat16& operator update(bfloat16& a, bfloat16 b) { return a = a sign b; }
__ASCEMU_ARITHMETIC(+, +=) __ASCEMU_ARITHMETIC(-, -=) __ASCEMU_ARITHMETIC(*, *=) __ASCEMU_ARITHMETIC(/, /=)
#undef __ASCEMU_ARITHMETIC
inline bfloat16 operator+(bfloat16 a, int b) { return float(a) + float(b); }
inline bfloat16 operator+(int a, bfloat16 b) { return b + a; }
inline bfloat16 operator-(bfloat16 a) { return {uint16_t(a.value ^ 0x8000), {}}; }

// Equality compares the bits, as the toolkit's does.
inline bool operator==(bfloat16 left, bfloat16 right) { return !(left.value ^ right.value); }
inline bool operator!=(bfloat16 a, bfloat16 b) { return !(a == b); }
inline bool operator<=(bfloat16 a, bfloat16 b) { return float(a) <= float(b); }
inline bool operator>=(bfloat16 a, bfloat16 b) { return b <= a; }
template <typename T>
bool operator<(T a, bfloat16 b) { return static_cast<float>(a) < float(b); }
template <typename T>
bool operator>(T a, bfloat16 b) { return static_cast<float>(a) > float(b); }
inline std::ostream& operator<<(std::ostream& stream, const bfloat16& number) { return stream << float(number); }

}  // namespace op

namespace std {

using op::bfloat16;

#define __ASCEMU_OF(R, name) inline R name(const bfloat16& a) { return name(float(a)); }
__ASCEMU_OF(bool, isinf) __ASCEMU_OF(bool, isnan) __ASCEMU_OF(bool, isfinite) __ASCEMU_OF(bfloat16, abs)
__ASCEMU_OF(bfloat16, exp) __ASCEMU_OF(bfloat16, log) __ASCEMU_OF(bfloat16, log10) __ASCEMU_OF(bfloat16, sqrt)
__ASCEMU_OF(bfloat16, sin) __ASCEMU_OF(bfloat16, cos) __ASCEMU_OF(bfloat16, tan) __ASCEMU_OF(bfloat16, tanh)
__ASCEMU_OF(bfloat16, floor) __ASCEMU_OF(bfloat16, ceil)
#undef __ASCEMU_OF
inline bfloat16 pow(const bfloat16& a, const bfloat16& b) { return pow(float(a), float(b)); }

// The range of exponents, and what follows from it, is float's.
template <>
struct numeric_limits<bfloat16> : numeric_limits<float> {
    static constexpr bool is_iec559 = false;
    static constexpr int digits = 8, digits10 = 2, max_digits10 = 4;
    static constexpr bfloat16 min() { return bfloat16::min_positive_normal(); }
    static constexpr bfloat16 max() { return bfloat16::highest(); }
    static constexpr bfloat16 lowest() { return bfloat16::lowest(); }
    static constexpr bfloat16 epsilon() { return bfloat16::epsilon(); }
    static constexpr bfloat16 infinity() { return {0x7f80, {}}; }
    static constexpr bfloat16 quiet_NaN() { return {bfloat16::NAN_VALUE, {}}; }
    static constexpr bfloat16 denorm_min() { return {1, {}}; }
};

}  // namespace std
