// Conversions between integers and floating point, with a scale and an offset.
// paths: adv_api/quantization/ascend_{antiquant,dequant,quant}{,_utils}.h adv_api/quantization/quantize_utils.h
// paths: adv_api/quantization/{antiquantize,dequantize,quantize}.h
// paths: adv_api/quantization/kernel_operator_{ascend_{antiquant,dequant,quant},{anti,de,}quantize}_intf.h
// refuses: Quantize* Dequantize* AntiQuantize* AscendQuantPolicy AscendQuantParam: only later chips have it
// refuses: AscendDeQuant* AscendAntiQuantConfig AscendAntiQuantPolicy AscendAntiQuantParam: only later chips have it
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
struct AscendQuantConfig {
    __ASCEMU_FIELDS(AscendQuantConfig, lang.adv.QuantConfig);
    AscendQuantConfig() = default;
    __ASCEMU_CONSTRUCTOR(AscendQuantConfig, 4)
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {0, 0, 0, 0};

// The arguments after `keywords` are the counts that they name.
#define __ASCEMU_QUANT(factors, counts, keywords, ...)                                                                \
    __ASCEMU_LIBRARY(__ASCEMU_QUANT_HEAD, (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src),                \
                     (, __ASCEMU_OPEN factors), "lang.adv.quant reuse_source config", dst, src, scale, offset,        \
                     isReuseSource, config)                                                                           \
    __ASCEMU_LIBRARY(__ASCEMU_QUANT_HEAD, (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src),                \
                     (, __ASCEMU_OPEN factors, __ASCEMU_OPEN counts), "lang.adv.quant reuse_source config " keywords, \
                     dst, src, scale, offset, isReuseSource, config, __VA_ARGS__)
#define __ASCEMU_QUANT_HEAD                                                                                      \
    (template <typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> \
     inline void AscendQuant)
__ASCEMU_QUANT((const float scale, const float offset), (const uint32_t calCount), "count", calCount)
__ASCEMU_QUANT((const LocalTensor<T>& scale, const T offset), (const uint32_t scaleCount, const uint32_t calCount),
               "scale_count count", scaleCount, calCount)
__ASCEMU_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset),
               (const uint32_t scaleCount, const uint32_t offsetCount, const uint32_t calCount),
               "scale_count offset_count count", scaleCount, offsetCount, calCount)
#undef __ASCEMU_QUANT
#undef __ASCEMU_QUANT_HEAD

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
    __ASCEMU_FIELDS(DequantParams, lang.adv.DequantParams);
};

#define __ASCEMU_DEQUANT(Scale, after, extent)                                                                       \
    __ASCEMU_LIBRARY((template <typename dstT, typename scaleT,                                                      \
                                DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW> inline void AscendDequant), \
                     (const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, const Scale deqScale), after,   \
                     "lang.adv.dequant multi_row", dst, src, deqScale, extent,                                       \
                     mode == DeQuantMode::DEQUANT_WITH_MULTI_ROW)
__ASCEMU_DEQUANT(LocalTensor<scaleT>&, (, DequantParams params), params)
__ASCEMU_DEQUANT(LocalTensor<scaleT>&, (, const uint32_t calCount), calCount)
__ASCEMU_DEQUANT(LocalTensor<scaleT>&, (), nullptr)
__ASCEMU_DEQUANT(scaleT, (, DequantParams params), params)
#undef __ASCEMU_DEQUANT

struct AntiQuantShapeInfo {
    __ASCEMU_FIELDS(AntiQuantShapeInfo, lang.adv.AntiQuantShapeInfo);
};

#define __ASCEMU_ANTIQUANT(declare, offset, ...)                                                           \
    declare((template <typename In, typename Out, bool isTranspose> inline void AscendAntiQuant),          \
            (const LocalTensor<Out>& dst, const LocalTensor<In>& src, __VA_ARGS__),                        \
            (, const uint32_t k, const AntiQuantShapeInfo& shapeInfo = {}),                                \
            "lang.adv.antiquant shape_info is_transpose", dst, src, offset, scale, k, shapeInfo, isTranspose)
__ASCEMU_ANTIQUANT(__ASCEMU_LIBRARY, offset, const LocalTensor<Out>& offset, const LocalTensor<Out>& scale)
__ASCEMU_ANTIQUANT(__ASCEMU_LIBRARY, offset, const Out offset, const Out scale)
__ASCEMU_ANTIQUANT(__ASCEMU_WITH_SCRATCH, nullptr, const LocalTensor<Out>& scale)
__ASCEMU_ANTIQUANT(__ASCEMU_WITH_SCRATCH, nullptr, const Out scale)
#undef __ASCEMU_ANTIQUANT
}  // namespace AscendC
