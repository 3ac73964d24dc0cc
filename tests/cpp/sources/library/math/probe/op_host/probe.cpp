#include <iostream>

#include "../op_graph/probe_proto.h"
#include "../op_kernel/keyed.h"
#include "alog_pub.h"
#include "atvoss/elewise/elewise_tiling.h"
#include "log/log.h"
#include "op_host/blocks.h"
#include "register/op_def_registry.h"
#include "register/register_types.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

static_assert(std::is_same_v<decltype(AscendC::ONE_BLK_SIZE), const uint32_t>);

namespace optiling {
BEGIN_TILING_DATA_DEF(Inner) TILING_DATA_FIELD_DEF(int16_t, shift); END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(uint8_t, spoils);
TILING_DATA_FIELD_DEF_ARR(int32_t, 2, counts);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

// Only the graph engine would call this.
ge::graphStatus IsSupported(const ge::Operator& op, ge::AscendString&)
{
    return op.GetInputDesc("x").GetShape().GetDimNum() > 1 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}
optiling::OpCheckFuncHelper supported(FUNC_CHECK_SUPPORTED, "Probe", IsSupported);

ge::graphStatus TileProbe(gert::TilingContext* context)
{
    const string fault = context->GetAttrs()->GetStr(0);
    if (fault == "refuse") {
        OpLogSub(OP, DLOG_ERROR, context->GetNodeName(), "%s is too odd", ge::GetFormatName(ge::FORMAT_NCHW));
        return ge::GRAPH_FAILED;
    }
    if (fault == "chatter" || fault == "complain") {
        std::cout << "rows " << 2 << '\n', printf("columns %d\n", 3), std::cerr << "odd" << std::endl;
        if (fault == "complain") return ge::GRAPH_FAILED;
    }
    if (fault == "crash") return context->GetInputShape(9)->GetStorageShape().GetDimNum();  // @crash
    if (fault == "later") return OnALaterChip();  // @later
    ProbeTiling tiling;
    tiling.set_spoils(fault == "input");
    tiling.get_counts()[1] = context->GetInputShape(0)->GetStorageShape().GetShapeSize() - (fault == "tail");
    if (auto* shift = context->GetOptionalInputTensor(2)) tiling.inner.set_shift(*shift->GetData<int64_t>());
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize() + 8 * (fault == "struct"));
    *context->GetWorkspaceSizes(1) = (16 << 20) * (fault != "system") + (fault == "workspace" ? 32 : 64);
    if (fault != "blocks") context->SetBlockDim(CountBlocks());
    context->SetScheduleMode(fault == "batch");
    return context->SetTilingKey(fault == "key" ? 3 : 1);
}

struct Renamed { uint32_t total; };
struct Real { float value; };

ge::graphStatus TileKeyed(gert::TilingContext* context)
{
    int64_t step = *context->GetAttrs()->GetInt(0);
    auto* terms = context->GetAttrs()->GetListInt(1);
    int32_t value = std::accumulate(terms->GetData(), terms->GetData() + terms->GetSize(), 0);
    if (step == 50) context->GetTilingData<Wide>()->value = value;
    else if (step == 10 && value == 1) context->GetTilingData<Renamed>()->total = value;
    else if (step == 10) context->GetTilingData<Real>()->value = value;
    else context->GetTilingData<Narrow>()->value = value;
    context->SetBlockDim(1);
    return context->SetTilingKey(GET_TPL_TILING_KEY(C_DT_INT32, step, step == 50));
}
}  // namespace optiling

namespace ops {
struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_DOUBLE, ge::DT_DOUBLE}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).Follow("x");
        Input("shift").ParamType(OPTIONAL).DataTypeList({ge::DT_INT64}).ValueDepend(OPTIONAL);
        Output("y").Follow("x");
        Attr("fault").AttrType(OPTIONAL).String("");
        SetInferShape([](gert::InferShapeContext* c) { return *c->GetOutputShape(0) = *c->GetInputShape(0), 0u; });
        OpAICoreConfig here;
        here.Input("x").DataType({ge::DT_INT32, ge::DT_FLOAT});
        AICore().SetTiling(optiling::TileProbe).AddConfig("ascend910b", here).AddConfig("ascend950");
    }
};
OP_ADD(Probe);

struct Keyed : OpDef {
    explicit Keyed(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32});
        Output("y").DataType({ge::DT_INT32});
        Attr("step").Int();
        Attr("terms").AttrType(OPTIONAL).ListInt({100, 200});
        AICore().SetTiling(optiling::TileKeyed).AddConfig("ascend910b");
    }
};
OP_ADD(Keyed);

struct Lists : OpDef {
    explicit Lists(const char* name) : OpDef(name)
    {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_INT32});
        Input("state").DataType({ge::DT_INT16});
        Output("kept").DataType({ge::DT_INT32}).OutputShapeDependOnCompute();
        Output("state").DataType({ge::DT_INT16});
        Output("calls").DataType({ge::DT_FLOAT}).InitValue({ScalarType::FLOAT32, 2.5});
        SetInferShape([](gert::InferShapeContext* c) { return *c->GetOutputShape(0) = {-1}, *c->GetOutputShape(2) = {2}, 0u; });
        SetInferShapeRange([](gert::InferShapeRangeContext* c) {
            return *c->GetOutputShapeRange(0)->GetMax() = {int64_t(c->GetIrInputInstanceInfo(0)->GetInstanceNum())}, 0u;
        });
        AICore().SetTiling([](gert::TilingContext* c) { return c->SetBlockDim(1); }).AddConfig("ascend910b");
    }
};
OP_ADD(Lists);
}  // namespace ops
