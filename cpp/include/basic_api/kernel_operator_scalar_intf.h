// Arithmetic that the scalar unit has instructions for.
// paths: basic_api/kernel_scalar{,_convert}.h
#pragma once
#include "kernel_operator_common_intf.h"
#include "kernel_operator_vec_vconv_intf.h"

namespace AscendC {

template <int countValue>
inline int64_t GetBitCount(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "countValue is 0 or 1");
    return countValue ? bcnt1(valueIn) : bcnt0(valueIn);
}
template <int countValue>
inline int64_t GetSFFValue(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "countValue is 0 or 1");
    return countValue ? sff1(valueIn) : sff0(valueIn);
}
inline int64_t CountLeadingZero(uint64_t valueIn) { return clz(valueIn); }
inline int64_t CountBitsCntSameAsSignBit(int64_t valueIn) { return sflbits(valueIn); }

template <typename T, typename U, RoundMode roundMode>
inline U Cast(T valueIn) { return __ascemu::ask<U>("lang.scalar_cast", valueIn, __ascemu::type<U>, roundMode); }
inline float Cast(const bfloat16_t& bVal) { return bVal; }
inline bfloat16_t Cast(const float& fVal)
{ return fVal == fVal ? bfloat16_t(fVal) : GetScalarBitcodeValue<uint16_t, bfloat16_t>(0x7fff); }

template <int countValue>
inline int64_t ScalarGetCountOfValue(uint64_t valueIn) { return GetBitCount<countValue>(valueIn); }
template <int countValue>
inline int64_t ScalarGetSFFValue(uint64_t valueIn) { return GetSFFValue<countValue>(valueIn); }
inline int64_t ScalarCountLeadingZero(uint64_t valueIn) { return clz(valueIn); }
template <typename T, typename U, RoundMode roundMode>
inline U ScalarCast(T valueIn) { return Cast<T, U, roundMode>(valueIn); }
inline float ToFloat(const bfloat16_t& bVal) { return Cast(bVal); }
inline bfloat16_t ToBfloat16(const float& value) { return Cast(value); }

}  // namespace AscendC
