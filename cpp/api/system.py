"""System variables, the kind of core, the workspace, and the scalar unit's arithmetic."""

from functools import partial

from ascemu import lang
from ascemu.cpp.family import Family

api = Family()
builtin = api.within("")

for _name, _target in (
    ("GetBlockIdx", lang.get_block_idx),
    ("GetBlockNum", lang.get_block_num),
    ("GetSubBlockIdx", lang.get_sub_block_idx),
    ("GetSubBlockNum", lang.get_sub_block_num),
    ("GetTaskRatio", lang.get_task_ratio),
    ("GetTaskRation", lang.get_task_ratio),
):
    api.function(f"int64_t {_name}()", _target, once=True)
api.function("int64_t GetSystemCycle()", lang.get_system_cycle)
api.function("int64_t GetProgramCounter()", lang.get_program_counter)
api.function("void GetArchVersion(OUT uint32_t& version)", lang.get_arch_version)

# The compiler's own variables count logical blocks, where GetBlockIdx counts vector cores.
builtin.function("int64_t get_block_idx()", lambda: lang.get_block_idx() // lang.get_task_ratio(), once=True)
builtin.function("int64_t get_block_num()", lang.get_block_num, once=True)
builtin.function("int64_t get_subblockid()", lang.get_sub_block_idx, once=True)
builtin.function("int64_t get_subblockdim()", lang.get_sub_block_num, once=True)
for _name in ("block_idx", "block_num"):
    builtin.text(
        f"struct ascemu_{_name} {{ operator int64_t() const {{ return get_{_name}(); }}"
        f" void ascemu_put() const {{ ascemu::put(int64_t(*this)); }} }}; constexpr ascemu_{_name} {_name};"
    )

api.text("constexpr int32_t MIX = 0; constexpr int32_t AIC = 1; constexpr int32_t AIV = 2;")
builtin.function("int32_t ascemu_core_type()", lambda: 1 if lang.ascend_is_aic() else 2, once=True)
for _name, _number in (("AIC", 1), ("AIV", 2)):
    api.macro(f"ASCEND_IS_{_name}", f"(ascemu_core_type() == {_number})")
    api.macro(f"ASCEND_IS_NOT_{_name}", f"(ascemu_core_type() != {_number})")


def _convert(dtype: lang.DataType, value: float) -> float:
    return float(lang.scalar_cast(value, dtype, lang.RoundMode.CAST_NONE))


def _set_workspace(workspace: lang.GlobalAddress | None) -> None:
    if workspace is not None:
        lang.set_sys_workspace(workspace)


for _name in ("SetSysWorkspace", "SetSysWorkspaceForce", "SetSysWorkSpace"):
    api.function(f"void {_name}(GM_ADDR workspace)", _set_workspace)
api.function("GM_ADDR GetUserWorkspace(GM_ADDR workspace)", lambda given: given and lang.get_user_workspace(given))
builtin.function("GM_ADDR GetSysWorkSpacePtr()", lang.get_sys_workspace)
api.text("using ::GetSysWorkSpacePtr;")

for _name in ("GetBitCount", "ScalarGetCountOfValue"):
    api.function(f"template <int countValue> int64_t {_name}(uint64_t value)", lang.scalar_get_count_of_value)
for _name in ("GetSFFValue", "ScalarGetSFFValue"):
    api.function(f"template <int countValue> int64_t {_name}(uint64_t value)", lang.scalar_get_sff_value)
for _name in ("CountLeadingZero", "ScalarCountLeadingZero"):
    api.function(f"int64_t {_name}(uint64_t value)", lang.scalar_count_leading_zero)
api.function("int64_t CountBitsCntSameAsSignBit(int64_t value)", lang.count_bits_cnt_same_as_sign_bit)
for _name in ("Cast", "ScalarCast"):
    api.function(f"template <typename T, typename dtype, RoundMode roundMode> dtype {_name}(T value)", lang.scalar_cast)
for _name in ("Cast", "ToBfloat16"):
    api.function(f"bfloat16_t {_name}(const float& value)", partial(_convert, lang.bfloat16))
for _name in ("Cast", "ToFloat"):
    api.function(f"float {_name}(const bfloat16_t& value)", partial(_convert, lang.float32))
