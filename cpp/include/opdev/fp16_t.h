// The host's half-precision number.
// paths: aclnn/opdev/fp16_t.h
#pragma once
#include <stdint.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace op {

struct bfloat16;

struct tagFp16 {
    uint16_t val = 0;

    tagFp16() = default;
    // Only this constructor takes the bits. Assigning a uint16_t takes its value.
    constexpr tagFp16(const uint16_t& bits) : val(bits) {}
    template <typename T>
    tagFp16(const T& value) { *this = value; }
    template <typename T>
    tagFp16& operator=(const T& value)
    {
        val = __builtin_bit_cast(uint16_t, _Float16(static_cast<double>(value)));
        return *this;
    }

    float toFloat() const { return float(__builtin_bit_cast(_Float16, val)); }
    double toDouble() const { return toFloat(); }
    int IsInf() const { return val == 0x7c00 ? 1 : val == 0xfc00 ? -1 : 0; }
    operator float() const { return toFloat(); }
    operator double() const { return toFloat(); }
    operator bool() const { return val != 0; }

#define __ASCEMU_INTEGER(T, name)              \
    T name() const { return nearest<T>(); }    \
    operator T() const { return nearest<T>(); }
    __ASCEMU_INTEGER(int8_t, toInt8) __ASCEMU_INTEGER(uint8_t, toUInt8) __ASCEMU_INTEGER(int16_t, toInt16)
    __ASCEMU_INTEGER(uint16_t, toUInt16) __ASCEMU_INTEGER(int32_t, toInt32) __ASCEMU_INTEGER(uint32_t, toUInt32)
#undef __ASCEMU_INTEGER
    operator int64_t() const { return nearest<int32_t>(); }
    operator uint64_t() const { return nearest<uint32_t>(); }

    tagFp16 operator+(const tagFp16 other) const { return operand() + other.operand(); }
    tagFp16 operator-(const tagFp16 other) const { return operand() - other.operand(); }
    tagFp16 operator*(const tagFp16 other) const { return operand() * other.operand(); }
    tagFp16 operator/(const tagFp16 other) const
    {
        if (other.operand() == 0) return (val ^ other.val) >> 15 ? -65504.0 : 65504.0;
        return operand() / other.operand();
    }
    tagFp16 operator+=(const tagFp16 other) { return *this = *this + other; }
    tagFp16 operator-=(const tagFp16 other) { return *this = *this - other; }
    tagFp16 operator*=(const tagFp16 other) { return *this = *this * other; }
    tagFp16 operator/=(const tagFp16 other) { return *this = *this / other; }

    bool operator==(const tagFp16& other) const { return val == other.val || toFloat() == other.toFloat(); }
    bool operator!=(const tagFp16& other) const { return !(*this == other); }
    bool operator<(const tagFp16& other) const { return toFloat() < other.toFloat(); }
    bool operator>(const tagFp16& other) const { return other < *this; }
    bool operator<=(const tagFp16& other) const { return *this < other || *this == other; }
    bool operator>=(const tagFp16& other) const { return other <= *this; }

private:
    // Arithmetic takes the largest exponent for an ordinary one, so an infinity counts as 65536.
    double operand() const
    {
        return std::isfinite(toFloat()) ? toDouble() : (val >> 15 ? -64.0 : 64.0) * (1024 + (val & 1023));
    }

    // Ties go to even, and what does not fit saturates.
    template <class T>
    T nearest() const
    {
        using Limits = std::numeric_limits<T>;
        if (!std::isfinite(toFloat())) return val >> 15 ? Limits::min() : Limits::max();
        return T(std::clamp<double>(std::nearbyint(toDouble()), Limits::min(), Limits::max()));
    }
};
using fp16_t = tagFp16;

template <typename T>
bool operator<(T a, fp16_t b) { return a < static_cast<T>(b); }
template <typename T>
bool operator>(T a, fp16_t b) { return a > static_cast<T>(b); }

}  // namespace op

namespace std {
inline bool isnan(op::fp16_t value) { return isnan(value.toFloat()); }
inline float abs(op::fp16_t value) { return abs(value.toFloat()); }
}  // namespace std
