// The operator libraries' helpers for shape inference. An extent of -1 is unknown, and so is the rank of {-2}.
// paths: {op_host/,}util/{shape,const}_util.h op_common/op_host/util/const_util.h
// paths: {op_common/op_host/,op_host/,}infershape_{elewise,broadcast,reduce}_util.h
#pragma once
#include "../../../exe_graph/runtime/infer_shape_context.h"
#include "../../log/log.h"

namespace Ops::Base {

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    for (shape.SetScalar(); rank > 0; --rank) shape.AppendDim(ge::UNKNOWN_DIM);
}
inline bool IsUnknownShape(const gert::Shape& shape)
{
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM);
}

template <typename T1, typename T2>
bool CheckAxisBounds(const T1 dimNum, const T2 axis)
{
    return axis == 0 || (-int64_t(dimNum) <= int64_t(axis) && int64_t(axis) < int64_t(dimNum));
}

template <typename T>
bool GetValueToShape(const gert::Tensor* constTensor, gert::Shape& shape)
{
    const T* values = constTensor->GetData<T>();
    if (!values) return false;
    shape.SetScalar();
    for (int64_t i = 0; i < constTensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
    return true;
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t inputIdx, gert::Shape& shape)
{
    const gert::Tensor* tensor = context ? context->GetInputTensor(inputIdx) : nullptr;
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return GetValueToShape<int32_t>(tensor, shape);
        case ge::DT_UINT32: return GetValueToShape<uint32_t>(tensor, shape);
        case ge::DT_INT64: case ge::DT_UINT64: return GetValueToShape<int64_t>(tensor, shape);
        default: return false;
    }
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t inputIdx, T& value)
{
    gert::Shape values;
    return GetConstIntToShape(context, inputIdx, values) && !values.IsScalar() && (value = T(values[0]), true);
}

inline bool BroadcastShape(const gert::Shape* in1Shape, const gert::Shape* in2Shape, gert::Shape* outShape)
{
    if (IsUnknownRank(*in1Shape) || IsUnknownRank(*in2Shape)) return SetUnknownRank(*outShape), true;
    if (in1Shape->GetDimNum() < in2Shape->GetDimNum()) std::swap(in1Shape, in2Shape);
    gert::Shape result = *in1Shape;
    for (size_t i = 0; i < in2Shape->GetDimNum(); ++i) {
        int64_t &extent = result[result.GetDimNum() - in2Shape->GetDimNum() + i], other = (*in2Shape)[i];
        if (extent == 1 || (extent == ge::UNKNOWN_DIM && other != 1)) extent = other;
        else if (other != extent && other != 1 && other != ge::UNKNOWN_DIM) return false;
    }
    return *outShape = result, true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& inShapes, gert::Shape* outShape)
{
    gert::Shape result;
    for (const gert::Shape* shape : inShapes)
        if (!shape || !BroadcastShape(&result, shape, &result)) return false;
    return *outShape = result, !inShapes.empty();
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputNum)
{
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputNum; ++i) shapes.push_back(context->GetInputShape(i));
    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetOutputShape(0));
    OP_CHECK_IF(!BroadcastShape(shapes, context->GetOutputShape(0)), OP_LOGE(context, "the inputs do not broadcast"),
                return ge::GRAPH_FAILED);
    return ge::GRAPH_SUCCESS;
}
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context)
{
    return InferShape4Broadcast(context, 2);
}
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

template <typename T>
ge::graphStatus __ascemu_reduce(const gert::Shape& shape, const T* axes, int32_t count, bool keeps, gert::Shape& result)
{
    if (IsUnknownRank(shape)) return SetUnknownRank(result), ge::GRAPH_SUCCESS;
    int64_t rank = shape.GetDimNum(), reduced = 0;
    for (int32_t i = 0; i < count; ++i) {
        OP_CHECK_IF(!CheckAxisBounds(std::max<int64_t>(rank, 1), axes[i]),
                    OP_LOGE("reduce", "%s has no axis %ld", ToString(shape).c_str(), long(axes[i])),
                        return ge::GRAPH_FAILED);
        if (rank) reduced |= 1 << (axes[i] + rank) % rank;
    }
    gert::Shape kept;
    for (int64_t axis = 0; axis < rank; ++axis)
        if (keeps || !(reduced >> axis & 1)) kept.AppendDim(reduced >> axis & 1 ? 1 : shape[axis]);
    return result = kept, ge::GRAPH_SUCCESS;
}
template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* xShape, const T* axes, int32_t count,
    gert::Shape* outputShape)
{
    return __ascemu_reduce(*xShape, axes, count, true, *outputShape);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* xShape, const T* axes, int32_t count,
    gert::Shape* outputShape)
{
    return __ascemu_reduce(*xShape, axes, count, false, *outputShape);
}

// The second input holds the axes, and the first attribute says whether they are kept.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    gert::Shape axes;
    const bool* keeps = context->GetAttrs()->GetBool(0);
    const gert::Tensor* given = context->GetInputTensor(1);
    bool has_axes = given && (!given->GetShapeSize() || GetConstIntToShape(context, 1, axes));
    OP_CHECK_IF(!keeps || !has_axes || !context->GetOutputShape(0),
                OP_LOGE(context, "a reduction needs its axes, keep_dims and an output"), return ge::GRAPH_FAILED);
    return __ascemu_reduce(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), *keeps, *context->GetOutputShape(0));
}

}  // namespace Ops::Base
