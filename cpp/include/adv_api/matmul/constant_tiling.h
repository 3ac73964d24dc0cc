// A Matmul tiling that is fixed at compile time. The object works out the fields that are left at -1.
#pragma once
#include "matmul_config.h"

namespace __ascemu {
// The sizes in a tuple of constants: along M, along N, and along K in A and in B.
template <class Shape>
struct Extents;
template <template <class...> class Tuple, class... Sizes>
struct Extents<Tuple<Sizes...>> {
    static constexpr int32_t all[sizeof...(Sizes)] = {int32_t(Sizes::value)...};
    static constexpr int32_t m = all[0], n = all[1], ka = all[2], kb = all[sizeof...(Sizes) - 1];
};

// How many blocks of `elements` of T fit L0A or L0B, up to two.
template <class T>
constexpr int32_t l0_buffers(uint32_t elements)
{
    return elements * (std::is_same_v<T, AscendC::int4b_t> ? 4 : 8 * sizeof(T)) / 8 <= 32 * 1024 ? 2 : 1;
}
}  // namespace __ascemu

namespace AscendC {
namespace Impl {
inline constexpr int32_t L1_SIZE = 512 * 1024;
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = Impl::L1_SIZE)
{
    MatmulApiStaticTiling tiling{};
    tiling.cfg = mmCFG;
    if (!mmCFG.basicM || !mmCFG.basicN || !mmCFG.basicK) return tiling;
    tiling.baseM = mmCFG.basicM, tiling.baseN = mmCFG.basicN, tiling.baseK = mmCFG.basicK;
    tiling.dbL0A = __ascemu::l0_buffers<typename A_TYPE::T>(mmCFG.basicM * mmCFG.basicK);
    tiling.dbL0B = __ascemu::l0_buffers<typename B_TYPE::T>(mmCFG.basicN * mmCFG.basicK);
    tiling.isBias = mmCFG.enableSetBias;
    if (!mmCFG.singleCoreM || !mmCFG.singleCoreN || !mmCFG.singleCoreK) return tiling;
    tiling.M = tiling.singleCoreM = mmCFG.singleCoreM;
    tiling.N = tiling.singleCoreN = mmCFG.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = mmCFG.singleCoreK;
    tiling.stepM = tiling.stepN = 1, tiling.shareL1Size = l1Size;
    return tiling;
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, class SingleShape, class L1Shape, class BaseShape>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = Impl::L1_SIZE)
{
    using Share = __ascemu::Extents<SingleShape>;
    using Panel = __ascemu::Extents<L1Shape>;
    using Block = __ascemu::Extents<BaseShape>;
    if (!Panel::m || !Panel::n || !Panel::ka || !Panel::kb)
        return GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(mmCFG, l1Size);
    MatmulConfig sized = mmCFG;
    MatmulShapeParams{Share::m, Share::n, Share::ka, Block::m, Block::n, Block::ka}.__ascemu_apply(sized);
    MatmulApiStaticTiling tiling = GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(sized, l1Size);
    auto blocks = [](int32_t panel, int32_t block) { return (panel + block - 1) / block; };
    tiling.cfg = mmCFG, tiling.Kb = Share::kb, tiling.iterateOrder = 0, tiling.dbL0C = 1;
    tiling.stepM = blocks(Panel::m, Block::m), tiling.stepKa = blocks(Panel::ka, Block::ka);
    tiling.stepN = blocks(Panel::n, Block::n), tiling.stepKb = blocks(Panel::kb, Block::ka);
    tiling.depthA1 = 2 * tiling.stepM * tiling.stepKa, tiling.depthB1 = 2 * tiling.stepN * tiling.stepKb;
    return tiling;
}
}  // namespace AscendC

// The device's compiler offers this for building a constant tiling from its bytes.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes)
{
    struct { uint8_t bytes[sizeof(T)]; } copy{};
    for (size_t i = 0; i < sizeof(T); ++i) copy.bytes[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}
