// The host's tilers for the Matmul object.
// paths: adv_api/matmul/{bmm_tiling,matmul_tiling_base,matmul_tilingdata}.h
// refuses: SetScaleAType SetScaleBType EnableL1BankConflictOptimise: it belongs to other Ascend chips
#pragma once
#include <algorithm>
#include <map>
#include <string>

#include "../../utils/tiling/platform/platform_ascendc.h"
#include "cube_tiling.h"

namespace optiling {
using AscendC::tiling::TCubeTiling;
}

namespace matmul_tiling {
__ASCEMU_ENUM(TPosition, int32_t, host.matmul_tiling.TPosition);
__ASCEMU_ENUM(CubeFormat, int32_t, host.matmul_tiling.CubeFormat);
__ASCEMU_ENUM(DataType, int32_t, host.matmul_tiling.DataType);
__ASCEMU_ENUM(ScheduleType, int32_t, host.matmul_tiling.ScheduleType);
__ASCEMU_ENUM(MatrixTraverse, int32_t, host.matmul_tiling.MatrixTraverse);
__ASCEMU_ENUM(MatrixMadType, int32_t, host.matmul_tiling.MatrixMadType);
__ASCEMU_ENUM(DequantType, int32_t, host.matmul_tiling.DequantType);

inline constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4, BITS_PER_BYTE = 8;
inline constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32;

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
    MatmulConfigParams(int32_t type = 1, bool cache = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse first = MatrixTraverse::NOSET, bool byVector = false)
        : mmConfigType(type), enableL1CacheUB(cache), scheduleType(schedule), traverse(first), enVecND2NZ(byVector) {}
};

#define __ASCEMU_TELLS(R, method, ...) \
    { return __ascemu::ask<R>("cpp.api.matmul_tiling.tell", *this, method, ##__VA_ARGS__); }
#define __ASCEMU_SETS(method, ...) __ASCEMU_TELLS(int32_t, method, __VA_ARGS__)
#define __ASCEMU_GETS(method, ...) \
    { return __ascemu::ask<int32_t>("cpp.api.matmul_tiling.fetch", *this, method, __VA_ARGS__); }
#define __ASCEMU_SIZES(Name, method) \
    int32_t Name(int32_t m = -1, int32_t n = -1, int32_t k = -1) __ASCEMU_SETS(method, m, n, k)
#define __ASCEMU_RANGE(Name, method)                                                                           \
    int32_t Name(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1, \
                 int32_t minK = -1) __ASCEMU_SETS(method, maxM, maxN, maxK, minM, minN, minK)
#define __ASCEMU_FIVE(Name, method) \
    int32_t Name(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e) __ASCEMU_SETS(method, a, b, c, d, e)
#define __ASCEMU_TILER(Name)                                                                                   \
    Name() { __ascemu::construct(*this, "cpp.api.matmul_tiling.make", #Name); }                                \
    explicit Name(const platform_ascendc::PlatformAscendC& ascendcPlatform) : Name(sizes(ascendcPlatform)) {}  \
    explicit Name(const PlatformInfo& platform)                                                                \
    {                                                                                                          \
        __ascemu::construct(*this, "cpp.api.matmul_tiling.make l1_bytes l0c_bytes ub_bytes l0a_bytes l0b_bytes", \
            #Name, platform.l1Size, platform.l0CSize, platform.ubSize, platform.l0ASize, platform.l0BSize);    \
    }

class MatmulApiTilingBase : public __ascemu::Object {
public:
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false)
        __ASCEMU_SETS("set_a_type", pos, type, dataType, isTrans)
    int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false)
        __ASCEMU_SETS("set_b_type", pos, type, dataType, isTrans)
    int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) __ASCEMU_SETS("set_c_type", pos, type, dataType)
    int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType)
        __ASCEMU_SETS("set_bias_type", pos, type, dataType)
    int32_t EnableBias(bool isBiasIn = false) __ASCEMU_SETS("enable_bias", isBiasIn)
    int32_t SetBias(bool isBiasIn = false) __ASCEMU_SETS("enable_bias", isBiasIn)
    int32_t SetShape(int32_t m, int32_t n, int32_t k) __ASCEMU_SETS("set_shape", m, n, k)
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) __ASCEMU_SETS("set_org_shape", m, n, k)
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) __ASCEMU_SETS("set_org_shape", m, n, ka, kb)
    __ASCEMU_SIZES(SetSingleShape, "set_single_shape")
    __ASCEMU_SIZES(SetFixSplit, "set_fix_split")
    __ASCEMU_RANGE(SetSplitRange, "set_split_range")
    __ASCEMU_FIVE(SetALayout, "set_a_layout")
    __ASCEMU_FIVE(SetBLayout, "set_b_layout")
    __ASCEMU_FIVE(SetCLayout, "set_c_layout")
    __ASCEMU_FIVE(SetBatchInfoForNormal, "set_batch_info_for_normal")
    int32_t SetBatchNum(int32_t batch) __ASCEMU_SETS("set_batch_num", batch)
    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1)
        __ASCEMU_SETS("set_buffer_space", l1Size, l0CSize, ubSize, btSize)
    int32_t SetTraverse(MatrixTraverse traverse) __ASCEMU_SETS("set_traverse", traverse)
    int32_t SetMadType(MatrixMadType madType) __ASCEMU_SETS("set_mad_type", madType)
    int32_t SetDequantType(DequantType dequantType) __ASCEMU_SETS("set_dequant_type", dequantType)
    int32_t SetSparse(bool isSparseIn = false) __ASCEMU_SETS("set_sparse", isSparseIn)
    int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool transND2NZ = true, bool transNZ2ND = true)
        __ASCEMU_SETS("set_double_buffer", a, b, c, bias, transND2NZ, transNZ2ND)
    void SetMatmulConfigParams(int32_t mmConfigTypeIn = 1, bool enableL1CacheUBIn = false,
                               ScheduleType scheduleTypeIn = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverseIn = MatrixTraverse::NOSET, bool enVecND2NZIn = false)
        __ASCEMU_TELLS(void, "set_matmul_config_params", mmConfigTypeIn, enableL1CacheUBIn, scheduleTypeIn, traverseIn,
                       enVecND2NZIn)
    void SetMatmulConfigParams(const MatmulConfigParams& p)
    { SetMatmulConfigParams(p.mmConfigType, p.enableL1CacheUB, p.scheduleType, p.traverse, p.enVecND2NZ); }

    int64_t GetTiling(TCubeTiling& tiling)
    { return __ascemu::ask<int64_t>("cpp.api.matmul_tiling.get_tiling", *this, __ascemu::out(tiling)); }
    int32_t GetBaseM() const __ASCEMU_TELLS(int32_t, "get_base_m")
    int32_t GetBaseN() const __ASCEMU_TELLS(int32_t, "get_base_n")
    int32_t GetBaseK() const __ASCEMU_TELLS(int32_t, "get_base_k")
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k)
        __ASCEMU_GETS("get_single_shape", 3, __ascemu::out(m), __ascemu::out(n), __ascemu::out(k))

protected:
    MatmulApiTilingBase() = default;

    static PlatformInfo sizes(const platform_ascendc::PlatformAscendC& platform)
    {
        using Memory = platform_ascendc::CoreMemType;
        PlatformInfo info{platform.GetSocVersion()};
        platform.GetCoreMemSize(Memory::L1, info.l1Size), platform.GetCoreMemSize(Memory::UB, info.ubSize);
        platform.GetCoreMemSize(Memory::L0_A, info.l0ASize), platform.GetCoreMemSize(Memory::L0_B, info.l0BSize);
        platform.GetCoreMemSize(Memory::L0_C, info.l0CSize);
        return info;
    }
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    __ASCEMU_TILER(MatmulApiTiling)
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    __ASCEMU_TILER(MultiCoreMatmulTiling)
    int32_t SetDim(int32_t dim) __ASCEMU_SETS("set_dim", dim)
    __ASCEMU_RANGE(SetSingleRange, "set_single_range")
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) __ASCEMU_SETS("set_align_split", m, n, k)
    void EnableMultiCoreSplitK(bool flag) __ASCEMU_TELLS(void, "enable_multi_core_split_k", flag)
    void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim)
        __ASCEMU_GETS("get_core_num", 3, __ascemu::out(dim), __ascemu::out(mDim), __ascemu::out(nDim))
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    __ASCEMU_TILER(BatchMatmulTiling)
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN)
        __ASCEMU_GETS("get_core_num", 5, __ascemu::out(dim), __ascemu::out(mDim), __ascemu::out(nDim),
                      __ascemu::out(batchCoreM), __ascemu::out(batchCoreN))
};
}  // namespace matmul_tiling

// Each raises `bufSize` to what the tiling needs, so that one record can cover several products.
#define __ASCEMU_BUFFER_SIZES(Name)                                                               \
    inline int32_t Name(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize)  \
    {                                                                                             \
        bufSize = {std::max({bufSize.ubSize, tiling.shareUbSize, 2 * tiling.transLength}),        \
                   std::max(bufSize.l1Size, tiling.shareL1Size), std::max(bufSize.l0cSize, tiling.shareL0CSize)}; \
        return 0;                                                                                 \
    }
__ASCEMU_BUFFER_SIZES(MatmulGetTmpBufSize)
__ASCEMU_BUFFER_SIZES(MatmulGetTmpBufSizeV2)
__ASCEMU_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSize)
__ASCEMU_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSizeV2)
__ASCEMU_BUFFER_SIZES(BatchMatmulGetTmpBufSize)
__ASCEMU_BUFFER_SIZES(BatchMatmulGetTmpBufSizeV2)

#undef __ASCEMU_TELLS
#undef __ASCEMU_SETS
#undef __ASCEMU_GETS
#undef __ASCEMU_SIZES
#undef __ASCEMU_RANGE
#undef __ASCEMU_FIVE
#undef __ASCEMU_TILER
#undef __ASCEMU_BUFFER_SIZES
