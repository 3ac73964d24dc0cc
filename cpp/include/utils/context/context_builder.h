// Builds the context that an operator's host function takes, so that a program can call the function itself.
// paths: {tiling/,}context/context_builder.h
#pragma once
#include <fstream>

#include "../../base/dlog_pub.h"
#include "../../platform/platform_infos_def.h"
#include "../../register/op_impl_registry.h"

namespace context_ascendc {

using TilingFunc = uint32_t (*)(gert::TilingContext*);

class OpTilingRegistry {
public:
    // Null unless the operator has both a tiling function and a parse function. OP_ADD supplies the second.
    TilingFunc GetTilingFunc(const char* opType) const
    {
        auto* functions = gert::OpImplSpaceRegistryV2().GetOpImpl(opType);
        return functions && functions->tiling_parse ? functions->tiling : nullptr;
    }
    bool LoadTilingLibrary(const char* tilingSoPath) const
    {
        return __ascemu::ask<bool>("cpp.api.operators.load_tiling_library", tilingSoPath);
    }
};

struct KernelRunContextHolder {
    __ascemu::OperatorCall __ascemu_call;
    // The values and the platform that the call points to.
    std::vector<std::shared_ptr<void>> __ascemu_owned;

    KernelRunContextHolder() = default;
    KernelRunContextHolder(const KernelRunContextHolder&) = delete;
    template <typename T>
    T* GetContext() const { return reinterpret_cast<T*>(&context_); }
    gert::ComputeNodeInfo* MutableComputeNodeInfo() { return &__ascemu_call.node; }

private:
    mutable gert::KernelContext context_{&__ascemu_call};
};

class ContextBuilder {
    using Self = ContextBuilder;
    using Side = gert::ComputeNodeInfo::__ascemu_Side;

public:
    ContextBuilder() { NodeIoNum(1, 1); }
    ContextBuilder(ContextBuilder&&) = delete;

    Self& Inputs(std::vector<void*> inputs) { return call_.inputs = inputs, *this; }
    Self& Outputs(std::vector<void*> outputs) { return call_.outputs = outputs, *this; }
    Self& CompileInfo(void* compileInfo) { return call_.compile_info = compileInfo, *this; }
    Self& PlatformInfo(void* platformInfo)
    {
        return call_.platform = static_cast<fe::PlatFormInfos*>(platformInfo), *this;
    }
    Self& TilingData(void* tilingData) { return call_.tiling = static_cast<gert::TilingData*>(tilingData), *this; }
    Self& Workspace(gert::ContinuousVector* workspace) { return call_.workspace = workspace, *this; }
    Self& AddPlatformInfo(const char* customSocVersion)
    {
        return PlatformInfo(keep(fe::PlatFormInfos::__ascemu_of(customSocVersion)));
    }
    Self& SetOpNameType(const std::string& opName, const std::string& opType)
    {
        return call_.node.SetNodeName(opName.c_str()), call_.node.SetNodeType(opType.c_str()), *this;
    }

    Self& NodeIoNum(size_t inputNum, size_t outputNum)
    {
        call_.node.__ascemu_outputs.divide(std::vector<uint32_t>(outputNum, 1));
        return IrInstanceNum(std::vector<uint32_t>(inputNum, 1));
    }
    // How many tensors each declared input has.
    Self& IrInstanceNum(std::vector<uint32_t> instanceNum)
    {
        return call_.node.__ascemu_inputs.divide(instanceNum), *this;
    }

#define __ASCEMU_TENSOR \
    int32_t index, ge::DataType dtype, ge::Format originFormat, ge::Format storageFormat, \
        gert::StorageShape storageShape
    Self& AddOutputTd(__ASCEMU_TENSOR)
    {
        return place(call_.node.__ascemu_outputs, index, {storageShape, {originFormat, storageFormat, {}}, dtype});
    }
    Self& AddInputTd(__ASCEMU_TENSOR)
    {
        return place(call_.node.__ascemu_inputs, index, {storageShape, {originFormat, storageFormat, {}}, dtype});
    }
    // The values of a float16 or bfloat16 tensor are given as floats.
    Self& AddInputTd(__ASCEMU_TENSOR, void* constValues)
    {
        if (!constValues) return fail("the values of input " + std::to_string(index) + " are null");
        gert::Tensor tensor(storageShape, {originFormat, storageFormat, {}}, dtype);
        std::vector<char> bytes(tensor.GetSize());
        if (dtype == ge::DT_FLOAT16) narrow<half>(bytes, constValues);
        else if (dtype == ge::DT_BF16) narrow<bfloat16_t>(bytes, constValues);
        else std::copy_n(static_cast<char*>(constValues), bytes.size(), bytes.begin());
        return place_values(index, tensor, std::move(bytes));
    }
    Self& AddInputTd(__ASCEMU_TENSOR, const std::string& filePath)
    {
        gert::Tensor tensor(storageShape, {originFormat, storageFormat, {}}, dtype);
        std::vector<char> bytes(tensor.GetSize());
        if (!std::ifstream(filePath, std::ios::binary).read(bytes.data(), bytes.size()))
            return fail(std::to_string(bytes.size()) + " bytes cannot be read from " + filePath);
        return place_values(index, tensor, std::move(bytes));
    }
#undef __ASCEMU_TENSOR

    // Attributes are read by position, so their names are not kept.
#define __ASCEMU_ATTRIBUTE(...) \
    Self& AddAttr(const std::string&, __VA_ARGS__ value)   \
    { return call_.node.MutableAttrs()->__ascemu_add(value), *this; }
    __ASCEMU_ATTRIBUTE(int64_t) __ASCEMU_ATTRIBUTE(bool) __ASCEMU_ATTRIBUTE(float)
    __ASCEMU_ATTRIBUTE(const std::string&)
    __ASCEMU_ATTRIBUTE(const std::vector<int64_t>&) __ASCEMU_ATTRIBUTE(const std::vector<bool>&)
    __ASCEMU_ATTRIBUTE(const std::vector<float>&) __ASCEMU_ATTRIBUTE(const std::vector<std::string>&)
    __ASCEMU_ATTRIBUTE(const std::vector<std::vector<int64_t>>&)
#undef __ASCEMU_ATTRIBUTE

    std::shared_ptr<KernelRunContextHolder> BuildKernelRunContext()
    {
        auto holder = std::make_shared<KernelRunContextHolder>();
        holder->__ascemu_call = call_, holder->__ascemu_owned = owned_;
        return holder;
    }
    // Null if an earlier call failed, or an input was left undescribed.
    std::shared_ptr<KernelRunContextHolder> BuildTilingContext()
    {
        for (size_t i = 0; i < call_.node.GetInputsNum() && !has_failed_; ++i)
            if (call_.node.GetInputTdInfo(i)->GetDataType() == ge::DT_UNDEFINED)
                fail("input " + std::to_string(i) + " has no AddInputTd");
        return has_failed_ ? nullptr : BuildKernelRunContext();
    }

private:
    template <class Narrow>
    static void narrow(std::vector<char>& bytes, const void* floats)
    {
        std::copy_n(static_cast<const float*>(floats), bytes.size() / 2, reinterpret_cast<Narrow*>(bytes.data()));
    }

    template <class T>
    T* keep(T value) { return static_cast<T*>(owned_.emplace_back(std::make_shared<T>(std::move(value))).get()); }

    Self& fail(const std::string& reason)
    {
        if (CheckLogLevel(0, DLOG_ERROR)) DlogRecord(0, DLOG_ERROR, "ContextBuilder: %s", reason.c_str());
        return has_failed_ = true, *this;
    }

    Self& place(Side& side, int32_t index, const gert::Tensor& tensor)
    {
        if (size_t(index) < side.tensors.size()) return side.tensors[index] = tensor, *this;
        return fail("tensor " + std::to_string(index) + " is beyond the " + std::to_string(side.tensors.size()) +
                    " that NodeIoNum and IrInstanceNum declare");
    }

    Self& place_values(int32_t index, const gert::Tensor& tensor, std::vector<char> bytes)
    {
        void* values = keep(std::move(bytes))->data();
        return place(call_.node.__ascemu_inputs, index,
                     {tensor.GetShape(), tensor.GetFormat(), gert::kOnHost, tensor.GetDataType(), values});
    }

    __ascemu::OperatorCall call_;
    std::vector<std::shared_ptr<void>> owned_;
    bool has_failed_ = false;
};

}  // namespace context_ascendc
