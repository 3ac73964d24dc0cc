"""`MatmulConfig` and its kin in C++. They are template arguments, so they are built at compile time."""

from __future__ import annotations

import re
from typing import Any

import attrs

from ascemu.cpp.family import Family
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.lang.adv.matmul import MatmulApiStaticTiling, MatmulConfig, enums

api = Family("")

for _enum in (enums.CubeFormat, enums.LayoutMode, enums.BatchMode, enums.IterateOrder, enums.ScheduleType):
    api.enum(_enum.__name__, _enum)
api.enum("MatmulConfigMode", enums.MatmulConfigMode)
api.enum("BatchOutMode", enums.BatchOutMode, scoped=False)
api.enum("IterateMode", enums.IterateMode, base="uint8_t", scoped=False)

_OPTIONS = """bool doNorm; bool doBasicBlock; bool doMultiDataLoad; uint32_t basicM; uint32_t basicN; uint32_t basicK;
    bool intrinsicsCheck; bool isNBatch; bool enVecND2NZ; bool doSpecialBasicBlock; uint32_t doMTE2Preload;
    uint32_t singleCoreM; uint32_t singleCoreN; uint32_t singleCoreK; uint32_t stepM; uint32_t stepN; uint32_t baseMN;
    uint32_t singleCoreMN; bool enUnitFlag = true; bool isPerTensor; bool hasAntiQuantOffset; bool doIBShareNorm;
    bool doSpecialMDL; bool enableInit = true; BatchMode batchMode; bool enableEnd = true; bool enableGetTensorC = true;
    bool enableSetOrgShape = true; bool enableSetBias = true; bool enableSetTail = true; bool enableQuantVector = true;
    bool enableSetDefineData = true; uint8_t iterateMode = ITERATE_MODE_DEFAULT; bool enableReuse = true;
    bool enableUBReuse; bool enableL1CacheUB; bool intraBlockPartSum; IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType; bool enableDoubleCache; bool isBiasBatch = true; bool enableStaticPadZeros;
    bool isPartialOutput; bool enableMixDualMaster; bool isA2B2Shared; bool isEnableChannelSplit;
    bool enableKdimReorderLoad; bool isCO1Shared; uint32_t sharedCO1BufferSize = 65536; BatchOutMode bmmOutMode;
    bool enableL1BankConflictOptimise; bool enableRelu"""
_DECLARED = {re.split(r"\s+", text.strip())[1]: text.strip() for text in _OPTIONS.split(";")}


def _config(**fields: Any) -> MatmulConfig:
    """The C++ fields are in the order of the Python ones."""
    return MatmulConfig(**dict(zip(attrs.fields_dict(MatmulConfig), fields.values(), strict=True)))


# The device's compiler offers this for building a constant tiling from its bytes.
api.text(
    """template <class T> constexpr T convert_from_bytes(const uint8_t* bytes) {
        struct { uint8_t bytes[sizeof(T)]; } copy{};
        for (size_t i = 0; i < sizeof(T); ++i) copy.bytes[i] = bytes[i];
        return __builtin_bit_cast(T, copy);
    }""",
    ["convert_from_bytes"],
)
api.struct("MatmulConfig", _OPTIONS, _config, aggregate=True)

_GROUPS = {
    "MatmulShapeParams": "singleCoreM singleCoreN singleCoreK basicM basicN basicK",
    "MatmulQuantParams": "isPerTensor hasAntiQuantOffset",
    "MatmulBatchParams": "isNBatch batchMode isBiasBatch bmmOutMode",
    "MatmulBiasParams": "enableSetBias",
    "MatmulFuncParams": """intrinsicsCheck enVecND2NZ enableDoubleCache enableL1CacheUB doMTE2Preload iterateOrder
        scheduleType enableReuse enableUBReuse isPartialOutput isA2B2Shared isEnableChannelSplit enableKdimReorderLoad
        enableL1BankConflictOptimise enableRelu""",
}
for _name, _members in _GROUPS.items():
    _copies = "".join(f"config.{member} = {member};" for member in _members.split())
    _fields = "".join(f"{_DECLARED[member]}{'' if '=' in _DECLARED[member] else '{}'};" for member in _members.split())
    api.text(f"struct {_name} {{ {_fields} constexpr void ascemu_apply(MatmulConfig& config) const {{ {_copies} }} }};")


def _getter(name: str, template: str, options: str) -> None:
    """Declares a function that sets the flag `template`, and an option from each parameter."""
    parameters, copies = [], []
    for option in options.split():
        member, _, default = option.partition("=")
        parameters.append(f"{_DECLARED[member].split()[0]} {member}{f' = {default}' if default else ''}")
        copies.append(f"config.{member} = {member};")
    api.text(
        f"constexpr MatmulConfig {name}({', '.join(parameters)}) {{ MatmulConfig config{{}}; config.{template} = true;"
        f" config.batchMode = BatchMode::BATCH_LESS_THAN_L1; {''.join(copies)} return config; }}",
        [name],
    )


_COMMON = "intrinsicsCheck=false isNBatch=false"
_BATCH = "batchMode=BatchMode::BATCH_LESS_THAN_L1"
_MDL = f"{_COMMON} doMTE2Preload=0 enVecND2NZ=false isPerTensor=false hasAntiQuantOffset=false"
_getter(
    "GetNormalConfig",
    "doNorm",
    f"""{_COMMON} enVecND2NZ=false {_BATCH} enableReuse=true iterateOrder=IterateOrder::UNDEF
    scheduleType=ScheduleType::INNER_PRODUCT enUnitFlag=true enableMixDualMaster=false bmmOutMode=SINGLE_BATCH""",
)
_getter(
    "GetMDLConfig",
    "doMultiDataLoad",
    f"""{_MDL} enUnitFlag=false enableReuse=true enableUBReuse=true enableL1CacheUB=false enableMixDualMaster=false
    enableKdimReorderLoad=false enableL1BankConflictOptimise=false""",
)
_getter("GetSpecialMDLConfig", "doSpecialMDL", f"{_MDL} enUnitFlag=false")
_getter(
    "GetIBShareNormConfig",
    "doIBShareNorm",
    f"{_COMMON} enVecND2NZ=false {_BATCH} enableDoubleCache=false enUnitFlag=true",
)
_getter("GetBasicConfig", "doBasicBlock", f"basicM basicN basicK {_COMMON} {_BATCH}")
_getter(
    "GetSpecialBasicConfig",
    "doSpecialBasicBlock",
    f"basicM basicN basicK singleCoreM singleCoreN singleCoreK stepM stepN {_COMMON} {_BATCH}",
)
for _name, _call in {
    "CFG_NORM": "GetNormalConfig()",
    "CFG_MDL": "GetMDLConfig()",
    "CFG_IBSHARE_NORM": "GetIBShareNormConfig()",
    "MM_CFG_BB": "GetBasicConfig(128, 128, 128)",
}.items():
    api.text(f"inline constexpr MatmulConfig {_name} = {_call};", [_name])

api.text(
    """template <MatmulConfigMode mode, typename... Groups>
    constexpr MatmulConfig GetMMConfig(const Groups&... groups) {
        MatmulConfig config = mode == MatmulConfigMode::CONFIG_NORM ? GetNormalConfig()
            : mode == MatmulConfigMode::CONFIG_MDL ? GetMDLConfig()
            : mode == MatmulConfigMode::CONFIG_IBSHARE ? GetIBShareNormConfig() : GetSpecialMDLConfig();
        (groups.ascemu_apply(config), ...);
        return config;
    }""",
    ["GetMMConfig"],
)


def _static_tiling(cfg: MatmulConfig, **fields: int) -> MatmulApiStaticTiling:
    return MatmulApiStaticTiling(cfg, **dict(zip(TCubeTiling.struct_fields, fields.values(), strict=True)))


api.struct(
    "MatmulApiStaticTiling",
    "".join(f"int32_t {field.name} = -1;" for field in TCubeTiling.struct_fields.values()) + "MatmulConfig cfg",
    _static_tiling,
    aggregate=True,
)
# The fields that stay at -1 are worked out by the Matmul object.
api.within("AscendC").text(
    """template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
    constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = -1) {
        MatmulApiStaticTiling tiling{};
        tiling.cfg = config;
        if (config.basicM && config.basicN && config.basicK)
            tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
        if (config.singleCoreM && config.singleCoreN && config.singleCoreK) {
            tiling.M = tiling.singleCoreM = config.singleCoreM;
            tiling.N = tiling.singleCoreN = config.singleCoreN;
            tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
            tiling.stepM = tiling.stepN = 1, tiling.isBias = config.enableSetBias, tiling.shareL1Size = l1Size;
        }
        return tiling;
    }""",
    ["GetMatmulApiTiling"],
)
