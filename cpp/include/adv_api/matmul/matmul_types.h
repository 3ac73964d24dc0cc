// What a Matmul object is declared with: its matrices' types, its callbacks and its policy.
// refuses: MatmulTypeWithScale MatmulWithScalePolicy SplitMMatmulPolicy SplitNMatmulPolicy: only later chips have it
// refuses: MATMUL_MODULE* MATMUL_USE_MODULE* MATMUL_ALLOW_USING*: a policy cannot replace the Matmul object's modules
// refuses: CubeInBuffer* CubeOutBuffer CopyCubeIn* CopyCubeOut: a policy cannot replace the Matmul object's modules
// refuses: MatmulShapeInfo MatmulShapeTiling MatmulTensorInfo*: a policy cannot replace the Matmul object's modules
// refuses: MatmulUserDefineInfo MatmulSubBlockInfo MatmulScheduler: a policy cannot replace the Matmul object's modules
#pragma once
#include "matmul_config.h"

namespace AscendC {
template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
    __ASCEMU_DESCRIBE("cpp.api.matmul.matrix", POSITION, FORMAT, __ascemu::type<TYPE>, ISTRANS, LAYOUT, IBSHARE, false)
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
    __ASCEMU_DESCRIBE("cpp.api.matmul.matrix", POSITION, FORMAT, __ascemu::type<TYPE>, ISTRANS, LAYOUT, IBSHARE, true)
};

enum class InputTypeTag : uint8_t { A, B, C, scaleA, scaleB };
#define __ASCEMU_TAGGED(Name, tag)                                            \
    template <class INPUT_TYPE, typename TRANS_TYPE = typename INPUT_TYPE::T> \
    struct Name : INPUT_TYPE {                                                \
        using TRANS_T = TRANS_TYPE;                                           \
        static constexpr InputTypeTag TAG = InputTypeTag::tag;                \
    }
__ASCEMU_TAGGED(MatmulInputAType, A);
__ASCEMU_TAGGED(MatmulInputBType, B);
__ASCEMU_TAGGED(MatmulInputCType, C);
#undef __ASCEMU_TAGGED

template <typename T>
struct GetMmDstType {
    using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

struct DataCopyOutParams {
    __ASCEMU_FIELDS(DataCopyOutParams, lang.adv.matmul.declarations.DataCopyOutParams);
};
}  // namespace AscendC

namespace __ascemu {
using MatmulCopyIn = void (*)(const AscendC::LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);
using MatmulCopyOut = void (*)(const void*, const AscendC::LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
}  // namespace __ascemu

namespace AscendC {
template <__ascemu::MatmulCopyOut DataCopyOut = nullptr, __ascemu::MatmulCopyIn CopyA1 = nullptr,
          __ascemu::MatmulCopyIn CopyB1 = nullptr>
struct MatmulCallBackFunc {
    static constexpr __ascemu::MatmulCopyOut DataCopyOutPtr = DataCopyOut;
    static constexpr __ascemu::MatmulCopyIn CopyA1Ptr = CopyA1, CopyB1Ptr = CopyB1;
};

namespace Impl {
inline constexpr int32_t QUEUE_DEPTH = 1;
}
}  // namespace AscendC

namespace __ascemu {
// The name of a policy that the library has, or null for a program's own.
template <template <const auto&, class...> class Policy>
inline constexpr const char* policy_name = nullptr;
}  // namespace __ascemu

#define __ASCEMU_POLICY(Name)                                                          \
    namespace AscendC::Impl::Detail { template <const auto&, class...> struct Name {}; } \
    template <> inline constexpr const char* __ascemu::policy_name<AscendC::Impl::Detail::Name> = #Name
__ASCEMU_POLICY(MatmulPolicy);
__ASCEMU_POLICY(TrianUpperMatmulPolicy);
__ASCEMU_POLICY(TrianLowerMatmulPolicy);
__ASCEMU_POLICY(NBuffer33MatmulPolicy);
#undef __ASCEMU_POLICY

#define MATMUL_POLICY_TEMPLATE_OF(name) template <const auto&, typename...> class name
#define MATMUL_POLICY_DEFAULT_OF(policy) MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = ::AscendC::Impl::Detail::policy

namespace matmul = AscendC;
