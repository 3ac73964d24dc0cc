"""LocalTensor, GlobalTensor and static allocation."""

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.core import NEVER_WRITTEN
from ascemu.lang._call import here

api = Family()
inner = api.within("ascemu")
api.header("kernel_operator.h", "kernel_tiling/kernel_tiling.h", "cpu_debug_launch.h")
for _name in ["basic_intf", "common", "log", "operator_intf", "tensor", "tpipe", "type", "utils"]:
    api.header(f"kernel_{_name}.h", f"basic_api/kernel_{_name}.h")
api.header("register/tilingdata_base.h", "tiling/tiling_api.h", containers=True)

api.enum("TPosition", lang.TPosition, base="int32_t")
api.text("using QuePosition = TPosition;")
api.enum("Hardware", lang.Hardware, base="uint8_t")
api.enum("CacheMode", lang.CacheMode)
api.enum("CacheRwMode", lang.CacheRwMode)
api.text(
    """inline int GetShapeSize(const ShapeInfo& info)
    { int size = 1; for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i]; return size; }"""
)


def _expose(tensor: lang.LocalTensor) -> tuple[int, int, int, int]:
    """Where a tensor is. Stores through a raw pointer are not seen, so its bytes count as written from here on."""
    require_bound("GetPhyAddr", tensor)
    memory = here()[0].core.memories[tensor.space]
    memory.marked_loosely = True
    marks = memory.marks[tensor.address : tensor.end]
    marks[marks == NEVER_WRITTEN] = 0
    return tensor.address, tensor.space, memory.base, memory.size


def _to_file(tensor: lang.LocalTensor, name: str) -> int:
    tensor.to_file(name)
    return 0


inner.function(
    "template <class Tensor> uint64_t ascemu_expose(const Tensor& tensor, OUT int& space, OUT uint64_t& base,"
    " OUT uint64_t& size)",
    _expose,
)
inner.function("template <class R, class Tensor> R ascemu_load(const Tensor& t, int64_t i)", lang.BaseTensor.get_value)
inner.function(
    "template <class Tensor, class V> void ascemu_store(const Tensor& t, int64_t i, V value)", lang.BaseTensor.set_value
)
inner.function("template <class Tensor> uint64_t ascemu_size(const Tensor& t)", lang.GlobalTensor.get_size)

_SHARED = """
    using PrimType = ascemu::element<T>;
    static_assert(ascemu::dtype_code<PrimType>() != 0, "a tensor's elements must be numbers");
    void ascemu_put() const { put_as(ascemu::dtype_code<PrimType>()); }
    PrimType GetValue(uint64_t index, ascemu::Site at = ascemu::Site()) const
    { return ascemu::ascemu_load<PrimType>(*this, index, at); }
    template <class V> void SetValue(uint64_t index, const V& value, ascemu::Site at = ascemu::Site()) const
    { ascemu::ascemu_store(*this, index, PrimType(value), at); }
    ascemu::Reference<Self, PrimType> operator()(ascemu::Located<uint64_t> index) const { return {*this, index}; }
    void SetShapeInfo(const ShapeInfo& info) { shape_info = info, changed(); }
    ShapeInfo GetShapeInfo() const { return shape_info; }
    Self operator[](Index count) const
    {
        Self view = *this;
        view.offset_bits += int64_t(count) * ascemu::bits<T>;
        view.skip(int64_t(count) * ascemu::bits<T>), view.changed();
        return view;
    }
"""

local = api.handle(
    "template <typename T> class LocalTensor : public ascemu::Local",
    body="using Self = LocalTensor; using Index = int32_t; void changed() { whole = false; }"
    + _SHARED
    + """
    LocalTensor() = default;
    template <class E, class = typename E::ascemu_expression> void operator=(const E& e) const { e.into(*this); }
    template <class Trait = T> explicit LocalTensor(uint32_t addr, ascemu::Site at = ascemu::Site())
        : LocalTensor(Trait::tPos, addr, Trait().GetLayout().GetSize(), at) {}
    template <class U> LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> view;
        static_cast<ascemu::Local&>(view) = *this, view.changed();
        return view;
    }
    void SetSize(uint32_t size) { length_bits = size * ascemu::bits<T>, changed(); }
    void SetBufferLen(uint32_t bytes) { length_bits = 8 * int64_t(bytes), changed(); }
    template <class U> void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset)
    { *this = source[offset].template ReinterpretCast<T>(); }
    uint64_t GetPhyAddr(uint32_t offset = 0, ascemu::Site at = ascemu::Site()) const
    {
        int space;
        uint64_t base, size, address = ascemu::ascemu_expose((*this)[offset], space, base, size, at);
        ascemu::stop_batching();
        return ascemu::map_local(space, base, size) + address;
    }
    """,
)
local.method(
    "LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)",
    lambda pos, addr, size, t: lang.LocalTensor(t, pos, addr, size),
)
local.method("uint32_t GetSize() const", lang.LocalTensor.get_size)
local.method("uint32_t GetLength() const", lang.LocalTensor.get_length)
local.method("int32_t GetPosition() const", lang.LocalTensor.get_position)
local.method("int32_t GetUserTag() const", lang.LocalTensor.get_user_tag)
local.method("void SetUserTag(int32_t tag)", lang.LocalTensor.set_user_tag)
local.method("void Print() const", lang.LocalTensor.print, wait=True)
local.method("void Print(uint32_t len) const", lang.LocalTensor.print, wait=True)
local.method("template <class Text> int32_t ToFile(const Text& name) const", _to_file)
api.text("using TTagType = int32_t;")

api.text(
    "template <typename T> class GlobalTensor : public ascemu::Global { public:"
    "using Self = GlobalTensor; using Index = int64_t; void changed() {}"
    + _SHARED
    + """
    void SetGlobalBuffer(const PrimType* buffer, ascemu::Site at = ascemu::Site())
    { origin = uintptr_t(buffer), site = at, offset_bits = 0, length_bits = -1; }
    void SetGlobalBuffer(const PrimType* buffer, uint64_t size, ascemu::Site at = ascemu::Site())
    { SetGlobalBuffer(buffer, at), length_bits = size * ascemu::bits<T>; }
    PrimType* GetPhyAddr(uint64_t offset = 0) const
    { return reinterpret_cast<PrimType*>(origin + (offset_bits + int64_t(offset) * ascemu::bits<T>) / 8); }
    uint64_t GetSize(ascemu::Site at = ascemu::Site()) const
    { return length_bits < 0 ? ascemu::ascemu_size(*this, at) : length_bits / ascemu::bits<T>; }
    template <CacheRwMode rw = CacheRwMode::RW> void SetL2CacheHint(CacheMode mode)
    {
        if (rw != CacheRwMode::WRITE) read_mode = uint8_t(mode);
        if (rw != CacheRwMode::READ) write_mode = uint8_t(mode);
    }
    };""",
    names=["GlobalTensor"],
)

_P, _H = lang.TPosition, lang.Hardware
_HOME = {_H.UB: _P.VECCALC, _H.L1: _P.A1, _H.L0A: _P.A2, _H.L0B: _P.B2, _H.L0C: _P.CO1, _H.BIAS: _P.C2}


def _alloc(
    allocator: lang.LocalMemAllocator,
    tile_size: int,
    dtype: lang.DataType,
    hard: lang.Hardware,
    pos: lang.TPosition | None = None,
) -> lang.LocalTensor:
    return allocator.alloc(_HOME.get(hard, _P.C2PIPE2GM) if pos is None else pos, dtype, tile_size)


allocator = api.handle(
    "template <Hardware hard = Hardware::UB> class LocalMemAllocator",
    body="""template <class Trait> LocalTensor<Trait> Alloc(ascemu::Site at = ascemu::Site())
    { return Alloc<Trait::tPos, Trait>(Trait().GetLayout().GetSize(), at); }""",
)
allocator.method("LocalMemAllocator()", lang.LocalMemAllocator)
allocator.method("uint32_t GetCurAddr() const", lang.LocalMemAllocator.get_cur_addr)
for _position in ("", "TPosition pos, "):
    allocator.method(f"template <{_position}class dtype, uint32_t tileSize> LocalTensor<dtype> Alloc()", _alloc)
    allocator.method(f"template <{_position}class dtype> LocalTensor<dtype> Alloc(uint32_t tileSize)", _alloc)
