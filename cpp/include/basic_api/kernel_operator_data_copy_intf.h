// DataCopy and DataCopyPad in all their forms.
// refuses: DataCopyL1ToUB SetLoopModePara ResetLoopModePara: it belongs to another chip
#pragma once
#include "kernel_struct_data_copy.h"
#include "kernel_tensor.h"

namespace AscendC {
#define __ASCEMU_COPY(unit, To, From, Params)                                                                          \
    template <typename T> inline void DataCopy(const To<T>& dst, const From<T>& src, Params params)                    \
    { __ascemu::unit("lang.data_copy", dst, src, params); }
#define __ASCEMU_PLAIN_COPIES(To, From)                                                                                \
    __ASCEMU_COPY(move, To, From, const uint32_t)                                                                      \
    __ASCEMU_COPY(move, To, From, const DataCopyParams&)                                                               \
    template <typename T>                                                                                              \
    inline void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params,                           \
                         const DataCopyEnhancedParams& enhancedParams)                                                 \
    { __ascemu::move("lang.data_copy", dst, src, params, enhancedParams); }
#define __ASCEMU_SLICED_COPY(To, From)                                                                                 \
    template <typename T>                                                                                              \
    inline void DataCopy(const To<T>& dst, const From<T>& src, const SliceInfo dstSliceInfo[],                         \
                         const SliceInfo srcSliceInfo[], const uint32_t dimValue = 1)                                  \
    {                                                                                                                  \
        __ascemu::vector("lang.data_copy", dst, src, __ascemu::list(dstSliceInfo, dimValue),                           \
                         __ascemu::list(srcSliceInfo, dimValue), dimValue);                                            \
    }
#define __ASCEMU_CUBE_COPY(To, Params)                                                                                 \
    template <typename T, typename U>                                                                                  \
    inline void DataCopy(const To<T>& dst, const LocalTensor<U>& src, const Params& params)                            \
    { __ascemu::cube("lang.data_copy", dst, src, params); }

__ASCEMU_PLAIN_COPIES(LocalTensor, GlobalTensor)
__ASCEMU_PLAIN_COPIES(GlobalTensor, LocalTensor)
__ASCEMU_PLAIN_COPIES(LocalTensor, LocalTensor)
__ASCEMU_COPY(move, LocalTensor, GlobalTensor, const Nd2NzParams&)
__ASCEMU_COPY(vector, LocalTensor, LocalTensor, const Nd2NzParams&)
__ASCEMU_COPY(vector, GlobalTensor, LocalTensor, const Nz2NdParamsFull&)
__ASCEMU_SLICED_COPY(LocalTensor, GlobalTensor)
__ASCEMU_SLICED_COPY(GlobalTensor, LocalTensor)
__ASCEMU_CUBE_COPY(LocalTensor, DataCopyParams)
__ASCEMU_CUBE_COPY(LocalTensor, DataCopyCO12DstParams)
__ASCEMU_CUBE_COPY(GlobalTensor, DataCopyCO12DstParams)
#undef __ASCEMU_COPY
#undef __ASCEMU_PLAIN_COPIES
#undef __ASCEMU_SLICED_COPY
#undef __ASCEMU_CUBE_COPY

template <typename T, typename U, std::enable_if_t<!std::is_same_v<PrimT<T>, PrimT<U>>, bool> = true>
inline void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                     const DataCopyEnhancedParams& enhancedParams)
{ __ascemu::cube("lang.data_copy", dst, src, params, enhancedParams); }

// The forms that end in Impl take what GetPhyAddr returned.
#define __ASCEMU_PADDED_COPIES(Rows, Padding)                                                                          \
    template <typename T>                                                                                              \
    inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Rows& rows,                   \
                            const Padding& padParams)                                                                  \
    { __ascemu::vector("lang.data_copy_pad", dst, src, rows, padParams); }                                             \
    template <typename T>                                                                                              \
    inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Rows& rows)                   \
    { __ascemu::vector("lang.data_copy_pad", dst, src, rows); }                                                        \
    template <typename T>                                                                                              \
    inline void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Rows& rows,                    \
                            const Nd2NzParams& nd2nzParams)                                                            \
    { __ascemu::vector("lang.data_copy_pad", dst, src, rows, nd2nzParams); }                                           \
    template <typename T> inline void DataCopyPadGm2UBImpl(T* dst, T* src, const Rows& rows, const Padding& padParams) \
    { DataCopyPad(__ascemu_local(dst), __ascemu_global(src), rows, padParams); }                                       \
    template <typename T> inline void DataCopyPadUB2GMImpl(T* dst, T* src, const Rows& rows)                           \
    { DataCopyPad(__ascemu_global(dst), __ascemu_local(src), rows); }

template <typename T> inline LocalTensor<T> __ascemu_local(T* pointer)
{ return __ascemu::call<LocalTensor<T>>("cpp.bridge.tensors.local_at pointer dtype", uint64_t(pointer), __ascemu::type<T>); }
template <typename T> inline GlobalTensor<T> __ascemu_global(T* pointer)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}

__ASCEMU_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
__ASCEMU_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef __ASCEMU_PADDED_COPIES

template <typename T, typename U, std::enable_if_t<std::is_same_v<PrimT<T>, U> && !std::is_same_v<T, U>, bool> = true>
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& rows,
                        const DataCopyPadExtParams<U>& padParams)
{ __ascemu::vector("lang.data_copy_pad", dst, src, rows, padParams); }

template <typename T> inline void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& rows)
{ __ascemu::vector("lang.data_copy", __ascemu_local(dst), __ascemu_global(src), rows); }
template <typename T> inline void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& rows)
{ __ascemu::vector("lang.data_copy", __ascemu_global(dst), __ascemu_local(src), rows); }
template <typename T> inline void DataCopyUB2UBImpl(T* dst, T* src, const DataCopyParams& rows)
{ __ascemu::vector("lang.data_copy", __ascemu_local(dst), __ascemu_local(src), rows); }

template <typename T, TPosition pos = TPosition::MAX> inline void SetPadValue(T paddingValue)
{ __ascemu::call("lang.set_pad_value", paddingValue, pos, __ascemu::type<T>); }
}
