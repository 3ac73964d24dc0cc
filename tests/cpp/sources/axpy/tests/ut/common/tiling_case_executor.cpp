#include "tiling_case_executor.h"

bool Tile(int64_t count, size_t given, float bias, int64_t extra, void* to)
{
    gert::Tensor tensor({{count}, {count}}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, ge::DT_FLOAT);
    fe::PlatFormInfos platform;
    auto bytes = gert::TilingData::CreateCap(64), sizes = gert::ContinuousVector::Create<size_t>(1);
    auto holder = gert::OpTilingContextBuilder()
                      .OpType("Axpy")
                      .IOInstanceNum({1, 1, 0}, {1})
                      .InputTensors(std::vector(given, &tensor))
                      .OutputTensors({&tensor})
                      .AppendAttr(bias)
                      .AppendAttr(std::vector{extra})
                      .CompileInfo(&count)
                      .PlatformInfo(&platform)
                      .TilingData(reinterpret_cast<gert::TilingData*>(bytes.get()))
                      .Workspace(reinterpret_cast<gert::ContinuousVector*>(sizes.get()))
                      .Build();
    gert::TilingContext* context = holder.GetContext();
    if (!context) return false;
    gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl("Axpy")->tiling(context);
    memcpy(to, context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetDataSize());
    return true;
}
