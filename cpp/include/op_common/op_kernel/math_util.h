// The operator libraries' helpers for kernels. The host has others of the same names.
// paths: op_kernel/{math,platform}_util.h op_common/op_kernel/platform_util.h
#pragma once
#include "../../kernel_operator.h"

namespace Ops::Base {
inline namespace __ascemu_kernel_side {

// Rounding up works in 64 unsigned bits, so the sum of two narrow numbers cannot wrap.
template <typename T>
inline T CeilDiv(T a, T b) { return T((uint64_t(a) + uint64_t(b) - 1) / uint64_t(b)); }
template <typename T>
inline T CeilAlign(T a, T b) { return T(uint64_t(CeilDiv(a, b)) * uint64_t(b)); }
template <typename T>
inline T FloorDiv(T a, T b) { return a / b; }
template <typename T>
inline T FloorAlign(T a, T b) { return a - a % b; }

constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace __ascemu_kernel_side
}  // namespace Ops::Base
