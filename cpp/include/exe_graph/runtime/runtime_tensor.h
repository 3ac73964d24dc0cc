// An operator's tensors and attributes, and the node that holds them.
// paths: exe_graph/runtime/{tensor,tensor_data,runtime_attrs,compute_node_info,context_extend}.h
#pragma once
#include <string>

#include "continuous_vector.h"
#include "shape.h"

namespace __ascemu {

template <class Items>
auto item(Items& items, size_t index) { return index < items.size() ? &items[index] : nullptr; }

}  // namespace __ascemu

namespace gert {

using TensorAddress = void*;
enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    void SetDataType(const ge::DataType data_type) { type_ = data_type; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    void SetOriginFormat(const ge::Format format) { format_.SetOriginFormat(format); }
    void SetStorageFormat(const ge::Format format) { format_.SetStorageFormat(format); }

protected:
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor() {}
    Tensor(const StorageShape& storage_shape, const StorageFormat& storage_format, ge::DataType data_type)
        : Tensor(storage_shape, storage_format, kTensorPlacementEnd, data_type, nullptr) {}
    Tensor(const StorageShape& storage_shape, const StorageFormat& storage_format, const TensorPlacement placement,
           const ge::DataType data_type, TensorAddress addr)
        : shape_(storage_shape), placement_(placement), address_(addr)
    {
        type_ = data_type, format_ = storage_format;
    }

    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    StorageFormat& MutableFormat() { return format_; }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return std::max<int64_t>(ge::GetSizeInBytes(GetShapeSize(), type_), 0); }
    TensorPlacement GetPlacement() const { return placement_; }
    void SetPlacement(const TensorPlacement placement) { placement_ = placement; }
    const void* GetAddr() const { return address_; }
    void* GetAddr() { return address_; }
    template <class T>
    const T* GetData() const { return static_cast<const T*>(address_); }
    template <class T>
    T* GetData() { return static_cast<T*>(address_); }

    // It only keeps the place of an optional tensor that an aclnn call was not given.
    bool __ascemu_is_absent = false;

private:
    StorageShape shape_;
    TensorPlacement placement_ = kTensorPlacementEnd;
    void* address_ = nullptr;
};

// Attributes go by position, and the reader says what type each has.
class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return values_.size(); }
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < values_.size() ? static_cast<const T*>(values_[index].get()) : nullptr;
    }
    auto GetInt(const size_t index) const { return GetAttrPointer<int64_t>(index); }
    auto GetFloat(const size_t index) const { return GetAttrPointer<float>(index); }
    auto GetBool(const size_t index) const { return GetAttrPointer<bool>(index); }
    auto GetStr(const size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(const size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(const size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(const size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
    auto GetListListFloat(const size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

    // A number has a word to itself, since operators read it as narrower or wider types too.
    template <class T>
    void __ascemu_add(const T& number)
    {
        auto word = std::make_shared<uint64_t>();
        memcpy(word.get(), &number, sizeof number), values_.push_back(word);
    }
    void __ascemu_add(const std::string& text)
    {
        auto copy = std::make_shared<std::string>(text);
        values_.emplace_back(copy, copy->c_str());
    }
    template <class T>
    void __ascemu_add(const std::vector<T>& items)
    {
        std::shared_ptr<uint8_t[]> bytes = ContinuousVector::Create<T>(items.size());
        auto* list = reinterpret_cast<ContinuousVector*>(bytes.get());
        list->SetSize(items.size());
        std::copy(items.begin(), items.end(), static_cast<T*>(list->MutableData()));
        values_.emplace_back(bytes, list);
    }
    // The size counts the strings, which follow one another with their terminators.
    void __ascemu_add(const std::vector<std::string>& texts)
    {
        std::vector<char> joined;
        for (const std::string& text : texts) joined.insert(joined.end(), text.c_str(), text.c_str() + text.size() + 1);
        __ascemu_add(joined);
        const_cast<ContinuousVector*>(GetAttrPointer<ContinuousVector>(values_.size() - 1))->SetSize(texts.size());
    }
    template <class T>
    void __ascemu_add(const std::vector<std::vector<T>>& rows)
    {
        auto table = std::make_shared<ContinuousVectorVector>();
        for (auto& row : rows)
            std::copy(row.begin(), row.end(), static_cast<T*>(table->Add<T>(row.size())->MutableData()));
        values_.push_back(table);
    }

private:
    std::vector<std::shared_ptr<const void>> values_;
};

// Which of a node's tensors belong to one declared parameter: none for an absent one, several for a list.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(const uint32_t instance_start = 0, const uint32_t instantiation_num = 0)
        : start_(instance_start), count_(instantiation_num) {}
    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    uint32_t start_, count_;
};

class ComputeNodeInfo {
public:
    struct __ascemu_Side {
        std::vector<Tensor> tensors;
        std::vector<AnchorInstanceInfo> parameters;

        // Makes room for that many tensors of each parameter.
        void divide(const std::vector<uint32_t>& counts)
        {
            uint32_t total = 0;
            parameters.clear();
            for (uint32_t count : counts) parameters.emplace_back(total, count), total += count;
            tensors.resize(total);
        }
        const Tensor* find(size_t parameter, size_t index) const
        {
            auto* found = __ascemu::item(parameters, parameter);
            if (!found || index >= found->GetInstanceNum()) return nullptr;
            return __ascemu::item(tensors, found->GetInstanceStart() + index);
        }
    } __ascemu_inputs, __ascemu_outputs;

    const ge::char_t* GetNodeType() const { return type_.c_str(); }
    const ge::char_t* GetNodeName() const { return name_.c_str(); }
    void SetNodeType(const ge::char_t* node_type) { type_ = node_type; }
    void SetNodeName(const ge::char_t* node_name) { name_ = node_name; }
    size_t GetInputsNum() const { return __ascemu_inputs.tensors.size(); }
    size_t GetOutputsNum() const { return __ascemu_outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return __ascemu_inputs.parameters.size(); }
    size_t GetIrOutputsNum() const { return __ascemu_outputs.parameters.size(); }
    auto GetInputInstanceInfo(const size_t ir_index) const
    {
        return __ascemu::item(__ascemu_inputs.parameters, ir_index);
    }
    auto GetOutputInstanceInfo(const size_t ir_index) const
    {
        return __ascemu::item(__ascemu_outputs.parameters, ir_index);
    }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const
    {
        return __ascemu::item(__ascemu_inputs.tensors, index);
    }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const
    {
        return __ascemu::item(__ascemu_outputs.tensors, index);
    }
    CompileTimeTensorDesc* MutableInputTdInfo(size_t index) { return __ascemu::item(__ascemu_inputs.tensors, index); }
    CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) { return __ascemu::item(__ascemu_outputs.tensors, index); }
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }
    RuntimeAttrs* MutableAttrs() { return &attrs_; }

private:
    std::string name_ = "default_name", type_ = "default_type";
    RuntimeAttrs attrs_;
};

}  // namespace gert
