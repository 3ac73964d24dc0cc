// The contexts of the functions that work out an operator's outputs from its inputs.
// paths: exe_graph/runtime/infer_{datatype,shape_range}_context.h runtime/infer_{shape,datatype}_context.h
#pragma once
#include "kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    __ASCEMU_INPUT_GETTERS(const Tensor*, Tensor, )
    __ASCEMU_INPUT_GETTERS(const Shape*, Shape, shape_of)
    Shape* GetOutputShape(const size_t index) { return output(index) ? &output(index)->MutableOriginShape() : nullptr; }

private:
    static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    __ASCEMU_INPUT_GETTERS(ge::DataType, DataType, type_of)
    ge::DataType GetOutputDataType(const size_t index) const { return type_of(output(index)); }
    ge::graphStatus SetOutputDataType(const size_t index, const ge::DataType datatype)
    {
        return output(index) ? (output(index)->SetDataType(datatype), ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }

private:
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
};

using TensorRange = Range<Tensor>;

// Every shape here is known, so a range starts with both of its ends at its tensor's shape.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    __ASCEMU_INPUT_GETTERS(const Range<Shape>*, ShapeRange, shapes_of)
    __ASCEMU_INPUT_GETTERS(const TensorRange*, TensorRange, tensors_of)
    Range<Shape>* GetOutputShapeRange(const size_t index) { return shapes_of(output(index)); }

private:
    __ascemu::Bounds& bounds_of(const Tensor* tensor) const
    {
        return __ascemu_call->bounds.try_emplace(tensor, *tensor).first->second;
    }
    Range<Shape>* shapes_of(const Tensor* tensor) const { return tensor ? &bounds_of(tensor).shapes : nullptr; }
    TensorRange* tensors_of(const Tensor* tensor) const { return tensor ? &bounds_of(tensor).tensors : nullptr; }
};

}  // namespace gert
