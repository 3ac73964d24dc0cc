// Changes of layout.
// paths: adv_api/transpose/{transdata,kernel_operator_confusion_transpose_intf}.h
#pragma once
#include "../../basic_api/kernel_operator_layout.h"
#include "../../basic_api/kernel_struct_transpose.h"
#include "../../kernel_tiling/kernel_tiling.h"
#include "../utils/overloads.h"
#include "transdata_common.h"

namespace __ascemu {
// The five extents of whichever of TransData's layouts is NCDHW.
template <bool isSource, typename Params>
struct Ncdhw {
    const Params& params;
    template <size_t... axis, typename Shape>
    static void send(const Shape& shape)
    {
        const int64_t extents[] = {int64_t(AscendC::Std::get<axis>(shape))...};
        put(extents);
    }
    void __ascemu_put() const
    {
        if constexpr (isSource) send<0, 1, 2, 3, 4>(params.srcLayout.GetShape());
        else send<0, 1, 2, 3, 4>(params.dstLayout.GetShape());
    }
};
}  // namespace __ascemu

namespace AscendC {
#define __ASCEMU_TRANSPOSE(Name)                                                                                      \
    __ASCEMU_LIBRARY((template <typename T> inline void Name), (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                     (, TransposeType transposeType, const ConfusionTransposeTiling& tiling), "lang.adv.transpose",   \
                     dst, src, transposeType, tiling)
__ASCEMU_TRANSPOSE(Transpose)
__ASCEMU_TRANSPOSE(ConfusionTranspose)
#undef __ASCEMU_TRANSPOSE

__ASCEMU_LIBRARY((template <const TransDataConfig& config, typename T, typename U, typename S> inline void TransData),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src), (, const TransDataParams<U, S>& params),
                 "lang.adv.trans_data", dst, src,
                 __ascemu::Ncdhw<config.srcFormat == DataFormat::NCDHW, TransDataParams<U, S>>{params},
                 config.srcFormat, config.dstFormat)
}  // namespace AscendC
