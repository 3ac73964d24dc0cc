"""System variables, the kind of core, and the workspace."""

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator.architecture import CoreKind
from ascemu.lang._call import here

api = Family()
builtin = api.within("")

api.function("int64_t GetBlockIdx()", lang.get_block_idx, once=True)
api.function("int64_t GetBlockNum()", lang.get_block_num, once=True)

api.text("constexpr int32_t MIX = 0; constexpr int32_t AIC = 1; constexpr int32_t AIV = 2;")
builtin.function("int32_t ascemu_core_type()", lambda: 1 if here()[0].core.kind is CoreKind.CUBE else 2, once=True)
api.macro("g_coreType", "ascemu_core_type()")
api.macro("ASCEND_IS_AIC", "(ascemu_core_type() == 1)")
api.macro("ASCEND_IS_AIV", "(ascemu_core_type() == 2)")
api.macro("ASCEND_IS_NOT_AIC", "(ascemu_core_type() != 1)")
api.macro("ASCEND_IS_NOT_AIV", "(ascemu_core_type() != 2)")
