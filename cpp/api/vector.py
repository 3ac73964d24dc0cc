"""Vector instructions."""

from ascemu import lang
from ascemu.cpp.family import Family

api = Family()
_T = "const LocalTensor<T>&"
api.function(f"template <typename T> void Add({_T} dst, {_T} src0, {_T} src1, int32_t count)", lang.add)
api.function(f"template <typename T> void Muls({_T} dst, {_T} src, PrimT<T> scalar, int32_t count)", lang.muls)
