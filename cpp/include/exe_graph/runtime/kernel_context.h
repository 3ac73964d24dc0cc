// What every one of an operator's host functions can ask its context.
// paths: exe_graph/runtime/{extended_kernel_context,kernel_run_context,base_type}.h
#pragma once
#include <ascemu/fields.h>

#include <map>

#include "runtime_tensor.h"

using UINT32 = unsigned int;

namespace fe {
class PlatFormInfos;
}

namespace __ascemu {

struct Bounds {
    gert::Tensor least, most;
    gert::Range<gert::Tensor> tensors{&least, &most};
    gert::Range<gert::Shape> shapes{&least.MutableOriginShape(), &most.MutableOriginShape()};
    explicit Bounds(const gert::Tensor& tensor) : least(tensor), most(tensor) {}
};

// One call of an operator: what its host functions are given, and what they answer. Every context is a view of this.
struct OperatorCall {
    gert::ComputeNodeInfo node;
    // The untyped values of a KernelContext. Parsing takes the JSON and the platform, and gives compile info.
    std::vector<void*> inputs, outputs;
    const void* compile_info = nullptr;
    fe::PlatFormInfos* platform = nullptr;
    int32_t deterministic = 0;

    gert::TilingData* tiling = nullptr;
    Fields tiling_fields;  // those of the struct that GetTilingData gave
    gert::ContinuousVector* workspace = nullptr;
    uint64_t key = 0;
    uint32_t blocks = 0, aicpu_blocks = 0, schedule_mode = 0, local_memory_bytes = 0;
    int32_t condition = 0;
    bool needs_atomic = false;
    std::map<const gert::Tensor*, Bounds> bounds;
};

}  // namespace __ascemu

namespace gert {

class KernelContext {
public:
    __ascemu::OperatorCall* __ascemu_call;

    size_t GetInputNum() const { return __ascemu_call->inputs.size(); }
    size_t GetOutputNum() const { return __ascemu_call->outputs.size(); }
    template <typename T>
    const T GetInputValue(size_t i) const
    {
        return i < GetInputNum() ? __ascemu::load<T>(&__ascemu_call->inputs[i]) : T();
    }
    const char* GetInputStrPointer(const size_t i) const { return GetInputValue<const char*>(i); }
    template <typename T>
    const T* GetInputPointer(size_t i) const { return pointer<T>(__ascemu_call->inputs, i); }
    template <typename T>
    T* MutableInputPointer(size_t i) const { return pointer<T>(__ascemu_call->inputs, i); }
    template <typename T>
    T* GetOutputPointer(size_t i) const { return pointer<T>(__ascemu_call->outputs, i); }

private:
    // A value no larger than a pointer is kept in the pointer's place.
    template <typename T>
    static T* pointer(std::vector<void*>& values, size_t i)
    {
        if (i >= values.size()) return nullptr;
        return static_cast<T*>(sizeof(T) <= sizeof(void*) ? &values[i] : values[i]);
    }
};

// An `index` counts the tensors that are present, and under aclnn the absent ones too.
// An `ir_index` counts the operator's declared parameters.
class ExtendedKernelContext : protected KernelContext {
public:
    using Desc = CompileTimeTensorDesc;
    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node(); }
    const ge::char_t* GetNodeType() const { return node().GetNodeType(); }
    const ge::char_t* GetNodeName() const { return node().GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return node().GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node().GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node().GetOutputsNum(); }
    auto GetIrInputInstanceInfo(const size_t ir_index) const { return node().GetInputInstanceInfo(ir_index); }
    auto GetIrOutputInstanceInfo(const size_t ir_index) const { return node().GetOutputInstanceInfo(ir_index); }
    const Desc* GetInputDesc(const size_t index) const { return node().GetInputTdInfo(index); }
    const Desc* GetOutputDesc(const size_t index) const { return node().GetOutputTdInfo(index); }
    const Desc* GetOptionalInputDesc(const size_t ir_index) const { return input(ir_index, 0); }
    const Desc* GetRequiredInputDesc(const size_t ir_index) const { return input(ir_index, 0); }
    const Desc* GetDynamicInputDesc(const size_t ir_index, const size_t index) const { return input(ir_index, index); }

protected:
    ComputeNodeInfo& node() const { return __ascemu_call->node; }
    const Tensor* input(size_t index) const { return present(__ascemu::item(node().__ascemu_inputs.tensors, index)); }
    const Tensor* input(size_t ir_index, size_t index) const { return node().__ascemu_inputs.find(ir_index, index); }
    Tensor* output(size_t index) const { return present(__ascemu::item(node().__ascemu_outputs.tensors, index)); }
    static Tensor* present(Tensor* tensor) { return tensor && !tensor->__ascemu_is_absent ? tensor : nullptr; }
};

}  // namespace gert

// The four ways to name an input. `read` turns its tensor, or null, into the answer.
#define __ASCEMU_INPUT_GETTERS(Result, what, read)                                                  \
    Result GetInput##what(const size_t index) const { return read(input(index)); }                  \
    Result GetOptionalInput##what(const size_t ir_index) const { return read(input(ir_index, 0)); } \
    Result GetRequiredInput##what(const size_t ir_index) const { return read(input(ir_index, 0)); } \
    Result GetDynamicInput##what(const size_t ir_index, const size_t index) const                   \
    { return read(input(ir_index, index)); }
