// An operator's definition: its tensors, attributes, chips and host functions.
// paths: register/{op_def_registry,op_def_factory,op_config_registry}.h
#pragma once
#include <ascemu/op_parameters.h>

#include <iostream>

#include "../graph/operator.h"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator& op, ge::AscendString& result);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

// Gives such a function to the graph engine, which is not emulated, so the function is never called.
struct OpCheckFuncHelper {
    OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&, OP_CHECK_FUNC) {}
};
}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace __ascemu {

// Settings by the keys of the toolkit's configuration files.
using Settings = std::map<std::string, std::string>;

inline const char* truth(bool flag) { return flag ? "true" : "false"; }

template <class Self>
struct CpuDef {
    Settings __ascemu_facts;

    Self& ExtendCfgInfo(const char* key, const char* value)
    {
        return __ascemu_facts[key] = value, static_cast<Self&>(*this);
    }
    Self& Engine(const char* value) { return ExtendCfgInfo("opInfo.engine", value); }
    Self& ComputeCost(const char* value) { return ExtendCfgInfo("opInfo.computeCost", value); }
    Self& OpKernelLib(const char* value) { return ExtendCfgInfo("opInfo.opKernelLib", value); }
    Self& KernelSo(const char* value) { return ExtendCfgInfo("opInfo.kernelSo", value); }
    Self& FunctionName(const char* value) { return ExtendCfgInfo("opInfo.functionName", value); }
    Self& FlagPartial(bool flag) { return ExtendCfgInfo("opInfo.flagPartial", truth(flag)); }
    Self& FlagAsync(bool flag) { return ExtendCfgInfo("opInfo.flagAsync", truth(flag)); }
    Self& UserDefined(bool flag) { return ExtendCfgInfo("opInfo.userDefined", truth(flag)); }
};

}  // namespace __ascemu

namespace ops {

enum class FormatCheckOption : uint32_t { DEFAULT, STRICT, MAX };
enum class CommentSection : uint32_t {
    CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT, SECTION_MAX
};
enum class HcclServerType : uint32_t { AICPU, AICORE, CCU, MAX };

class OpAICPUDef : public __ascemu::CpuDef<OpAICPUDef> {};
class OpHostCPUDef : public __ascemu::CpuDef<OpHostCPUDef> {};

// What one chip changes. Its tensors override the operator's of the same names.
class OpAICoreConfig {
    using Self = OpAICoreConfig;

public:
    struct {
        std::deque<OpParamDef> inputs, outputs;
        __ascemu::Settings settings;
    } __ascemu_facts;

    OpAICoreConfig() = default;
    // Naming a chip, any chip, turns on the usual flags.
    OpAICoreConfig(const char*)
    {
        DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
        DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).PrecisionReduceFlag(true);
    }

    OpParamDef& Input(const char* name) { return __ascemu::named(__ascemu_facts.inputs, name); }
    OpParamDef& Output(const char* name) { return __ascemu::named(__ascemu_facts.outputs, name); }
    __ASCEMU_STORES(Self, ExtendCfgInfo(const char* key, const char* value), facts.settings[key] = value)
    Self& DynamicCompileStaticFlag(bool flag) { return set("dynamicCompileStatic", flag); }
    Self& DynamicFormatFlag(bool flag) { return set("dynamicFormat", flag); }
    Self& DynamicRankSupportFlag(bool flag) { return set("dynamicRankSupport", flag); }
    Self& DynamicShapeSupportFlag(bool flag) { return set("dynamicShapeSupport", flag); }
    Self& NeedCheckSupportFlag(bool flag) { return set("needCheckSupport", flag); }
    Self& PrecisionReduceFlag(bool flag) { return set("precision_reduce", flag); }

private:
    Self& set(const std::string& key, bool flag)
    {
        return ExtendCfgInfo((key + ".flag").c_str(), __ascemu::truth(flag));
    }
};

// A function that the definition names, with its setter and getter.
#define __ASCEMU_FUNCTION(Class, Function, name, field)                  \
    __ASCEMU_STORES(Class, Set##name(Function func), facts.field = func) \
    Function& Get##name() { return __ascemu_facts.field; }

class OpAICoreDef {
    using Check = optiling::OP_CHECK_FUNC;

public:
    struct {
        std::map<std::string, OpAICoreConfig> configs;  // by chip
        gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
        Check check_support = nullptr, select_format = nullptr, support_info = nullptr, specific_info = nullptr;
        optiling::PARAM_GENERALIZE_FUNC generalize = nullptr;
        bool launches_with_empty_outputs = false;
    } __ascemu_facts;

    __ASCEMU_FUNCTION(OpAICoreDef, gert::OpImplRegisterV2::TilingKernelFunc, Tiling, tiling)
    __ASCEMU_FUNCTION(OpAICoreDef, Check, CheckSupport, check_support)
    __ASCEMU_FUNCTION(OpAICoreDef, Check, OpSelectFormat, select_format)
    __ASCEMU_FUNCTION(OpAICoreDef, Check, OpSupportInfo, support_info)
    __ASCEMU_FUNCTION(OpAICoreDef, Check, OpSpecInfo, specific_info)
    __ASCEMU_FUNCTION(OpAICoreDef, optiling::PARAM_GENERALIZE_FUNC, ParamGeneralize, generalize)
    __ASCEMU_STORES(OpAICoreDef, LaunchWithZeroEleOutputTensors(bool flag), facts.launches_with_empty_outputs = flag)
    __ASCEMU_STORES(OpAICoreDef, AddConfig(const char* soc), facts.configs[soc] = OpAICoreConfig(soc))
    __ASCEMU_STORES(OpAICoreDef, AddConfig(const char* soc, const OpAICoreConfig& config), facts.configs[soc] = config)
};

class OpMC2Def {
public:
    struct {
        std::vector<std::string> groups;
        std::map<std::string, ops::HcclServerType> servers;  // by chip, or under "" for all
    } __ascemu_facts;

    __ASCEMU_STORES(OpMC2Def, HcclGroup(const char* value), facts.groups.emplace_back(value))
    __ASCEMU_STORES(OpMC2Def, HcclGroup(std::vector<const char*> value),
                    facts.groups.insert(facts.groups.end(), value.begin(), value.end()))
    void HcclServerType(ops::HcclServerType type, const char* soc = nullptr)
    {
        __ascemu_facts.servers[soc ? soc : ""] = type;
    }
};

class OpDef {
    using Registry = gert::OpImplKernelRegistry;

public:
    struct {
        std::string type;
        std::deque<OpParamDef> inputs, outputs;
        std::deque<OpAttrDef> attributes;
        Registry::InferShapeKernelFunc infer_shape = nullptr;
        Registry::InferShapeRangeKernelFunc infer_shape_range = nullptr;
        Registry::InferDataTypeKernelFunc infer_datatype = nullptr;
        OpAICoreDef ai_core;
        OpAICPUDef ai_cpu;
        OpHostCPUDef host_cpu;
        OpMC2Def communication;
        std::multimap<CommentSection, std::string> comments;
        FormatCheckOption format_match = FormatCheckOption::DEFAULT;
        bool falls_back = false;
    } __ascemu_facts;

    explicit OpDef(const char* type) { __ascemu_facts.type = type; }

    OpParamDef& Input(const char* name) { return __ascemu::named(__ascemu_facts.inputs, name); }
    OpParamDef& Output(const char* name) { return __ascemu::named(__ascemu_facts.outputs, name); }
    OpAttrDef& Attr(const char* name) { return __ascemu::named(__ascemu_facts.attributes, name); }
    OpAICoreDef& AICore() { return __ascemu_facts.ai_core; }
    OpAICPUDef& AICPU() { return __ascemu_facts.ai_cpu; }
    OpHostCPUDef& HostCPU() { return __ascemu_facts.host_cpu; }
    OpMC2Def& MC2() { return __ascemu_facts.communication; }
    __ASCEMU_FUNCTION(OpDef, Registry::InferShapeKernelFunc, InferShape, infer_shape)
    __ASCEMU_FUNCTION(OpDef, Registry::InferShapeRangeKernelFunc, InferShapeRange, infer_shape_range)
    __ASCEMU_FUNCTION(OpDef, Registry::InferDataTypeKernelFunc, InferDataType, infer_datatype)
    __ASCEMU_STORES(OpDef, Comment(CommentSection section, const char* comment),
        facts.comments.emplace(section, comment))
    __ASCEMU_STORES(OpDef, FormatMatchMode(FormatCheckOption option), facts.format_match = option)
    __ASCEMU_STORES(OpDef, EnableFallBack(), facts.falls_back = true)
};

#undef __ASCEMU_FUNCTION

using OpDefCreator = std::function<OpDef(const char*)>;
using OpAICoreConfigFunc = OpAICoreConfig (*)();

class OpConfigRegistry {
public:
    void RegisterOpAICoreConfig(const char* name, const char* socVersion, OpAICoreConfigFunc func)
    {
        __ascemu_configs(name)[socVersion] = func;
    }
    static std::map<ge::AscendString, OpAICoreConfigFunc>& __ascemu_configs(const char* name)
    {
        static std::map<std::string, std::map<ge::AscendString, OpAICoreConfigFunc>> by_type;
        return by_type[name];
    }
};

inline auto GetOpAllAICoreConfig(const char* name) { return OpConfigRegistry::__ascemu_configs(name); }

class OpDefFactory {
public:
    static int OpDefRegister(const char* name, OpDefCreator creator)
    {
        if (!creators().emplace(name, creator).second) return 0;
        GetAllOp().emplace_back(name);
        __ascemu::implementations()[name].__ascemu_define = [type = std::string(name)] {
            register_functions(type.c_str());
        };
        return 0;
    }

    // The definition, with the chips that REGISTER_OP_AICORE_CONFIG added. It is empty for an unknown name.
    static OpDef OpDefCreate(const char* name)
    {
        auto found = creators().find(name);
        OpDef definition = found == creators().end() ? OpDef("default") : found->second(name);
        for (auto& [chip, config] : GetOpAllAICoreConfig(name))
            definition.AICore().AddConfig(chip.GetString(), config());
        return definition;
    }

    static std::vector<ge::AscendString>& GetAllOp()
    {
        static std::vector<ge::AscendString> types;
        return types;
    }

private:
    static std::map<std::string, OpDefCreator>& creators()
    {
        static std::map<std::string, OpDefCreator> by_type;
        return by_type;
    }

    static void register_functions(const char* type)
    {
        OpDef definition = OpDefCreate(type);
        gert::OpImplRegisterV2 functions(type);
        functions.InferShape(definition.GetInferShape()).InferShapeRange(definition.GetInferShapeRange());
        functions.InferDataType(definition.GetInferDataType()).Tiling(definition.AICore().GetTiling());
        if (definition.AICore().GetTiling() && !__ascemu::implementations()[type].tiling_parse)
            functions.TilingParse<char>(+[](gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; });
    }
};

}  // namespace ops

#define OP_ADD(opType, ...)                                                \
    VAR_UNUSED static int __ASCEMU_JOIN(__ascemu_definition, __COUNTER__) = \
        ::ops::OpDefFactory::OpDefRegister(#opType, [](const char* name) -> ::ops::OpDef { return opType(name); })
#define REGISTER_OP_AICORE_CONFIG(opType, socVersion, ...)             \
    VAR_UNUSED static int __ASCEMU_JOIN(__ascemu_config, __COUNTER__) = \
        (::ops::OpConfigRegistry().RegisterOpAICoreConfig(#opType, #socVersion, __VA_ARGS__), 0)
