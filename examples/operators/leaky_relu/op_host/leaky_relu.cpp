// The definition, shape inference and tiling of y = x if x > 0, and slope * x otherwise.
#include "leaky_relu_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t TILE = 1024, KEY_SLOPED = 1, KEY_FLAT = 2;

static ge::graphStatus Tile(gert::TilingContext* context)
{
    float slope = *context->GetAttrs()->GetFloat(0);
    OP_CHECK_IF(slope < 0, OP_LOGE(context, "slope must not be negative, but is %g", slope), return ge::GRAPH_FAILED);

    uint64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    uint64_t tiles = (total + TILE - 1) / TILE, perCore = (tiles + cores - 1) / cores * TILE;

    LeakyReluTiling tiling;
    tiling.set_total(total);
    tiling.set_perCore(perCore);
    tiling.set_tile(TILE);
    tiling.set_slope(slope);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((total + perCore - 1) / perCore);
    return context->SetTilingKey(slope == 0 ? KEY_FLAT : KEY_SLOPED);
}
}  // namespace optiling

namespace ops {
static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class LeakyRelu : public OpDef {
public:
    explicit LeakyRelu(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).Follow("x");
        Attr("slope").AttrType(OPTIONAL).Float(0.01);
        SetInferShape(InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(LeakyRelu);
}  // namespace ops
