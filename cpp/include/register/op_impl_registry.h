// Registers an operator's host functions, and finds them by the operator's name.
// paths: register/op_impl_kernel_registry.h base/registry/op_impl_space_registry_v2.h graph/compiler_def.h
// refuses: fallback/* register/tuning_tiling_registry.h: they serve the graph engine
// refuses: register/tuning_bank_key_registry.h: it serves the graph engine
#pragma once
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "../exe_graph/runtime/infer_shape_context.h"
#include "../exe_graph/runtime/tiling_context.h"
#include "../graph/tensor.h"

#define VAR_UNUSED __attribute__((unused))

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

struct OpImplKernelRegistry {
    using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
    using TilingKernelFunc = UINT32 (*)(TilingContext*);
    using TilingParseFunc = UINT32 (*)(TilingParseContext*);
    using KernelFunc = UINT32 (*)(KernelContext*);
    using GenSimplifiedKeyKernelFunc = UINT32 (*)(TilingContext*, ge::char_t*);

    // Each mask has a bit for every declared input or output.
    struct OpImplFunctionsV2 {
        InferShapeKernelFunc infer_shape = nullptr;
        InferShapeRangeKernelFunc infer_shape_range = nullptr;
        InferDataTypeKernelFunc infer_datatype = nullptr;
        TilingKernelFunc tiling = nullptr;
        KernelFunc tiling_parse = nullptr;
        GenSimplifiedKeyKernelFunc gen_simplifiedkey = nullptr;
        void* (*compile_info_creator)() = nullptr;
        void (*compile_info_deleter)(void*) = nullptr;
        size_t max_tiling_data_size = 0;
        uint64_t inputs_dependency = 0, tiling_dependency = 0, host_inputs = 0, output_shape_depend_compute = 0;
        uint64_t nullable_outputs = 0, tiling_dependency_placements = 0;
        // These follow the declared attributes in a context.
        std::vector<std::pair<ge::AscendString, std::function<void(RuntimeAttrs&)>>> private_attrs;
        // From DEVICE_IMPL_OP_OPTILING.
        std::function<ge::graphStatus(TilingContext*)> __ascemu_device_tiling;
        // From OP_ADD: registers what the definition names. It waits until the program's globals exist.
        std::function<void()> __ascemu_define;

        bool IsInputDataDependency(const size_t index) const { return index < 64 && inputs_dependency >> index & 1; }
        bool IsTilingInputDataDependency(const size_t index) const
        {
            return index < 64 && tiling_dependency >> index & 1;
        }
    };
};

}  // namespace gert

namespace __ascemu {

inline auto& implementations()
{
    static std::map<std::string, gert::OpImplKernelRegistry::OpImplFunctionsV2> by_type;
    return by_type;
}

}  // namespace __ascemu

namespace gert {

class OpImplSpaceRegistryV2 {
public:
    const OpImplKernelRegistry::OpImplFunctionsV2* GetOpImpl(const ge::char_t* op_type) const
    {
        auto found = __ascemu::implementations().find(op_type ? op_type : "");
        if (found == __ascemu::implementations().end()) return nullptr;
        if (auto define = std::exchange(found->second.__ascemu_define, nullptr)) define();
        return &found->second;
    }
};

class DefaultOpImplSpaceRegistryV2 {
public:
    static DefaultOpImplSpaceRegistryV2& GetInstance()
    {
        static DefaultOpImplSpaceRegistryV2 instance;
        return instance;
    }
    const std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const { return registry_; }

private:
    std::shared_ptr<OpImplSpaceRegistryV2> registry_ = std::make_shared<OpImplSpaceRegistryV2>();
};

// Several registrations of one operator add up. A null function leaves the earlier one.
class OpImplRegisterV2 : public OpImplKernelRegistry {
    using Self = OpImplRegisterV2;
    using Indices = std::initializer_list<int32_t>;

public:
    explicit OpImplRegisterV2(const ge::char_t* op_type) : entry_(__ascemu::implementations()[op_type]) {}

    Self& InferShape(InferShapeKernelFunc function) { return set(entry_.infer_shape, function); }
    Self& InferShapeRange(InferShapeRangeKernelFunc function) { return set(entry_.infer_shape_range, function); }
    Self& InferDataType(InferDataTypeKernelFunc function) { return set(entry_.infer_datatype, function); }
    Self& GenSimplifiedKey(GenSimplifiedKeyKernelFunc function) { return set(entry_.gen_simplifiedkey, function); }
    Self& InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
                context->SetOutputDataType(i, context->GetInputDataType(0));
            return ge::GRAPH_SUCCESS;
        });
    }

    Self& Tiling(TilingKernelFunc function, size_t max_tiling_data_size = 2048)
    {
        if (function) entry_.max_tiling_data_size = max_tiling_data_size;
        return set(entry_.tiling, function);
    }
    template <typename T>
    Self& TilingParse(KernelFunc const function)
    {
        entry_.compile_info_creator = []() -> void* { return new T(); };
        entry_.compile_info_deleter = [](void* info) { delete static_cast<T*>(info); };
        return set(entry_.tiling_parse, function);
    }
    template <typename T>
    Self& TilingParse(TilingParseFunc const function) { return TilingParse<T>(reinterpret_cast<KernelFunc>(function)); }

    Self& InputsDataDependency(Indices inputs) { return mark(entry_.inputs_dependency, inputs); }
    Self& HostInputs(Indices inputs) { return mark(entry_.host_inputs, inputs); }
    Self& OutputShapeDependOnCompute(Indices outputs) { return mark(entry_.output_shape_depend_compute, outputs); }
    Self& NullableOutputs(Indices outputs) { return mark(entry_.nullable_outputs, outputs); }
    Self& TilingInputsDataDependency(Indices inputs,
        std::initializer_list<TilingPlacement> placements = {TILING_ON_HOST})
    {
        return mark(entry_.tiling_dependency, inputs).mark(entry_.tiling_dependency_placements, placements);
    }

    Self& PrivateAttr(const ge::char_t* name, int64_t value) { return attribute(name, value); }
    Self& PrivateAttr(const ge::char_t* name, float value) { return attribute(name, value); }
    Self& PrivateAttr(const ge::char_t* name, bool value) { return attribute(name, value); }
    Self& PrivateAttr(const ge::char_t* name, const ge::char_t* value) { return attribute(name, std::string(value)); }
    Self& PrivateAttr(const ge::char_t* name, const std::vector<int64_t>& value) { return attribute(name, value); }
    Self& PrivateAttr(const ge::char_t* name, const std::vector<float>& value) { return attribute(name, value); }

private:
    template <class Function>
    Self& set(Function& slot, Function function) { return slot = function ? function : slot, *this; }
    template <class Index>
    Self& mark(uint64_t& mask, std::initializer_list<Index> indices)
    {
        for (uint64_t index : indices) mask |= index < 64 ? uint64_t(1) << index : 0;
        return *this;
    }
    template <class T>
    Self& attribute(const char* name, const T& value)
    {
        entry_.private_attrs.emplace_back(name, [value](RuntimeAttrs& attrs) { attrs.__ascemu_add(value); });
        return *this;
    }

    OpImplFunctionsV2& entry_;
};

}  // namespace gert

#define IMPL_OP(op_type) \
    VAR_UNUSED static ::gert::OpImplRegisterV2 __ASCEMU_JOIN(__ascemu_impl, __COUNTER__) = \
        ::gert::OpImplRegisterV2(#op_type)
#define IMPL_OP_OPTILING(op_type) IMPL_OP(op_type)
#define IMPL_OP_INFERSHAPE(op_type) IMPL_OP(op_type)
