// Builds a tiling context from tensors, as the unit tests of the vendor's open libraries do.
// paths: op_tiling_context_builder.h
// refuses: {*/,}op_{infer_*,tiling_parse,kernel_run}_context_builder.h: only the tiling context has this builder; context_ascendc::ContextBuilder makes every kind
// refuses: MutableOpInfo: it belongs to toolkits before 9.1; call OpType, IONum and their kin on the builder itself
#pragma once
#include "../../graph/ascend_string.h"
#include "../../utils/context/context_builder.h"

namespace gert {

template <class Context>
class ContextHolder {
public:
    Context* GetContext() { return __ascemu_held ? __ascemu_held->GetContext<Context>() : nullptr; }

    std::unique_ptr<context_ascendc::KernelRunContextHolder> __ascemu_held;
};

class OpTilingContextBuilder {
    using Self = OpTilingContextBuilder;

public:
    OpTilingContextBuilder() = default;
    OpTilingContextBuilder(const Self&) = delete;
    virtual ~OpTilingContextBuilder() = default;

    Self& OpType(const ge::AscendString& op_type) { return call_.node.SetNodeType(op_type.GetString()), *this; }
    Self& OpName(const ge::AscendString& op_name) { return call_.node.SetNodeName(op_name.GetString()), *this; }

    // As in the toolkit, it yields to counts that were given before.
    Self& IONum(size_t input_ir_num, size_t output_ir_num)
    {
        if (call_.node.GetIrInputsNum() || call_.node.GetIrOutputsNum()) return *this;
        return IOInstanceNum(std::vector<uint32_t>(input_ir_num, 1), std::vector<uint32_t>(output_ir_num, 1));
    }
    Self& IOInstanceNum(const std::vector<uint32_t>& input_instance_num, const std::vector<uint32_t>& output_instance_num)
    {
        call_.node.__ascemu_inputs.divide(input_instance_num);
        return call_.node.__ascemu_outputs.divide(output_instance_num), *this;
    }
    Self& InputTensors(const std::vector<Tensor*>& inputs) { return inputs_ = inputs, *this; }
    Self& OutputTensors(const std::vector<Tensor*>& outputs) { return outputs_ = outputs, *this; }

#define __ASCEMU_ATTRIBUTE(...) \
    Self& AppendAttr(__VA_ARGS__ attr) { return call_.node.MutableAttrs()->__ascemu_add(attr), *this; }
    __ASCEMU_ATTRIBUTE(bool) __ASCEMU_ATTRIBUTE(int64_t) __ASCEMU_ATTRIBUTE(float)
    __ASCEMU_ATTRIBUTE(const std::vector<bool>&) __ASCEMU_ATTRIBUTE(const std::vector<int64_t>&)
    __ASCEMU_ATTRIBUTE(const std::vector<float>&) __ASCEMU_ATTRIBUTE(const std::vector<std::vector<int64_t>>&)
#undef __ASCEMU_ATTRIBUTE
    Self& AppendAttr(const ge::AscendString& attr)
    {
        return call_.node.MutableAttrs()->__ascemu_add(std::string(attr.GetString())), *this;
    }
    Self& AppendAttr(const std::vector<ge::AscendString>& attr)
    {
        std::vector<std::string> texts;
        for (const ge::AscendString& text : attr) texts.emplace_back(text.GetString());
        return call_.node.MutableAttrs()->__ascemu_add(texts), *this;
    }

    Self& CompileInfo(const void* compile_info) { return call_.compile_info = compile_info, *this; }
    Self& PlatformInfo(const void* platform_info)
    {
        return call_.platform = static_cast<fe::PlatFormInfos*>(const_cast<void*>(platform_info)), *this;
    }
    Self& Deterministic(int32_t deterministic) { return call_.deterministic = deterministic, *this; }
    Self& TilingData(const gert::TilingData* tiling_data)
    {
        return call_.tiling = const_cast<gert::TilingData*>(tiling_data), *this;
    }
    Self& Workspace(const ContinuousVector* workspace)
    {
        return call_.workspace = const_cast<ContinuousVector*>(workspace), *this;
    }

    // The holder has no context if something is missing, and the log says what.
    ContextHolder<TilingContext> Build()
    {
        if (!call_.compile_info) return fail("CompileInfo is null");
        if (!call_.platform) return fail("PlatformInfo is null");
        if (!fill(call_.node.__ascemu_inputs.tensors, inputs_) || !fill(call_.node.__ascemu_outputs.tensors, outputs_))
            return fail("the tensors are not those that IONum or IOInstanceNum counts");
        auto held = std::make_unique<context_ascendc::KernelRunContextHolder>();
        held->__ascemu_call = call_;
        return {std::move(held)};
    }

private:
    static bool fill(std::vector<Tensor>& places, const std::vector<Tensor*>& given)
    {
        if (places.size() != given.size() || std::count(given.begin(), given.end(), nullptr)) return false;
        return std::transform(given.begin(), given.end(), places.begin(), [](Tensor* one) { return *one; }), true;
    }

    static ContextHolder<TilingContext> fail(const char* reason)
    {
        if (CheckLogLevel(0, DLOG_ERROR)) DlogRecord(0, DLOG_ERROR, "OpTilingContextBuilder: %s", reason);
        return {};
    }

    __ascemu::OperatorCall call_;
    std::vector<Tensor*> inputs_, outputs_;
};

}  // namespace gert
