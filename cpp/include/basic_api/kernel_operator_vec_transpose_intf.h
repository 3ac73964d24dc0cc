// Transposes of a 16 by 16 square, of channels, and of sixteen blocks at a time.
#pragma once
#include "kernel_struct_transpose.h"
#include "kernel_tensor.h"

namespace AscendC {
template <typename T>
inline void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src)
{ __ascemu::vector("lang.transpose", dst, src); }
template <typename T>
inline void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
                      const TransposeParamsExt& transposeParams)
{ __ascemu::vector("lang.transpose", dst, src, sharedTmpBuffer, transposeParams); }

template <typename T>
inline void TransDataTo5HD(const LocalTensor<T> dstList[16], const LocalTensor<T> srcList[16],
                           const TransDataTo5HDParams& nchwconvParams)
{
    __ascemu::vector("lang.trans_data_to_5hd", __ascemu::list(dstList, 16), __ascemu::list(srcList, 16),
                     nchwconvParams);
}
template <typename T>
inline void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                           const TransDataTo5HDParams& nchwconvParams)
{ __ascemu::vector("lang.trans_data_to_5hd", dst, src, nchwconvParams, __ascemu::type<PrimT<T>>); }
template <typename T>
inline void TransDataTo5HD(const uint64_t dstList[16], const uint64_t srcList[16],
                           const TransDataTo5HDParams& nchwconvParams)
{
    __ascemu::vector("cpp.api.vector.trans_data_at", __ascemu::type<PrimT<T>>, __ascemu::list(dstList, 16),
                     __ascemu::list(srcList, 16), nchwconvParams);
}

template <typename T>
inline void TransDataTo5HDImpl(uint64_t dstList[16], uint64_t srcList[16], const TransDataTo5HDParams& params)
{ TransDataTo5HD<T>(dstList, srcList, params); }
template <typename T>
inline void TransDataTo5HDImpl(T* dstList[16], T* srcList[16], const TransDataTo5HDParams& params)
{
    __ascemu::vector("cpp.api.vector.trans_data_at", __ascemu::type<T>, __ascemu::list(dstList, 16),
                     __ascemu::list(srcList, 16), params);
}
}  // namespace AscendC
