// TPipe and TBufPool, which give queues and buffers their memory.
// paths: basic_api/kernel_{tpipe_impl,tpipe_base,pop_stack_buffer}.h
#pragma once
#include "../utils/std/tuple.h"
#include "kernel_operator_block_sync_intf.h"
#include "kernel_operator_sys_var_intf.h"
#include "kernel_struct_data_copy.h"
#include "kernel_tquebind.h"

namespace __ascemu {

class BufferOwner : public Object {
public:
    template <class T>
    bool InitBuffer(T& que, uint8_t num, uint32_t len)
    {
        static_assert(T::isTQue, "a TBuf has one buffer: call InitBuffer(buf, len)");
        return call("lang.TPipe.init_buffer", *this, que, num, len), true;
    }
    template <AscendC::TPosition pos>
    bool InitBuffer(AscendC::TBuf<pos>& buf, uint32_t len)
    { return call("lang.TPipe.init_buffer", *this, buf, len), true; }
    template <class T>
    bool InitBufPool(T& bufPool, uint32_t len) { return call("lang.TPipe.init_buf_pool", *this, bufPool, len), true; }
    template <class T, class U>
    bool InitBufPool(T& bufPool, uint32_t len, U& shareBuf)
    { return call("lang.TPipe.init_buf_pool", *this, bufPool, len, shareBuf), true; }
};

}  // namespace __ascemu

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public __ascemu::BufferOwner {
public:
    static constexpr TPosition poolPos = pos;
    TBufPool() { __ascemu::construct(*this, "lang.TBufPool", pos, bufIDSize); }
    ~TBufPool() { if (__ascemu_is_last()) __ascemu::call("lang.TBufPool._end", *this); }
    void Reset() { __ascemu::call("lang.TBufPool.reset", *this); }
};

class TPipe : public __ascemu::BufferOwner {
public:
    TPipe() { __ascemu::construct(*this, "lang.TPipe"); }
    ~TPipe() { if (__ascemu_is_last()) __ascemu::call("lang.TPipe._end", *this); }
    void Init() { __ascemu::call("lang.TPipe.init", *this); }
    void Reset() { __ascemu::call("lang.TPipe.reset", *this); }
    void Destroy() { __ascemu::ask("lang.TPipe.destroy", *this); }
    void DestroyWithoutPipeAll() { __ascemu::call("lang.TPipe.destroy_without_pipe_all", *this); }

    using BufferOwner::InitBuffer;
    template <class T, class U, class V, class... Addrs>
    bool InitBuffer(T& que, const Std::tuple<U, V>& addr0, const Addrs&... addrs)
    {
        const int64_t ranges[][2] = {{int64_t(Std::get<0>(addr0)), int64_t(Std::get<1>(addr0))},
                                     {int64_t(Std::get<0>(addrs)), int64_t(Std::get<1>(addrs))}...};
        return __ascemu::call("lang.TPipe.init_buffer_at", *this, que, ranges), true;
    }

    template <HardEvent evt>
    TEventID AllocEventID() { return __ascemu::ask<TEventID>("lang.TPipe.alloc_event_id", *this, evt); }
    template <HardEvent evt>
    void ReleaseEventID(TEventID id) { __ascemu::call("lang.TPipe.release_event_id", *this, id, evt); }
    template <HardEvent evt>
    TEventID FetchEventID() { return FetchEventID(evt); }
    TEventID FetchEventID(HardEvent evt) { return __ascemu::ask<TEventID>("lang.TPipe.fetch_event_id", *this, evt); }

    template <TPosition pos, typename T>
    LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const { return LocalTensor<T>(pos, offset, size); }
    template <TPosition pos>
    TBuffAddr GetAbsAddr(int32_t offset, int32_t len) const { return GetAbsAddr<pos, uint8_t>(offset, len).address_; }
    uint8_t* GetBaseAddr(int8_t logicPos)
    { return reinterpret_cast<uint8_t*>(LocalTensor<uint8_t>(TPosition(logicPos), 0, 0).GetPhyAddr()); }

    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, const int32_t bufferSize)
    { __ascemu::call("lang.TPipe.init_spm_buffer", *this, workspace, bufferSize); }
    void InitSpmBuffer(const int32_t bufferSize) { __ascemu::call("lang.TPipe.init_spm_buffer", *this, bufferSize); }
#define __ASCEMU_SPILL(Name, target, Amount)                                   \
    template <typename T>                                                      \
    void Name(const LocalTensor<T>& tensor, Amount amount, int32_t offset = 0) \
    { __ascemu::move(target, *this, tensor, amount, offset); }
    __ASCEMU_SPILL(WriteSpmBuffer, "lang.TPipe.write_spm_buffer", const DataCopyParams&)
    __ASCEMU_SPILL(WriteSpmBuffer, "lang.TPipe.write_spm_buffer", const int32_t)
    __ASCEMU_SPILL(ReadSpmBuffer, "lang.TPipe.read_spm_buffer", const DataCopyParams&)
    __ASCEMU_SPILL(ReadSpmBuffer, "lang.TPipe.read_spm_buffer", const int32_t)
#undef __ASCEMU_SPILL
};

template <typename T, TPosition pos>
inline bool PopStackBuffer(LocalTensor<T>& popLocal)
{ return popLocal = __ascemu::call<LocalTensor<T>>("lang.pop_stack_buffer", __ascemu::type<T>, pos), true; }

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return __ascemu::ask<AscendC::TPipe*>("lang.get_tpipe_ptr"); }
namespace AscendC {
using ::GetTPipePtr;
}

// Makes a class of the user's own into a pool, which places its buffers itself.
#define EXTERN_IMPL_BUFPOOL(name, position, buffers)                                                        \
private:                                                                                                    \
    ::AscendC::TBufPool<position, buffers> __ascemu_pool;                                                   \
    uint32_t __ascemu_used = 0;                                                                             \
    uint8_t __ascemu_count = 0, __ascemu_handles[buffers];                                                  \
    uint32_t __ascemu_start() { return ::__ascemu::ask<uint32_t>("cpp.api.queues.start_of", __ascemu_pool); } \
                                                                                                            \
public:                                                                                                     \
    static constexpr ::AscendC::TPosition poolPos = position;                                               \
    static constexpr int bufIDSize = buffers;                                                               \
    void __ascemu_put() const { __ascemu_pool.__ascemu_put(); }                                             \
    void Init() { __ascemu_used = __ascemu_count = 0; }                                                     \
    void Reset() { __ascemu_pool.Reset(), Init(); }                                                         \
    ::AscendC::TBufHandle GetBufHandle(uint8_t offset) { return __ascemu_handles + offset; }                \
    uint32_t GetCurAddr() { return __ascemu_start() + __ascemu_used; }                                      \
    void SetCurAddr(uint32_t address) { __ascemu_used = address - __ascemu_start(); }                       \
    uint8_t GetCurBufSize() { return __ascemu_count; }                                                      \
    void SetCurBufSize(uint8_t count) { __ascemu_count = count; }
