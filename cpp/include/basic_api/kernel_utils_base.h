// The vector unit's mask and control registers, and the helpers of AscendCUtils.
// refuses: SetSaturationStrategy GetSaturationStrategy OverrideStrategy: only later chips have it
// refuses: get_ctrl set_ctrl: use SetSaturationFlag, SetHF32Mode and the other calls that set one bit of CTRL
// refuses: vabs vadd vadds vaddrelu vand vaxpy vbitsort vbrcb vcadd vcgadd vcgmax vcgmin: a compiler intrinsic
// refuses: vcmax vcmin vcmp_* vcmpv_* vcmpvs_* vconv_* vcopy vcpadd vdiv vector_dup vexp vgather: a compiler intrinsic
// refuses: vgatherb vln vlrelu vmadd vmaddrelu vmax vmaxs vmin vmins vmla vmrgsort4 vmul vmuls: a compiler intrinsic
// refuses: vnot vor vrec vreducev2 vrelu vrsqrt vsel vshl vshr vsqrt vsub vsubrelu vtranspose: a compiler intrinsic
// refuses: scatter_vnchwconv_* set_cmpmask get_cmpmask set_deqscale set_va_reg_sb: a compiler intrinsic
#pragma once
#include "kernel_base_types.h"
#include "kernel_tensor.h"

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

inline void set_mask_count() { __ascemu::call("lang.set_mask_count"); }
inline void set_mask_norm() { __ascemu::call("lang.set_mask_norm"); }
inline void set_vector_mask(uint64_t high, uint64_t low)
{ __ascemu::call("lang.set_vector_mask", high, low, __ascemu::type<uint16_t>); }
inline int64_t get_rsvd_cnt() { return __ascemu::ask<int64_t>("lang.get_gather_mask_remain_count"); }
inline int64_t get_acc_val()
{ return __ascemu::ask<int64_t>("lang.get_reduce_repeat_sum_spr", __ascemu::type<int64_t>); }

namespace AscendC {
__ASCEMU_ENUM(MaskMode, uint8_t, lang.MaskMode);
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { __ascemu::call("lang.reset_mask"); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
inline void SetVectorMask(const uint64_t maskHigh, const uint64_t maskLow)
{ __ascemu::call("lang.set_vector_mask", maskHigh, maskLow, __ascemu::type<PrimT<T>>, mode); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
inline void SetVectorMask(int32_t len) { __ascemu::call("lang.set_vector_mask", len, __ascemu::type<PrimT<T>>, mode); }

template <SaturationMode mode>
inline void SetSaturationFlag(bool enableSat) { __ascemu::call("cpp.api.vector.set_saturation_flag", mode, enableSat); }
template <SaturationMode mode>
inline bool GetSaturationFlag() { return __ascemu::ask<bool>("cpp.api.vector.get_saturation_flag", mode); }
template <int8_t startBit, int8_t endBit>
inline void SetCtrlSpr(int64_t value) { __ascemu::call("cpp.api.vector.set_control", startBit, endBit, value); }
template <int8_t startBit, int8_t endBit>
inline int64_t GetCtrlSpr() { return __ascemu::ask<int64_t>("cpp.api.vector.get_control", startBit, endBit); }
template <int8_t startBit, int8_t endBit>
inline void ResetCtrlSpr() { SetCtrlSpr<startBit, endBit>(1); }

struct IntriInfo {
    uint32_t c0Count = 0, repeat = 0, repeatRounding = 0, repeatRemaining = 0, tail = 0;
};

class AscendCUtils {
public:
    static int32_t GetBitSize(int32_t byteSize) { return 8 * byteSize; }
    static int32_t GetC0Size() { return 32; }
    static int32_t GetC0Count(const int32_t dtypeSize) { return 32 / dtypeSize; }
    static int32_t GetDefaultBlockNum() { return 8; }
    static int64_t GetRsvdCnt() { return get_rsvd_cnt(); }
    static void SetOverflow(uint64_t ctrlValue) { SetCtrlSpr<48, 48>(ctrlValue == 1); }

    template <typename T, bool isSetMask = true>
    static void SetMask(const uint64_t& maskHigh, const uint64_t& maskLow)
    { if (isSetMask) SetVectorMask<T>(maskHigh, maskLow); }
    template <typename T, bool isSetMask = true>
    static void SetMask(int32_t len) { if (isSetMask) SetVectorMask<T>(len); }
    template <bool isSetMask = true>
    static void ResetMask() { if (isSetMask) AscendC::ResetMask(); }
    template <typename T>
    static void SetMaskCount() { set_mask_count(); }
    template <typename T>
    static void SetMaskNorm() { set_mask_norm(); }

    // Splits a count into instructions of 255 repeats, the repeats that remain, and a part of a repeat.
    template <bool isInt4 = false>
    static IntriInfo CalIntriInfo(const uint32_t dtypeSize, const uint32_t count, uint32_t repStride = 8)
    {
        const uint32_t perBlock = isInt4 ? 64 : 32 / dtypeSize, width = perBlock * repStride, whole = count / width;
        return {perBlock, whole, whole / 255, whole % 255, count % width};
    }
};
}  // namespace AscendC
