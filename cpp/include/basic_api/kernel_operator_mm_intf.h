// LoadData, Fill and Mmad, and their registers.
// paths: basic_api/kernel_operator_{gemm,conv2d,mm_bitmode}_intf.h basic_api/kernel_struct_conv2d.h
// refuses: LoadDataWithStride SetLoadDataRepeatWithStride MmadMx: it belongs to another chip
// refuses: LoadUnzipIndex LoadDataUnzip BroadCastVecToMM: it belongs to another chip
// refuses: Gemm Conv2D GetGemmTiling GetConv2dTiling: it is deprecated; use Matmul, or LoadData and Mmad
#pragma once
#include "kernel_struct_aipp.h"
#include "kernel_struct_mm.h"
#include "kernel_tensor.h"

namespace AscendC {
enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

#define __ASCEMU_SAME(A, B) std::enable_if_t<std::is_same_v<PrimT<A>, B>, bool> = true
#define __ASCEMU_LOAD(Name, target, From, Params)                                                                      \
    template <typename T> inline void Name(const LocalTensor<T>& dst, const From<T>& src, const Params& params)        \
    { __ascemu::cube(target, dst, src, params); }
#define __ASCEMU_LOAD_3D(Name, Params)                                                                                 \
    template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>,   \
              __ASCEMU_SAME(T, U)>                                                                                     \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params<U>& params)                    \
    {                                                                                                                  \
        constexpr bool featureMap = config.isSetFMatrix, padding = config.isSetPadding;                                \
        __ascemu::cube("lang.load_data is_set_fmatrix is_set_padding", dst, src, params, featureMap, padding);         \
    }
#define __ASCEMU_LOADS(Name)                                                                                           \
    __ASCEMU_LOAD(Name, "lang.load_data", LocalTensor, LoadData2DParams)                                               \
    __ASCEMU_LOAD(Name, "lang.load_data", GlobalTensor, LoadData2DParams)                                              \
    __ASCEMU_LOAD(Name, "lang.load_data", LocalTensor, LoadData2DParamsV2)                                             \
    __ASCEMU_LOAD(Name, "lang.load_data", GlobalTensor, LoadData2DParamsV2)                                            \
    __ASCEMU_LOAD(Name, "lang.load_data", LocalTensor, LoadData3DParamsV2Pro)                                          \
    __ASCEMU_LOAD_3D(Name, LoadData3DParamsV1)                                                                         \
    __ASCEMU_LOAD_3D(Name, LoadData3DParamsV2)
#define __ASCEMU_FILL(Name)                                                                                            \
    template <typename T, typename U = PrimT<T>, __ASCEMU_SAME(T, U)>                                                  \
    inline void Name(const LocalTensor<T>& dst, const InitConstValueParams<U>& params)                                 \
    { __ascemu::cube("lang.init_const_value", dst, params); }
#define __ASCEMU_MMAD(Name)                                                                                            \
    template <typename T, typename U, typename S>                                                                      \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,                \
                     const MmadParams& params)                                                                         \
    { __ascemu::cube("lang.mmad", dst, fm, filter, params); }                                                          \
    template <typename T, typename U, typename S, typename V>                                                          \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,                \
                     const LocalTensor<V>& bias, const MmadParams& params)                                             \
    { __ascemu::cube("lang.mmad", dst, fm, filter, bias, params); }

__ASCEMU_LOADS(LoadData)
__ASCEMU_LOADS(LoadDataImpl)
__ASCEMU_LOAD(LoadDataWithTranspose, "lang.load_data_with_transpose", LocalTensor, LoadData2dTransposeParams)
__ASCEMU_LOAD(LoadDataWithTranspose, "lang.load_data_with_transpose", LocalTensor, LoadData2dTransposeParamsV2)
__ASCEMU_FILL(Fill)
__ASCEMU_FILL(InitConstValue)
__ASCEMU_MMAD(Mmad)
__ASCEMU_MMAD(MmadImpl)

template <const IsResetLoad3dConfig& config>
inline void LoadData(const LocalTensor<bfloat16_t>& dst, const LocalTensor<bfloat16_t>& src,
                     const LoadData3DParamsV2<bfloat16_t>& params)
{ LoadData<bfloat16_t, config>(dst, src, params); }

template <typename T = int8_t, typename U = uint8_t, __ASCEMU_SAME(T, int8_t), __ASCEMU_SAME(U, uint8_t)>
inline void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                               const LoadData2DParams& params)
{ __ascemu::cube("lang.load_data_with_sparse", dst, src, idx, params); }

template <typename T = int32_t, typename U = int8_t, __ASCEMU_SAME(T, int32_t), __ASCEMU_SAME(U, int8_t)>
inline void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                           const MmadParams& params)
{ __ascemu::cube("lang.mmad_with_sparse", dst, fm, filter, params); }

template <typename T> inline void LoadImageToLocal(const LocalTensor<T>& dst, const LoadImageToLocalParams& params)
{ __ascemu::cube("lang.load_image_to_local", dst, params); }

#undef __ASCEMU_SAME
#undef __ASCEMU_LOAD
#undef __ASCEMU_LOAD_3D
#undef __ASCEMU_LOADS
#undef __ASCEMU_FILL
#undef __ASCEMU_MMAD

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& mode)
{ __ascemu::call("lang.set_fmatrix", l1H, l1W, __ascemu::list(padList, 4), mode); }
inline void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4])
{ SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT); }
inline void Load3DSetFMatrixBCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4])
{ SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_RIGHT); }
template <typename T> inline void SetLoadDataPaddingValue(const T padValue)
{ __ascemu::call("lang.set_load_data_padding_value", padValue); }
template <typename T> inline void Load3DSetPaddingCal(const T padValue) { SetLoadDataPaddingValue(padValue); }
inline void SetLoadDataBoundary(uint32_t boundary) { __ascemu::call("lang.set_load_data_boundary", boundary); }
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params)
{ __ascemu::call("lang.set_load_data_repeat", params); }

inline void SetHF32Mode(bool on) { __ascemu::call("lang.set_hf32_mode", on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool on) { __ascemu::call("lang.set_hf32_trans_mode", on); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
inline void SetMMLayoutTransform(bool rowMajor) { __ascemu::call("lang.set_mm_layout_transform", rowMajor); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }
}
