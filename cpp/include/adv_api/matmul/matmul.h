// The Matmul object.
// paths: adv_api/matmul/matmul_client.h lib/matrix/matmul/matmul.h
// refuses: SetAntiQuantScalar SetAntiQuantVector SetTensorScaleA SetTensorScaleB: it belongs to other Ascend chips
#pragma once
#include "../../basic_api/kernel_rounding.h"
#include "constant_tiling.h"
#include "matmul_types.h"

namespace __ascemu {
// `client` is for a vector core, which asks the cube core; otherwise the cube core makes the calls itself.
template <bool client, class A, class B, class C, class Bias, const auto& config, class Callbacks,
          MATMUL_POLICY_TEMPLATE_OF(Policy)>
class Matmul : public Object {
    template <class T> using Global = AscendC::GlobalTensor<T>;
    template <class T> using Local = AscendC::LocalTensor<T>;
    using DstT = typename C::T;

    static void mark()
    {
        uses<Unit::cube>();
        if constexpr (client) uses<Unit::vector>();
    }

    static void copy_out(const void* to, Local<int8_t> l0c, AscendC::DataCopyOutParams tile, uint64_t x, uint64_t y)
    {
        if constexpr (Callbacks::DataCopyOutPtr != nullptr) Callbacks::DataCopyOutPtr(to, l0c, &tile, x, y);
    }

// The calls that compute wait: a callback may run during them, and the scalar unit may read the result after them.
#define __ASCEMU_SETS(method, ...) { mark(), call("lang.adv.Matmul." method, *this, ##__VA_ARGS__); }
#define __ASCEMU_WAITS(R, target, ...) { return mark(), ask<R>(target, *this, ##__VA_ARGS__); }
#define __ASCEMU_DOES(method, ...) __ASCEMU_WAITS(void, "lang.adv.Matmul." method, ##__VA_ARGS__)
#define __ASCEMU_STRIDES uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0
#define __ASCEMU_BATCH uint32_t batchA, uint32_t batchB, bool enSequentialWrite
#define __ASCEMU_EITHER(Tensor)                                                                                       \
    void SetTensorA(const Tensor<typename A::T>& a, bool isTransposeA = false)                                        \
        __ASCEMU_SETS("set_tensor_a", a, isTransposeA)                                                                \
    void SetTensorB(const Tensor<typename B::T>& b, bool isTransposeB = false)                                        \
        __ASCEMU_SETS("set_tensor_b", b, isTransposeB)                                                                \
    void SetBias(const Tensor<typename Bias::T>& bias) __ASCEMU_SETS("set_bias", bias)                                \
    void SetQuantVector(const Tensor<uint64_t>& quantTensor) __ASCEMU_SETS("set_quant_vector", quantTensor)           \
    template <bool sync = true, bool waitIterateBatch = false>                                                        \
    void IterateBatch(const Tensor<DstT>& c, __ASCEMU_BATCH, __ASCEMU_STRIDES, bool enPartialSum = false,             \
                      uint8_t enAtomic = 0)                                                                           \
        __ASCEMU_WAITS(void, "cpp.api.matmul.iterate_batch", c, batchA, batchB, enSequentialWrite, matrixStrideA,     \
                       matrixStrideB, matrixStrideC, enPartialSum, enAtomic, sync, waitIterateBatch)
#define __ASCEMU_GET_BATCH(Name)                                                                                      \
    template <bool sync = true>                                                                                       \
    Global<DstT> Name(__ASCEMU_BATCH = false)                                                                         \
        __ASCEMU_WAITS(Global<DstT>, "lang.adv.Matmul.get_batch_tensor_c", batchA, batchB, enSequentialWrite, sync)   \
    template <bool sync = true>                                                                                       \
    void Name(const Local<DstT>& c, __ASCEMU_BATCH = false)                                                           \
        __ASCEMU_DOES("get_batch_tensor_c", c, batchA, batchB, enSequentialWrite, sync)

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;

    Matmul()
    {
        construct(*this, "cpp.api.matmul.make", type<A>, type<B>, type<C>, type<Bias>, AscendC::ToMatmulConfig(config),
                  config, policy_name<Policy>, type<Callbacks>, Callbacks::DataCopyOutPtr ? &copy_out : nullptr,
                  Callbacks::CopyA1Ptr, Callbacks::CopyB1Ptr);
    }

    void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* tpipe = nullptr)
    {
        mark();
        if constexpr (!client) call("lang.calling.cube_only.set_cube_only");
        call("lang.adv.Matmul.init", *this, cubeTiling, tpipe);
    }

    __ASCEMU_EITHER(Global)
    __ASCEMU_EITHER(Local)
    void SetTensorA(typename A::T aScalar) __ASCEMU_SETS("set_tensor_a", aScalar)
    void SetTensorB(typename B::T bScalar) __ASCEMU_SETS("set_tensor_b", bScalar)
    void SetOrgShape(int orgM, int orgN, int orgK) __ASCEMU_SETS("set_org_shape", orgM, orgN, orgK)
    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0)
        __ASCEMU_SETS("set_org_shape", orgM, orgN, orgKa, orgKb, orgKc)
    void SetSingleShape(int singleM, int singleN, int singleK)
        __ASCEMU_SETS("set_single_shape", singleM, singleN, singleK)
    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) __ASCEMU_SETS("set_tail", tailM, tailN, tailK)
    void DisableBias() __ASCEMU_SETS("disable_bias")
    void ClearBias() __ASCEMU_SETS("disable_bias")
    void SetQuantScalar(uint64_t quantScalar) __ASCEMU_SETS("set_quant_scalar", quantScalar)
    void SetSparseIndex(const Global<uint8_t>& indexGlobal) __ASCEMU_SETS("set_sparse_index", indexGlobal)
    void SetBatchNum(int32_t batchA, int32_t batchB) __ASCEMU_SETS("set_batch_num", batchA, batchB)
    void SetHF32(bool enableHF32 = false, int32_t transMode = 0) __ASCEMU_SETS("set_hf32", enableHF32, transMode)
    void SetUserDefInfo(uint64_t tilingPtr) __ASCEMU_SETS("set_user_def_info", tilingPtr)
    void SetSelfDefineData(uint64_t dataPtr) __ASCEMU_SETS("set_self_define_data", dataPtr)
    void SetSubBlockIdx(uint8_t subBlockIdx) __ASCEMU_SETS("set_sub_block_idx", subBlockIdx)
    uint8_t GetSubBlockIdx() __ASCEMU_WAITS(uint8_t, "lang.adv.Matmul.get_sub_block_idx")
    void SetLocalWorkspace(const Local<uint8_t>& tmpBuffer) __ASCEMU_SETS("set_local_workspace", tmpBuffer)
    template <class T> void SetWorkspace(const Global<T>& addr) __ASCEMU_SETS("set_workspace", addr)
    template <class T> void SetWorkspace(const T* addr, int size) __ASCEMU_SETS("set_workspace", gm(addr), size)
    void End() __ASCEMU_SETS("end")

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false) __ASCEMU_WAITS(bool, "cpp.api.matmul.iterate", enPartialSum, sync)
    template <bool sync = true, typename T>
    bool Iterate(bool enPartialSum, const Local<T>& localCmatrix)
        __ASCEMU_WAITS(bool, "cpp.api.matmul.iterate", enPartialSum, sync, localCmatrix)
    template <bool sync = true>
    void IterateAll(const Global<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false)
        __ASCEMU_DOES("iterate_all", c, enAtomic, sync, enSequentialWrite, waitIterateAll, fakeMsg)
    template <bool sync = true>
    void IterateAll(const Local<DstT>& c, uint8_t enAtomic = 0) __ASCEMU_DOES("iterate_all", c, enAtomic, sync)
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(uint32_t batchLoop, __ASCEMU_BATCH, __ASCEMU_STRIDES, bool enPartialSum = false,
                       uint8_t enAtomic = 0)
        __ASCEMU_DOES("iterate_n_batch", batchLoop, batchA, batchB, enSequentialWrite, matrixStrideA, matrixStrideB,
                      matrixStrideC, sync, waitIterateBatch, enPartialSum, enAtomic)
    void WaitIterateAll() __ASCEMU_DOES("wait_iterate_all")
    void WaitIterateBatch() __ASCEMU_DOES("wait_iterate_batch")

    template <bool sync = true>
    void GetTensorC(const Global<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false)
        __ASCEMU_DOES("get_tensor_c", c, enAtomic, enSequentialWrite, sync)
    template <bool sync = true, bool doPad = false>
    void GetTensorC(const Local<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, uint32_t height = 0,
                    uint32_t width = 0, uint32_t srcGap = 0, uint32_t dstGap = 0)
    {
        const uint32_t rows[] = {height, width, srcGap, dstGap};
        __ASCEMU_DOES("get_tensor_c padded_rows", c, enAtomic, enSequentialWrite, sync, list(doPad ? rows : nullptr, 4))
    }
    template <bool sync = true>
    void GetTensorC(const Global<DstT>& c, const Local<DstT>& co2Local, uint8_t enAtomic = 0,
                    bool enSequentialWrite = false)
        __ASCEMU_DOES("get_tensor_c", c, enAtomic, enSequentialWrite, sync, co2Local)
    template <bool sync = true>
    Global<DstT> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false)
        __ASCEMU_WAITS(Global<DstT>, "lang.adv.Matmul.get_tensor_c", enAtomic, enSequentialWrite, sync)
    __ASCEMU_GET_BATCH(GetBatchTensorC)
    __ASCEMU_GET_BATCH(GetBatchC)
    void AsyncGetTensorC(const Local<DstT>& c) __ASCEMU_SETS("async_get_tensor_c", c)
    void WaitGetTensorC() __ASCEMU_SETS("wait_get_tensor_c")
    template <bool isTurnOnDebug = true>
    MatrixOffset GetOffsetC() __ASCEMU_WAITS(MatrixOffset, "lang.adv.Matmul.get_offset_c")

#undef __ASCEMU_SETS
#undef __ASCEMU_WAITS
#undef __ASCEMU_DOES
#undef __ASCEMU_STRIDES
#undef __ASCEMU_BATCH
#undef __ASCEMU_EITHER
#undef __ASCEMU_GET_BATCH
};
}  // namespace __ascemu

#define __ASCEMU_MATMUL_TEMPLATE                                                                              \
    template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM, \
              class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
#define __ASCEMU_MATMUL_ARGUMENTS A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY

namespace AscendC {
__ASCEMU_MATMUL_TEMPLATE class MatmulImpl : public __ascemu::Matmul<false, __ASCEMU_MATMUL_ARGUMENTS> {};
__ASCEMU_MATMUL_TEMPLATE class MatmulClient : public __ascemu::Matmul<true, __ASCEMU_MATMUL_ARGUMENTS> {};
}  // namespace AscendC
