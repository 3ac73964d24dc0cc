// The contexts of a tiling function, and of the parse function that prepares its compile info.
// paths: exe_graph/runtime/tiling_parse_context.h runtime/tiling_context.h
#pragma once
#include "kernel_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    const ge::char_t* GetCompiledJson() const { return GetInputStrPointer(0); }
    fe::PlatFormInfos* GetPlatformInfo() const { return GetInputValue<fe::PlatFormInfos*>(1); }
    template <typename T>
    T* GetCompiledInfo() { return GetOutputNum() ? static_cast<T*>(__ascemu_call->outputs[0]) : nullptr; }
};

class TilingContext : public ExtendedKernelContext {
public:
    __ASCEMU_INPUT_GETTERS(const Tensor*, Tensor, )
    __ASCEMU_INPUT_GETTERS(const StorageShape*, Shape, shape_of)
    const StorageShape* GetOutputShape(const size_t index) const { return shape_of(output(index)); }

    // A context's tensors are contiguous, never views.
    bool InputIsView(const size_t) const { return false; }
    const Stride* GetInputStride(const size_t) const { return nullptr; }
    int64_t GetInputOffset(const size_t) const { return -1; }

    const void* GetCompileInfo() const { return __ascemu_call->compile_info; }
    template <typename T>
    const T* GetCompileInfo() const { return static_cast<const T*>(GetCompileInfo()); }
    fe::PlatFormInfos* GetPlatformInfo() const { return __ascemu_call->platform; }
    int32_t GetDeterministic() const { return __ascemu_call->deterministic; }
    int32_t GetDeterministicLevel() const { return __ascemu_call->deterministic; }

#define __ASCEMU_ANSWER(T, getter, setter, field)     \
    T getter() const { return __ascemu_call->field; } \
    ge::graphStatus setter(const T value) { return __ascemu_call->field = value, ge::GRAPH_SUCCESS; }
    __ASCEMU_ANSWER(uint64_t, GetTilingKey, SetTilingKey, key)
    __ASCEMU_ANSWER(uint32_t, GetBlockDim, SetBlockDim, blocks)
    __ASCEMU_ANSWER(uint32_t, GetSimdNumBlocks, SetSimdNumBlocks, blocks)
    __ASCEMU_ANSWER(uint32_t, GetAicpuBlockDim, SetAicpuBlockDim, aicpu_blocks)
    __ASCEMU_ANSWER(uint32_t, GetAicpuNumBlocks, SetAicpuNumBlocks, aicpu_blocks)
    __ASCEMU_ANSWER(uint32_t, GetScheduleMode, SetScheduleMode, schedule_mode)
    __ASCEMU_ANSWER(uint32_t, GetLocalMemorySize, SetLocalMemorySize, local_memory_bytes)
    __ASCEMU_ANSWER(uint32_t, GetDynUBufSize, SetDynUBufSize, local_memory_bytes)
    __ASCEMU_ANSWER(int32_t, GetTilingCond, SetTilingCond, condition)
    __ASCEMU_ANSWER(bool, NeedAtomic, SetNeedAtomic, needs_atomic)
#undef __ASCEMU_ANSWER

    TilingData* GetRawTilingData() { return __ascemu_call->tiling; }
    template <typename T>
    T* GetTilingData()
    {
        TilingData* raw = GetRawTilingData();
        if (!raw || raw->GetCapacity() < sizeof(T)) return nullptr;
        __ascemu_call->tiling_fields = {__ascemu::put_fields<T>};
        return raw->SetDataSize(sizeof(T)), static_cast<T*>(raw->GetData());
    }

    size_t GetWorkspaceNum() const { return __ascemu_call->workspace ? __ascemu_call->workspace->GetSize() : 0; }
    size_t* GetWorkspaceSizes(const size_t workspace_count)
    {
        ContinuousVector* sizes = __ascemu_call->workspace;
        if (!sizes || sizes->SetSize(workspace_count) != ge::GRAPH_SUCCESS) return nullptr;
        return static_cast<size_t*>(sizes->MutableData());
    }

private:
    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }
};

}  // namespace gert
