// The host side of operators, for test_operators.py. The first argument picks a part, which prints `name = value`.
#include "ascendc/host_api/tiling/template_argument.h"
#include "log/log.h"
#include "op_host/tiling_base_class.h"
#include "platform/platform_info.h"
#include "register/device_op_impl_registry.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/context/context_builder.h"
#include "util/math_util.h"
#include "util/shape_util.h"
#include "utils/log/asc_cpu_log.h"

using context_ascendc::ContextBuilder;
using Ops::Base::ToString;
constexpr auto ND = ge::FORMAT_ND;

template <class... Values>
void show(const char* name, const Values&... values)
{
    std::cout << name << " =";
    ((std::cout << " " << values), ...) << std::endl;
}

std::string hex(const gert::TilingData* data)
{
    std::string text;
    char pair[3];
    for (size_t i = 0; i < data->GetDataSize(); ++i)
        sprintf(pair, "%02x", static_cast<const uint8_t*>(data->GetData())[i]), text += pair;
    return text;
}

ASCENDC_TPL_ARGS_DECL(Join, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16),
                      ASCENDC_TPL_UINT_DECL(TILES, 4, ASCENDC_TPL_UI_MIX, 2, 1, 3, 10, 11, 64, 32),
                      ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_BOOL_SEL(FAST, 1),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_BF16),
                                     ASCENDC_TPL_UINT_SEL(TILES, ASCENDC_TPL_UI_LIST, 11, 32),
                                     ASCENDC_TPL_TILING_STRUCT_SEL(JoinTiling)), );

namespace optiling {
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint16_t, value);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(JoinTiling)
TILING_DATA_FIELD_DEF(uint8_t, parts);
TILING_DATA_FIELD_DEF_ARR(int32_t, 2, rows);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Join, JoinTiling)
REGISTER_TILING_DATA_CLASS(Join_7, Inner)

struct Cores {
    uint32_t count;
};

ge::graphStatus Parse(gert::TilingParseContext* context)
{
    context->GetCompiledInfo<Cores>()->count = Ops::Base::GetAivCoreNum(context) / atoi(context->GetCompiledJson());
    return ge::GRAPH_SUCCESS;
}

// The inputs are a list, an optional tensor that is absent, and a tensor whose values are read.
class Tiler : public Ops::Base::TilingBaseClass {
public:
    using TilingBaseClass::TilingBaseClass;
    ge::graphStatus GetShapeAttrsInfo() override
    {
        OP_CHECK_NULL_WITH_CONTEXT(context_, context_->GetRequiredInputTensor(2)->GetData<int64_t>());
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus GetPlatformInfo() override
    {
        return context_->SetBlockDim(context_->GetCompileInfo<Cores>()->count);
    }
    bool IsCapable() override { return !context_->GetOptionalInputShape(1) && !context_->GetDynamicInputShape(0, 2); }
    ge::graphStatus DoOpTiling() override
    {
        tiling_.SetDataPtr(context_->GetRawTilingData()->GetData());
        tiling_.set_parts(context_->GetIrInputInstanceInfo(0)->GetInstanceNum());
        for (int i : {0, 1}) tiling_.get_rows()[i] = context_->GetDynamicInputShape(0, i)->GetStorageShape().GetDim(0);
        tiling_.inner.set_value(context_->GetInputTensor(2)->GetData<int64_t>()[1]);
        tiling_.set_scale(*context_->GetAttrs()->GetFloat(0));
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus DoLibApiTiling() override { return ge::GRAPH_SUCCESS; }
    ge::graphStatus GetWorkspaceSize() override
    {
        context_->GetWorkspaceSizes(1)[0] = Ops::Base::GetWorkspaceSize(context_);
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus PostTiling() override
    {
        return context_->GetRawTilingData()->SetDataSize(tiling_.GetDataSize()), 0;
    }
    uint64_t GetTilingKey() const override
    {
        return GET_TPL_TILING_KEY(context_->GetInputDesc(0)->GetDataType(), 32, true,);
    }

private:
    JoinTiling tiling_;
};

ge::graphStatus Tile(gert::TilingContext* context) { return Tiler(context).DoTiling(); }
IMPL_OP_OPTILING(Join).Tiling(Tile).TilingParse<Cores>(Parse).TilingInputsDataDependency({2});
IMPL_OP_INFERSHAPE(Join).InferShape(Ops::Base::InferShape4Broadcast).InferOutDataTypeSameWithFirstInput();
IMPL_OP_OPTILING(Unparsed).Tiling(Tile);
DEVICE_IMPL_OP_OPTILING(Join).Tiling([](gert::TilingContext* context) { return context->SetBlockDim(3); });
}  // namespace optiling

namespace ops {
struct Join : OpDef {
    explicit Join(const char* name) : OpDef(name)
    {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_BF16});
        Input("bias").ParamType(OPTIONAL);
        Input("x").Format({ND, ND});
        Output("y").InitValue({ScalarType::FLOAT32, 2});
        Attr("scale").AttrType(OPTIONAL).Float(0.25);
        Attr("axes").ListInt();
        OpAICoreConfig config;
        config.ExtendCfgInfo("opFile.value", "join_v2").DynamicFormatFlag(false);
        AICore().AddConfig("ascend910b", config);
    }
};
OP_ADD(Join);
REGISTER_OP_AICORE_CONFIG(Join, ascend910_93, [] { return OpAICoreConfig("ascend910_93"); });
}  // namespace ops

auto* functions(const char* type)
{
    return gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl(type);
}

void tiling(bool with_values)
{
    auto platform = ContextBuilder().AddPlatformInfo("Ascend910B4").BuildKernelRunContext();
    void* info = functions("Join")->compile_info_creator();
    fe::PlatFormInfos* chip = platform->GetContext<gert::TilingContext>()->GetPlatformInfo();
    auto parse = ContextBuilder().Inputs({(void*)"2", chip}).Outputs({info}).BuildKernelRunContext();
    functions("Join")->tiling_parse(parse->GetContext<gert::KernelContext>());

    auto bytes = gert::TilingData::CreateCap(64), sizes = gert::ContinuousVector::Create<size_t>(1);
    int64_t values[] = {8, 9};
    ContextBuilder builder;
    builder.SetOpNameType("join0", "Join").NodeIoNum(3, 1).IrInstanceNum({2, 0, 1}).AddAttr("scale", 1.5f);
    builder.AddInputTd(0, ge::DT_BF16, ND, ND, {{5, 1}, {5, 1}}).AddInputTd(1, ge::DT_BF16, ND, ND,
        {{7, 1, 3}, {7, 1, 3}});
    if (with_values) builder.AddInputTd(2, ge::DT_INT64, ND, ND, {{2}, {2}}, values);
    else builder.AddInputTd(2, ge::DT_INT64, ND, ND, {{2}, {2}});
    builder.CompileInfo(info).PlatformInfo(chip).TilingData(bytes.get());
    builder.Workspace((gert::ContinuousVector*)sizes.get());
    auto holder = builder.BuildTilingContext();
    auto* context = holder->GetContext<gert::TilingContext>();
    show("status", context_ascendc::OpTilingRegistry().GetTilingFunc("Join")(context));
    show("launch", context->GetTilingKey(), context->GetBlockDim(), context->GetWorkspaceSizes(1)[0]);
    show("bytes", hex(context->GetRawTilingData()));
    show("too large", !context->GetWorkspaceSizes(2), !context->GetTilingData<char[65]>());
    functions("Join")->infer_shape(holder->GetContext<gert::InferShapeContext>());
    functions("Join")->infer_datatype(holder->GetContext<gert::InferDataTypeContext>());
    show("output", ToString(context->GetOutputShape(0)->GetOriginShape()),
        ToString(context->GetOutputDesc(0)->GetDataType()));
    functions("Join")->__ascemu_device_tiling(context);
    show("on the device", context->GetBlockDim(), functions("Join")->IsTilingInputDataDependency(2));
}

void definition()
{
    auto facts = ops::OpDefFactory::OpDefCreate("Join").__ascemu_facts;
    auto x = facts.inputs[0].__ascemu_facts;
    show("x", facts.inputs.size(), x.name, *x.presence == ops::DYNAMIC, ToString(x.type_column[1]),
        ToString(x.format_column[1]));
    show("y", facts.outputs[0].__ascemu_facts.initial_values[0].scalar_num.value_f32);
    show("attributes", std::get<float>(facts.attributes[0].__ascemu_facts.value), facts.attributes[0].IsRequired(),
         facts.attributes[1].GetName().GetString(), facts.attributes[1].IsRequired());
    for (auto& [chip, config] : facts.ai_core.__ascemu_facts.configs)
        show(chip.c_str(),
            config.__ascemu_facts.settings["dynamicFormat.flag"] + config.__ascemu_facts.settings["opFile.value"]);
    context_ascendc::OpTilingRegistry registry;
    show("absent", !registry.GetTilingFunc("Other"), !registry.GetTilingFunc("Unparsed"),
        !registry.LoadTilingLibrary("none.so"));

    auto& factory = optiling::CTilingDataClassFactory::GetInstance();
    auto instance = factory.CreateTilingDataInstance("Join");
    std::string fields;
    for (auto& field : instance->GetFieldInfo())
        fields += std::string(field.dtype_) + " " + field.name_ + "[" + std::to_string(field.arrSize_) + "],";
    show("fields", fields);
    factory.RegisterTilingData("Alias",
        [] { return optiling::CTilingDataClassFactory::GetInstance().CreateTilingDataInstance("Join_7"); });
    show("classes", instance->GetDataSize(), factory.CreateTilingDataInstance("Alias")->GetTilingClassName(),
         !factory.CreateTilingDataInstance("Other"));
}

void builder()
{
    float values[] = {1.5f, -2};
    auto holder = ContextBuilder().AddInputTd(0, ge::DT_FLOAT16, ND, ND, {{2}, {2}}, values).AddAttr("", int64_t(-4))
        .AddAttr("", true).AddAttr("", std::string("mean")).AddAttr("", std::vector<int64_t>{3, 4})
        .AddAttr("", std::vector<bool>{false, true}).AddAttr("", std::vector<std::vector<int64_t>>{{1}, {2, 6}})
        .BuildTilingContext();
    auto* context = holder->GetContext<gert::TilingContext>();
    auto* attrs = context->GetAttrs();
    show("half", context->GetInputTensor(0)->GetData<uint16_t>()[1]);
    show("attributes", *attrs->GetInt(0), *attrs->GetBool(1), attrs->GetStr(2), attrs->GetListInt(3)->GetData()[1],
         attrs->GetAttrPointer<gert::TypedContinuousVector<bool>>(4)->GetData()[1],
         static_cast<const int64_t*>(attrs->GetListListInt(5)->Get(1)->GetData())[1], !attrs->GetInt(6));
    show("range", ToString(*holder->GetContext<gert::InferShapeRangeContext>()->GetInputShapeRange(0)->GetMax()));
    show("refused", !ContextBuilder().BuildTilingContext(),
         !ContextBuilder().AddInputTd(1, ge::DT_FLOAT, ND, ND, {}).BuildTilingContext(),
         !ContextBuilder().AddInputTd(0, ge::DT_FLOAT, ND, ND, {}, std::string("none.bin")).BuildTilingContext());

    fe::PlatFormInfos own;
    own.SetPlatformRes("SoCInfo", {{"ai_core_cnt", "6"}});
    own.SetPlatformRes("AICoreSpec", {{"ub_size", "1024"}});
    uint64_t ub;
    platform_ascendc::PlatformAscendC(&own).GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    show("own platform", platform_ascendc::PlatformAscendC(&own).GetCoreNumAiv(), ub);
    fe::PlatformInfo info;
    fe::OptionalInfo optional;
    fe::PlatformInfoManager::Instance().GetPlatformInfoWithOutSocVersion(info, optional);
    show("chip", info.str_info.short_soc_version, info.soc_info.vector_core_cnt);
}

void helpers()
{
    using namespace Ops::Base;
    show("rounding", CeilDiv(7, 2), CeilDiv(-7, 2), CeilDiv(7, 0), CeilAlign(33u, 32u), FloorAlign(63, 32),
        CeilAlign(5, 0));
    gert::Shape shape{2, 3, 4}, other{5, 4}, kept, dropped;
    int32_t axes[] = {-1, 0}, beyond = 3;
    ReduceDimsWithKeepDims(&shape, axes, 2, &kept), ReduceDimsWithoutKeepDims(&shape, axes, 2, &dropped);
    show("reduced", ToString(kept), ToString(dropped));
    show("invalid", !BroadcastShape(&shape, &other, &kept), ReduceDimsWithKeepDims(&shape, &beyond, 1, &kept) != 0);
    ASC_CPU_LOG_INFO("tiles: %d", 4);
    OP_LOGE_FOR_INVALID_DTYPE("Join", "x", "int8", "float");
}

int main(int, char** argv)
{
    std::string part = argv[1];
    if (part == "tiling" || part == "no values") tiling(part == "tiling");
    if (part == "definition") definition();
    if (part == "builder") builder();
    if (part == "helpers") helpers();
    if (part == "library") context_ascendc::OpTilingRegistry().LoadTilingLibrary(argv[2]);
    if (part == "keys") {
        for (int tiles : {1, 3, 11, 64, 32, 4})
            show(std::to_string(tiles).c_str(), GET_TPL_TILING_KEY(C_DT_BF16, tiles, 1));
    }
}
