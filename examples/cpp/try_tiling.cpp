// Defines an operator, and calls its tiling function without a kernel: ascemu run examples/cpp/try_tiling.cpp
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/context/context_builder.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint32_t, perCore);
TILING_DATA_FIELD_DEF(float, factor);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

ge::graphStatus TileScale(gert::TilingContext* context)
{
    uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    ScaleTiling tiling;
    tiling.set_perCore((context->GetInputShape(0)->GetStorageShape().GetShapeSize() + cores - 1) / cores);
    tiling.set_factor(*context->GetAttrs()->GetFloat(0));
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(cores);
    return context->SetTilingKey(context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT16 ? 2 : 1);
}
}  // namespace optiling

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).Follow("x");
        Attr("factor").AttrType(OPTIONAL).Float(1);
        AICore().SetTiling(optiling::TileScale).AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
}  // namespace ops

int main()
{
    gert::StorageShape shape{{96, 100}, {96, 100}};
    auto bytes = gert::TilingData::CreateCap(2048);
    auto holder = context_ascendc::ContextBuilder()
                      .NodeIoNum(1, 1)
                      .AddInputTd(0, ge::DT_FLOAT16, ge::FORMAT_ND, ge::FORMAT_ND, shape)
                      .AddOutputTd(0, ge::DT_FLOAT16, ge::FORMAT_ND, ge::FORMAT_ND, shape)
                      .AddAttr("factor", 0.5f)
                      .TilingData(bytes.get())
                      .AddPlatformInfo(nullptr)
                      .BuildTilingContext();
    auto* context = holder->GetContext<gert::TilingContext>();
    if (context_ascendc::OpTilingRegistry().GetTilingFunc("Scale")(context) != ge::GRAPH_SUCCESS) return 1;
    printf("key %lu, %u blocks, %u elements each\n", context->GetTilingKey(), context->GetBlockDim(),
           *static_cast<uint32_t*>(context->GetRawTilingData()->GetData()));
}
