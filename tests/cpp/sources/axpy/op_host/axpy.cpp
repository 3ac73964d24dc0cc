// Three operators that between them take every kind of parameter of a generated call.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Sizes)
TILING_DATA_FIELD_DEF(int64_t, count);
TILING_DATA_FIELD_DEF(float, bias);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Axpy, Sizes)
REGISTER_TILING_DATA_CLASS(Twice, Sizes)
REGISTER_TILING_DATA_CLASS(Positives, Sizes)

static ge::graphStatus Save(gert::TilingContext* context, float bias)
{
    Sizes sizes;
    sizes.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    sizes.set_bias(bias);
    sizes.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(sizes.GetDataSize());
    return context->SetBlockDim(1);
}

static ge::graphStatus Plain(gert::TilingContext* context) { return Save(context, 0); }

static ge::graphStatus Biased(gert::TilingContext* context)
{
    float bias = *context->GetAttrs()->GetFloat(0);
    if (bias < 0) {
        OP_LOGE(context, "the bias is negative; %zu inputs, %s", context->GetComputeNodeInputNum(),
                context->GetInputShape(2) ? "all with shapes" : "one without a shape");
        return ge::GRAPH_FAILED;
    }
    if (auto* shifts = context->GetOptionalInputTensor(2))
        for (int i = 0; i < shifts->GetShapeSize(); ++i) bias += shifts->GetData<int64_t>()[i];
    auto* extras = context->GetAttrs()->GetListInt(1);
    for (size_t i = 0; i < extras->GetSize(); ++i) bias += extras->GetData()[i];
    *context->GetWorkspaceSizes(1) = (16 << 20) + 64;
    return Save(context, bias);
}
}  // namespace optiling

namespace ops {
static OpParamDef& Floats(OpParamDef& parameter) { return parameter.DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}); }

struct Axpy : OpDef {
    explicit Axpy(const char* name) : OpDef(name)
    {
        Floats(Input("x")).AutoContiguous();
        Floats(Input("alpha")).Scalar().To("x");
        Input("shifts").ParamType(OPTIONAL).DataType({ge::DT_INT64}).Format({ge::FORMAT_ND}).ValueDepend(OPTIONAL);
        Floats(Output("y"));
        Attr("bias").Float();
        Attr("extras").AttrType(OPTIONAL).ListInt({1000}).Version(2);
        AICore().SetTiling(optiling::Biased).AddConfig("ascend910b");
    }
};
OP_ADD(Axpy);

struct Twice : OpDef {
    explicit Twice(const char* name) : OpDef(name)
    {
        Floats(Input("x")).AutoContiguous();
        Floats(Output("x"));
        AICore().SetTiling(optiling::Plain).AddConfig("ascend910b");
    }
};
OP_ADD(Twice);

struct Positives : OpDef {
    explicit Positives(const char* name) : OpDef(name)
    {
        Floats(Input("xs")).ParamType(DYNAMIC);
        Floats(Input("floors")).ScalarList();
        Floats(Output("y")).OutputShapeDependOnCompute();
        AICore().SetTiling(optiling::Plain).AddConfig("ascend910b");
    }
};
OP_ADD(Positives);
}  // namespace ops
