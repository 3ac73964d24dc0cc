// Reductions over pairs, blocks, repeats and whole tensors, under their present names and their earlier ones.
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_utils_base.h"

#define __ASCEMU_STRIDES const int32_t dstRepStride, const int32_t srcBlkStride, const int32_t srcRepStride
#define __ASCEMU_ORDER (, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX), (, order)
#define __ASCEMU_FORMS(FORM, ...) __ASCEMU_MASKS(FORM, int32_t, (PrimT<T>), __VA_ARGS__)
// `more` and `passed` are a last parameter and its argument, each after a comma, or nothing.
#define __ASCEMU_BY_TYPE(MASK, lanes, Name, more, passed)                                                              \
    template <ReduceType reduceType, typename T, typename U = T, bool isSetMask = true>                                \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, MASK, const int32_t repeatTime,             \
                     __ASCEMU_STRIDES __ASCEMU_BARE more)                                                              \
    {                                                                                                                  \
        __ascemu::vector("cpp.api.vector.reduce", #Name, reduceType, isSetMask, dst, src, lanes, repeatTime,           \
                         dstRepStride, srcBlkStride, srcRepStride __ASCEMU_BARE passed);                               \
    }
#define __ASCEMU_IN_GROUPS(MASK, lanes, Name, target)                                                                  \
    template <typename T, bool isSetMask = true>                                                                       \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeatTime, MASK,             \
                     __ASCEMU_STRIDES)                                                                                 \
    { __ascemu::vector(target, dst, src, repeatTime, lanes, dstRepStride, srcBlkStride, srcRepStride, isSetMask); }
#define __ASCEMU_BY_REPEAT(MASK, lanes, Name, target, more, passed)                                                    \
    template <typename T, bool isSetMask = true>                                                                       \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, MASK, const int32_t repeatTime,             \
                     __ASCEMU_STRIDES __ASCEMU_BARE more)                                                              \
    {                                                                                                                  \
        __ascemu::vector(target, dst, src, lanes, repeatTime, dstRepStride, srcBlkStride,                              \
                         srcRepStride __ASCEMU_BARE passed, isSetMask);                                                \
    }
#define __ASCEMU_BY_BLOCK(Name, target)                                                                                \
    __ASCEMU_FORMS(__ASCEMU_IN_GROUPS, Name, target)                                                                   \
    template <typename T>                                                                                              \
    inline void Name##IntrinsicsImpl(T* dstLocal, T* srcLocal, const int32_t repeatTime, __ASCEMU_STRIDES)             \
    {                                                                                                                  \
        __ascemu::vector("cpp.api.vector.reduce_at", #Name, __ascemu::type<T>, dstLocal, srcLocal, repeatTime,         \
                         dstRepStride, srcBlkStride, srcRepStride);                                                    \
    }
#define __ASCEMU_IN_PASSES(MASK, lanes, Name, target, more, passed)                                                    \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,      \
                     MASK, const int32_t repeatTime, const int32_t srcRepStride __ASCEMU_BARE more)                    \
    { __ascemu::vector(target, dst, src, sharedTmpBuffer, lanes, repeatTime, srcRepStride __ASCEMU_BARE passed); }
#define __ASCEMU_EXTREME(Name, target)                                                                                 \
    __ASCEMU_FORMS(__ASCEMU_IN_PASSES, Name, target, (, bool calIndex = false), (, calIndex))                          \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,      \
                     const int32_t count, bool calIndex = false)                                                       \
    { __ascemu::vector(target, dst, src, sharedTmpBuffer, count, calIndex); }
// The index comes as the bits of a T, or the value as the bits of a uint32_t.
#define __ASCEMU_GET_EXTREME(Name)                                                                                     \
    template <typename T>                                                                                              \
    inline void Name(T& maxMinValue, T& maxMinIndex)                                                                   \
    {                                                                                                                  \
        uint32_t index = 0;                                                                                            \
        __ascemu::ask("lang.get_reduce_repeat_max_min_spr", __ascemu::type<T>, __ascemu::out(maxMinValue),             \
                      __ascemu::out(index));                                                                           \
        __builtin_memcpy(static_cast<void*>(&maxMinIndex), &index, sizeof(T));                                         \
    }                                                                                                                  \
    template <typename T>                                                                                              \
    inline void Name(uint32_t& maxMinValue, uint32_t& maxMinIndex)                                                     \
    {                                                                                                                  \
        PrimT<T> value{};                                                                                              \
        __ascemu::ask("lang.get_reduce_repeat_max_min_spr", __ascemu::type<PrimT<T>>, __ascemu::out(value),            \
                      __ascemu::out(maxMinIndex));                                                                     \
        __builtin_memcpy(&(maxMinValue = 0), &value, sizeof value);                                                    \
    }
#define __ASCEMU_GET_SUM(Name)                                                                                         \
    template <typename T>                                                                                              \
    inline T Name() { return __ascemu::ask<T>("lang.get_reduce_repeat_sum_spr", __ascemu::type<T>); }                  \
    inline int64_t Name() { return get_acc_val(); }

namespace AscendC {
__ASCEMU_ENUM(ReduceOrder, uint8_t, lang.ReduceOrder);
__ASCEMU_NAMED_ENUM(ReduceType, int, NONE = -1, SUM, MAX, MIN);

__ASCEMU_FORMS(__ASCEMU_BY_TYPE, ReducePairElem, (), ())
__ASCEMU_FORMS(__ASCEMU_BY_TYPE, ReduceDataBlock, (), ())
__ASCEMU_FORMS(__ASCEMU_BY_TYPE, ReduceRepeat, __ASCEMU_ORDER)

__ASCEMU_BY_BLOCK(PairReduceSum, "lang.pair_reduce_sum")
__ASCEMU_BY_BLOCK(BlockReduceSum, "lang.block_reduce_sum")
__ASCEMU_BY_BLOCK(BlockReduceMax, "lang.block_reduce_max")
__ASCEMU_BY_BLOCK(BlockReduceMin, "lang.block_reduce_min")
__ASCEMU_FORMS(__ASCEMU_BY_REPEAT, WholeReduceSum, "lang.whole_reduce_sum", (), ())
__ASCEMU_FORMS(__ASCEMU_BY_REPEAT, WholeReduceMax, "lang.whole_reduce_max", __ASCEMU_ORDER)
__ASCEMU_FORMS(__ASCEMU_BY_REPEAT, WholeReduceMin, "lang.whole_reduce_min", __ASCEMU_ORDER)
template <typename T, bool isSetMask = true>
inline void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeatTime,
                            const int32_t mask, const int32_t dstBlkStride, const int32_t srcBlkStride,
                            const int32_t dstRepStride, const int32_t srcRepStride)
{
    __ascemu::vector("lang.repeat_reduce_sum", dst, src, repeatTime, mask, dstBlkStride, srcBlkStride, dstRepStride,
                     srcRepStride, isSetMask);
}

__ASCEMU_EXTREME(ReduceMax, "lang.reduce_max")
__ASCEMU_EXTREME(ReduceMin, "lang.reduce_min")
__ASCEMU_FORMS(__ASCEMU_IN_PASSES, ReduceSum, "lang.reduce_sum", (), ())
template <typename T, bool isSetMask = true>
inline void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
                      const int32_t count)
{ __ascemu::vector("lang.reduce_sum", dst, src, sharedTmpBuffer, count, isSetMask); }

__ASCEMU_GET_EXTREME(GetReduceRepeatMaxMinSpr)
__ASCEMU_GET_EXTREME(GetReduceMaxMinCount)
__ASCEMU_GET_SUM(GetReduceRepeatSumSpr)
__ASCEMU_GET_SUM(GetAccVal)
}  // namespace AscendC

#undef __ASCEMU_GET_SUM
#undef __ASCEMU_GET_EXTREME
#undef __ASCEMU_EXTREME
#undef __ASCEMU_IN_PASSES
#undef __ASCEMU_BY_BLOCK
#undef __ASCEMU_BY_REPEAT
#undef __ASCEMU_IN_GROUPS
#undef __ASCEMU_BY_TYPE
#undef __ASCEMU_FORMS
#undef __ASCEMU_ORDER
#undef __ASCEMU_STRIDES
