// Fixpipe, and the registers that a DataCopy from L0C reads.
// refuses: SetFixPipeClipRelu SetFixPipeAddr: it belongs to another chip
#pragma once
#include "kernel_struct_fixpipe.h"
#include "kernel_tensor.h"

namespace AscendC {
#define __ASCEMU_FIXPIPE(To)                                                                                           \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                     \
    inline void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params)                  \
    { __ascemu::cube("lang.fixpipe", dst, src, params, FixpipeConfig(config)); }                                       \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t,              \
              std::enable_if_t<std::is_same_v<PrimT<S>, uint64_t>, bool> = true>                                       \
    inline void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,              \
                        const FixpipeParamsV220& params)                                                               \
    { __ascemu::cube("lang.fixpipe", dst, src, cbufWorkspace, params, FixpipeConfig(config)); }                        \
    template <typename T, typename U, typename S = PrimT<U>,                                                           \
              std::enable_if_t<std::is_same_v<PrimT<U>, S>, bool> = true>                                              \
    inline void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const FixpipeParams<S>& params)                   \
    { __ascemu::cube("cpp.api.cube.fixpipe_in_bursts", dst, src, params); }                                            \
    template <typename T, typename U, typename S, typename V = PrimT<U>,                                               \
              std::enable_if_t<std::is_same_v<PrimT<U>, V>, bool> = true>                                              \
    inline void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,              \
                        const FixpipeParams<V>& params)                                                                \
    {                                                                                                                  \
        const auto scales = cbufWorkspace.template ReinterpretCast<uint64_t>();                                        \
        __ascemu::cube("cpp.api.cube.fixpipe_in_bursts", dst, src, params, scales);                                    \
    }
__ASCEMU_FIXPIPE(GlobalTensor)
__ASCEMU_FIXPIPE(LocalTensor)
#undef __ASCEMU_FIXPIPE

template <typename T, bool setRelu = false>
inline void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false)
{ __ascemu::call("cpp.api.cube.set_fix_pipe_config", preData, isUnitFlag, setRelu); }
// No mode of this chip reads a tensor of ReLU slopes.
template <typename T>
inline void SetFixPipeConfig(const LocalTensor<T>& /* reluPre */, const LocalTensor<T>& quantPre,
                             bool isUnitFlag = false)
{ SetFixPipeConfig(quantPre, isUnitFlag); }

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride)
{ __ascemu::call("lang.set_fixpipe_nz2nd_flag", ndNum, srcNdStride, dstNdStride); }
inline void SetFixpipePreQuantFlag(uint64_t config) { __ascemu::call("lang.set_fix_pipe_pre_quant_flag", config); }
inline void SetNdParaImpl(uint64_t config) { SetFixpipeNz2ndFlag(config, config >> 16, config >> 32); }
inline void SetQuantPreImpl(uint64_t config) { SetFixpipePreQuantFlag(config); }
}
