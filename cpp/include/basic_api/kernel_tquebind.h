// Queues and plain buffers.
#pragma once
#include "kernel_event.h"
#include "kernel_utils.h"

namespace AscendC {

struct TQueConfig {
    __ASCEMU_FIELDS(TQueConfig, lang.TQueConfig);
};

constexpr TQueConfig GetTQueConfig(const int32_t mask) { return {bool(mask & 1), bool(mask & 2), bool(mask & 4)}; }
constexpr TQueConfig GetTQueConfig(const TQueConfig* config) { return *config; }
constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen,
                                   uint32_t bufferNumber, uint32_t consumerSize, const TPosition consumer[],
                                   bool enableStaticEvtId, bool enableLoopQueue)
{
    TQueConfig config{nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize, {}, enableStaticEvtId,
                      enableLoopQueue};
    for (uint32_t i = 0; i < consumerSize; ++i) config.consumer[i] = consumer[i];
    return config;
}

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind : public __ascemu::Object {
public:
    TQueBind() { __ascemu_open("lang.TQueBind", src, dst); }

    template <typename T>
    LocalTensor<T> AllocTensor()
    { return __ascemu::call<LocalTensor<T>>("lang.TQueBind.alloc_tensor", *this, __ascemu::type<T>); }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor)
    { tensor = __ascemu::call<LocalTensor<T>>("cpp.api.queues.alloc_in_place", *this, __ascemu::type<T>); }
    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) { return __ascemu::call("lang.TQueBind.enque", *this, tensor), true; }
    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    { return __ascemu::call("lang.TQueBind.enque", *this, tensor, srcUserPos, dstUserPos), true; }
    template <typename T>
    LocalTensor<T> DeQue() { return __ascemu::call<LocalTensor<T>>("lang.TQueBind.deque", *this, __ascemu::type<T>); }
    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    LocalTensor<T> DeQue()
    { return __ascemu::call<LocalTensor<T>>("lang.TQueBind.deque", *this, __ascemu::type<T>, srcUserPos, dstUserPos); }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor) { __ascemu::call("lang.TQueBind.deque", *this, tensor); }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) { __ascemu::call("lang.TQueBind.free_tensor", *this, tensor); }
    void FreeAllEvent() { __ascemu::call("lang.TQueBind.free_all_event", *this); }

    // The same on a buffer's handle, which is a number that Python gives out.
    bool EnQue(TBufHandle buf) { return EnQue(__ascemu_tensor(buf)); }
    TBufHandle DeQue() { return DeQue<uint8_t>().GetBufferHandle(); }
    void FreeBuffer(TBufHandle buf) { FreeTensor(__ascemu_tensor(buf)); }
    TBuffAddr GetBufferAddr(TBufHandle buf)
    {
        TBuffAddr address = __ascemu_tensor(buf).address_;
        return address.bufferHandle = buf, address;
    }

    int32_t GetTensorCountInQue() { return __ascemu::ask<int32_t>("lang.TQueBind.get_tensor_count_in_que", *this); }
    bool HasTensorInQue() { return __ascemu::ask<bool>("lang.TQueBind.has_tensor_in_que", *this); }
    bool VacantInQue() { return __ascemu::ask<bool>("lang.TQueBind.vacant_in_que", *this); }
    bool HasIdleBuffer() { return __ascemu::ask<bool>("lang.TQueBind.has_idle_buffer", *this); }

    // A pool of the user's own gives out buffers with these. Python keeps their state, so the handles go unused.
    void InitStartBufHandle(TBufHandle, uint8_t num, uint32_t)
    { __ascemu::call("cpp.api.queues.expect_buffers", *this, num); }
    template <typename T>
    void InitBufHandle(T* bufPool, uint32_t index, TBufHandle, uint32_t curPoolAddr, uint32_t len)
    { __ascemu::call("cpp.api.queues.place_buffer", *this, *bufPool, index, curPoolAddr, len); }

    static constexpr bool isTQue = true;

protected:
    static constexpr TQueConfig config = GetTQueConfig(mask);
    static constexpr TPosition srcPosition = src, dstPosition = dst;
    static constexpr int32_t queDepth = depth;

    explicit TQueBind(__ascemu::Blank) {}
    static LocalTensor<uint8_t> __ascemu_tensor(TBufHandle buf)
    { return __ascemu::call<LocalTensor<uint8_t>>("cpp.api.queues.tensor_of", buf); }
    template <class... Where>
    void __ascemu_open(const char* target, Where... where)
    {
        if constexpr (GetBufferPos(src, dst) == Hardware::UB) __ascemu::uses<__ascemu::Unit::move>();
        if constexpr (std::is_pointer_v<decltype(mask)>) __ascemu::construct(*this, target, where..., depth, *mask);
        else __ascemu::construct(*this, target, where..., depth, int32_t(mask));
    }
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<GetBufferLogicPos(pos, true), GetBufferLogicPos(pos, false), depth, mask> {
public:
    TQue() : TQue::TQueBind(__ascemu::Blank{}) { this->__ascemu_open("lang.TQue", pos); }
};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf : public TQueBind<pos, pos, 0, 0> {
public:
    TBuf() : TBuf::TQueBind(__ascemu::Blank{}) { __ascemu::construct(*this, "lang.TBuf", pos); }

    template <typename T>
    LocalTensor<T> Get() { return __ascemu::call<LocalTensor<T>>("lang.TBuf.get", *this, __ascemu::type<T>); }
    template <typename T>
    LocalTensor<T> Get(uint32_t len)
    { return __ascemu::call<LocalTensor<T>>("lang.TBuf.get", *this, __ascemu::type<T>, len); }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset)
    { return __ascemu::call<LocalTensor<T>>("lang.TBuf.get_with_offset", *this, size, bufOffset, __ascemu::type<T>); }

    // A TBuf takes a queue's calls too, and sets no flag for them.
    template <typename T>
    LocalTensor<T> AllocTensor() { return Get<T>(); }
    template <typename T>
    LocalTensor<T> DeQue() { return Get<T>(); }
    template <typename T>
    void EnQue(const LocalTensor<T>& tensor) { __ascemu::call("lang.TBuf.enque", *this, tensor); }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) { __ascemu::call("lang.TBuf.free_tensor", *this, tensor); }
    bool EnQue(TBufHandle buf) { return EnQue(this->__ascemu_tensor(buf)), true; }
    TBufHandle DeQue() { return Get<uint8_t>().GetBufferHandle(); }
    void FreeBuffer(TBufHandle buf) { FreeTensor(this->__ascemu_tensor(buf)); }

    static constexpr bool isTQue = false;
};

}  // namespace AscendC
