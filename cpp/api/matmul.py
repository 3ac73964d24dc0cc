"""The Matmul object in C++: `lib/matmul_intf.h`."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import attrs

from ascemu.cpp.family import Family
from ascemu.emulator.errors import Fault, NotEmulated
from ascemu.lang._call import here
from ascemu.lang.adv.matmul import Matmul, MatmulCallBackFunc, MatmulType
from ascemu.lang.adv.matmul.declarations import DataCopyOutParams
from ascemu.lang.adv.matmul.enums import MatmulPolicy
from ascemu.lang.adv.matmul.matmul import connect
from ascemu.lang.adv.matmul.service import link_for, set_cube_only
from ascemu.lang.tensor import BaseTensor, GlobalTensor, LocalTensor

api = Family()
api.header("lib/matmul_intf.h", "lib/matmul/matmul_intf.h", "lib/matmul/matmul.h", "adv_api/matmul_intf.h")
api.header("adv_api/matmul/matmul_intf.h", "adv_api/matmul/matmul.h", "lib/matmul/matmul_config.h")
api.within("").text("namespace AscendC {} namespace matmul = AscendC;", ["matmul"])
api.refuse(
    """SetLocalWorkspace SetAntiQuantScalar SetAntiQuantVector SetTensorScaleA SetTensorScaleB MatmulTypeWithScale
    MatmulWithScalePolicy SplitMMatmulPolicy SplitNMatmulPolicy""",
    "this part of Matmul belongs to other Ascend chips",
)

_TYPE_MEMBERS = """using T = TYPE; static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE; static constexpr LayoutMode layout = LAYOUT;"""
_TYPE_REST = (
    "CubeFormat FORMAT, typename TYPE, bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false"
)


def _matrix(
    position: Any, format: Any, type: Any, istrans: bool, layout: Any, ibshare: bool, **sparse: Any
) -> MatmulType:
    return MatmulType(position, format, type, istrans, layout, ibshare, sparse=bool(sparse))


api.type_template(f"template <TPosition POSITION, {_TYPE_REST}> struct MatmulType", _matrix, body=_TYPE_MEMBERS)
api.type_template(
    f"template <TPosition POSITION, TPosition INDEX_POSITION, {_TYPE_REST}> struct SparseMatmulType",
    _matrix,
    body=_TYPE_MEMBERS,
)
api.text(
    """template <typename T> struct GetMmDstType {
        using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
    };""",
    ["GetMmDstType"],
)
api.text("namespace Impl { inline constexpr int32_t QUEUE_DEPTH = 1; }", ["QUEUE_DEPTH"])
for _policy in MatmulPolicy:
    api.text(f"namespace Impl::Detail {{ template <const auto&, class...> struct {_policy.name}; }}", [_policy.name])

api.struct(
    "DataCopyOutParams",
    """uint16_t cBurstNum; uint16_t burstLen; uint16_t srcStride; uint32_t dstStride; uint16_t oriNSize;
    bool enUnitFlag; uint64_t quantScalar; uint64_t cbufWorkspaceAddr""",
)
api.text(
    """using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);
    using MatmulCopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
    template <MatmulCopyOut out = nullptr, MatmulCopyIn a = nullptr, MatmulCopyIn b = nullptr>
    struct MatmulCallBackFunc {
        static void ascemu_out(const void* gm, LocalTensor<int8_t> l0c, DataCopyOutParams tile, uint64_t x, uint64_t y)
        { if constexpr (out != nullptr) out(gm, l0c, &tile, x, y); }
        static void ascemu_describe() {
            ::ascemu::tagged(::ascemu::LIST);
            ::ascemu::put(out == nullptr ? nullptr : &ascemu_out), ::ascemu::put(a), ::ascemu::put(b);
            ::ascemu::tagged(::ascemu::END);
        }
    };""",
    ["MatmulCallBackFunc"],
)


class _Functions(dict[int, Callable[..., Any]]):
    """The callbacks that a core can run, by their address."""


def _callback(function: Any) -> Callable[..., None] | None:
    """`function` as the cube core calls it: on that core's own fiber, whichever core asked for the product."""
    if function is None:
        return None
    address = function.args[0].address
    here()[0].state(_Functions)[address] = function

    def plain(argument: Any) -> Any:
        if isinstance(argument, DataCopyOutParams):
            return struct.pack("HHHIH?QQ", *attrs.astuple(argument))
        return argument.get_phy_addr() if isinstance(argument, GlobalTensor) else argument

    def call(*arguments: Any) -> None:
        known = here()[0].state(_Functions)
        if address not in known:
            raise Fault("bad-argument", "the cube core never made this Matmul object", "declare it before registering")
        known[address](*map(plain, arguments))

    return call


def _make(a_type: Any, b_type: Any, c_type: Any, bias_type: Any, mm_cfg: Any, mm_cb: Any, matmul_policy: str) -> Matmul:
    policy = next((policy for policy in MatmulPolicy if f"Detail::{policy.name}" in matmul_policy), None)
    if policy is None:
        raise NotEmulated("a MatmulPolicy of the program's own")
    return Matmul(a_type, b_type, c_type, bias_type, mm_cfg, policy, MatmulCallBackFunc(*map(_callback, mm_cb)))


_TEMPLATE = """template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE,
    const auto& MM_CFG = CFG_NORM, class MM_CB = MatmulCallBackFunc<>,
    template <const auto&, class...> class MATMUL_POLICY = Impl::Detail::MatmulPolicy>"""
matmul = api.handle(f"{_TEMPLATE} class Matmul")
api.text(
    f"{_TEMPLATE} using MatmulImpl = Matmul<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;",
    ["MatmulImpl"],
)
matmul.method("Matmul()", _make)


def _connect(self: Matmul, pipe: Any, workspace: Any, cube_only: bool, tiling: Any) -> None:
    if cube_only:
        set_cube_only()
    connect(pipe, workspace, self, tiling)


matmul.method("void ascemu_connect(TPipe* pipe, GM_ADDR workspace, bool cubeOnly, const TCubeTiling* tiling)", _connect)
api.function("bool ascemu_serve_matmuls()", lambda: link_for(None, None).serve())
api.text(
    """struct ascemu_matmuls {
        TPipe* pipe; const void* workspace; const char* cube_only; ::ascemu::Site at;
        bool operator()() const { return ascemu_serve_matmuls(at); }
        template <class Object, class... Rest>
        bool operator()(Object& object, const TCubeTiling* tiling = nullptr, Rest&&... rest) const {
            bool defined = __builtin_strcmp(cube_only, "ASCENDC_CUBE_ONLY");
            object.ascemu_connect(pipe, (uint8_t*)workspace, defined, tiling, at);
            return (*this)(rest...);
        }
    };""",
    ["ascemu_matmuls"],
)
# ASCENDC_CUBE_ONLY is spelled as itself only where it is not defined.
api.macro("ASCEMU_SPELLING(...)", "#__VA_ARGS__")
api.macro("ASCEMU_EXPANDED(...)", "ASCEMU_SPELLING(__VA_ARGS__)")
api.macro(
    "REGIST_MATMUL_OBJ(pipe, workspace, ...)",
    """if (::AscendC::ascemu_matmuls{pipe, workspace, ASCEMU_EXPANDED(ASCENDC_CUBE_ONLY), ::ascemu::Site()}
    (__VA_ARGS__)) return""",
)
api.macro("REGIST_CUBE_OBJ(...)", "REGIST_MATMUL_OBJ(__VA_ARGS__)")
api.within("").struct("MatrixOffset", "int32_t offset; int32_t row; int32_t col; int32_t height; int32_t width")

_C = "typename C_TYPE::T"
_STRIDES = "uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0"
_BATCH = "uint32_t batchA, uint32_t batchB, bool enSequentialWrite"
_TAKE = "uint8_t enAtomic = 0, bool enSequentialWrite = false"
_SUM = "bool enPartialSum = false, uint8_t enAtomic = 0"
_SYNC = "template <bool sync = true>"
_WAITED = "template <bool sync = true, bool waitIterateBatch = false>"

_SETTERS: dict[str, Callable[..., Any]] = {
    "Init(const TCubeTiling* tiling, TPipe* pipe = nullptr)": Matmul.init,
    "SetOrgShape(int m, int n, int k)": Matmul.set_org_shape,
    "SetOrgShape(int m, int n, int ka, int kb, int kc = 0)": Matmul.set_org_shape,
    "SetSingleShape(int m, int n, int k)": Matmul.set_single_shape,
    "SetTail(int m = -1, int n = -1, int k = -1)": Matmul.set_tail,
    "SetTensorA(typename A_TYPE::T scalar)": Matmul.set_tensor_a,
    "SetTensorB(typename B_TYPE::T scalar)": Matmul.set_tensor_b,
    "DisableBias()": Matmul.disable_bias,
    "ClearBias()": Matmul.disable_bias,
    "SetQuantScalar(uint64_t factor)": Matmul.set_quant_scalar,
    "SetSparseIndex(const GlobalTensor<uint8_t>& index)": Matmul.set_sparse_index,
    "SetBatchNum(int32_t batchA, int32_t batchB)": Matmul.set_batch_num,
    "SetHF32(bool enable = false, int32_t transMode = 0)": Matmul.set_hf32,
    "SetUserDefInfo(uint64_t info)": Matmul.set_user_def_info,
    "SetSelfDefineData(uint64_t data)": Matmul.set_self_define_data,
    "SetSubBlockIdx(uint8_t index)": Matmul.set_sub_block_idx,
    "WaitGetTensorC()": Matmul.wait_get_tensor_c,
    f"AsyncGetTensorC(const LocalTensor<{_C}>& c)": Matmul.async_get_tensor_c,
    "End()": Matmul.end,
}
for _kind in ("GlobalTensor", "LocalTensor"):
    _SETTERS[f"SetTensorA(const {_kind}<typename A_TYPE::T>& a, bool transpose = false)"] = Matmul.set_tensor_a
    _SETTERS[f"SetTensorB(const {_kind}<typename B_TYPE::T>& b, bool transpose = false)"] = Matmul.set_tensor_b
    _SETTERS[f"SetBias(const {_kind}<typename BIAS_TYPE::T>& bias)"] = Matmul.set_bias
    _SETTERS[f"SetQuantVector(const {_kind}<uint64_t>& factors)"] = Matmul.set_quant_vector
for _signature, _target in _SETTERS.items():
    matmul.method(f"void {_signature}", _target)
matmul.method("template <class T> void SetWorkspace(const GlobalTensor<T>& workspace)", Matmul.set_workspace)
matmul.method("template <class T> void SetWorkspace(__gm__ const T* workspace, int size)", Matmul.set_workspace)
matmul.method("uint8_t GetSubBlockIdx()", Matmul.get_sub_block_idx)
matmul.method("MatrixOffset GetOffsetC()", Matmul.get_offset_c)


def _iterate(self: Matmul, partial_sum: bool, into: LocalTensor | None = None, *, sync: bool) -> bool:
    return self.iterate(partial_sum, sync, into).advance()


def _iterate_all(self: Matmul, c: BaseTensor, atomic: int, *rest: bool, sync: bool) -> None:
    self.iterate_all(c, atomic, sync, *rest)


def _iterate_batch(self: Matmul, c: BaseTensor, first: int, second: int, *rest: Any, **waiting: bool) -> None:
    """In a cube-only kernel the two numbers are enPartialSum and enAtomic: SetBatchNum gives the counts."""
    if link_for(None, None).remote:
        self.iterate_batch(c, first, second, *rest, **waiting)
    else:
        self.iterate_batch(c, bool(first), second, *rest[:4])


def _get_both(self: Matmul, gm: BaseTensor, ub: BaseTensor, atomic: int, sequential: bool, sync: bool) -> None:
    self.get_tensor_c(gm, atomic, sequential, sync, ub)


# These wait: a callback may run during them, and the scalar unit may read the result after them.
_CALLS: dict[str, Callable[..., Any]] = {
    f"{_SYNC} bool Iterate(bool enPartialSum = false)": _iterate,
    "template <bool sync = true, typename T> bool Iterate(bool enPartialSum, const LocalTensor<T>& c)": _iterate,
    f"{_SYNC} void IterateAll(const GlobalTensor<{_C}>& c, {_TAKE}, bool wait = 0, bool fake = 0)": _iterate_all,
    f"{_SYNC} void IterateAll(const LocalTensor<{_C}>& c, uint8_t enAtomic = 0)": _iterate_all,
    f"{_SYNC} void GetTensorC(const GlobalTensor<{_C}>& gm, const LocalTensor<{_C}>& ub, {_TAKE})": _get_both,
    f"{_SYNC} GlobalTensor<{_C}> GetTensorC({_TAKE})": Matmul.get_tensor_c,
    f"{_WAITED} void IterateNBatch(uint32_t batchLoop, {_BATCH}, {_STRIDES})": Matmul.iterate_n_batch,
    "void WaitIterateAll()": Matmul.wait_iterate_all,
    "void WaitIterateBatch()": Matmul.wait_iterate_batch,
}
for _kind in ("GlobalTensor", "LocalTensor"):
    _to = f"const {_kind}<{_C}>& c"
    _CALLS[f"{_SYNC} void GetTensorC({_to}, {_TAKE})"] = Matmul.get_tensor_c
    _CALLS[f"{_WAITED} void IterateBatch({_to}, {_BATCH}, {_STRIDES}, {_SUM})"] = _iterate_batch
for _name in ("GetBatchTensorC", "GetBatchC"):
    _CALLS[f"{_SYNC} GlobalTensor<{_C}> {_name}({_BATCH} = false)"] = Matmul.get_batch_tensor_c
    _CALLS[f"{_SYNC} void {_name}(const LocalTensor<{_C}>& c, {_BATCH} = false)"] = Matmul.get_batch_tensor_c
for _signature, _target in _CALLS.items():
    matmul.method(_signature, _target, wait=True)
