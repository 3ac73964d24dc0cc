// The operator libraries' rounding helpers. Dividing by 0 leaves a number as it is; aligning to 0 gives 0.
// paths: {op_host/,}util/math_util.h
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace Ops::Base {

#define __ASCEMU_WHOLE template <typename T> std::enable_if_t<std::is_integral_v<T>, T>
__ASCEMU_WHOLE FloorDiv(T x, T y) { return y ? x / y : x; }
__ASCEMU_WHOLE FloorAlign(T x, T align) { return align ? x - x % align : 0; }
__ASCEMU_WHOLE CeilDiv(T x, T y) { return y ? x / y + (x % y != 0 && (x > 0) == (y > 0)) : x; }
__ASCEMU_WHOLE CeilAlign(T x, T align)
{
    T aligned;
    return __builtin_mul_overflow(CeilDiv(x, align), align, &aligned) ? std::numeric_limits<T>::max() : aligned;
}
#undef __ASCEMU_WHOLE

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b)
{
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Ops::Base
