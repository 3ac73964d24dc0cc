"""What Ascend C computes while compiling: `AscendC::Std`, type traits, layouts and constants."""

from ascemu.cpp.family import Family

api = Family()
std = api.within("AscendC::Std")

for _name in [
    "add_const",
    "add_cv",
    "add_lvalue_reference",
    "add_pointer",
    "add_rvalue_reference",
    "add_volatile",
    "conditional",
    "decay",
    "enable_if",
    "remove_const",
    "remove_cv",
    "remove_pointer",
    "remove_reference",
    "remove_volatile",
]:
    std.text(f"using std::{_name}; using std::{_name}_t;")
for _name in [
    "is_array",
    "is_base_of",
    "is_const",
    "is_convertible",
    "is_pointer",
    "is_reference",
    "is_same",
    "is_void",
]:
    std.text(f"using std::{_name}; using std::{_name}_v;")
for _name in [
    "bool_constant",
    "declval",
    "false_type",
    "forward",
    "index_sequence",
    "integral_constant",
    "make_index_sequence",
    "move",
    "true_type",
    "void_t",
]:
    std.text(f"using std::{_name};")
std.text("template <size_t value> using Int = std::integral_constant<size_t, value>;")
std.text("template <class T> using remove_cvref_t = std::remove_cv_t<std::remove_reference_t<T>>;")
for _name, _test in (("is_floating_point", "::ascemu::is_real"), ("is_integral", "std::is_integral_v")):
    std.text(
        f"template <class T> struct {_name} : std::bool_constant<{_test}<std::remove_cv_t<T>>> {{}};"
        f"template <class T> constexpr bool {_name}_v = {_name}<T>::value;"
    )
std.text(
    "template <class T, class U, class... More>"
    " constexpr bool is_one_of_v = (std::is_same_v<T, U> || ... || std::is_same_v<T, More>);"
)
for _name, _operator in (("min", "<"), ("max", ">")):
    std.text(
        f"template <class T, class U> constexpr auto {_name}(const T& a, const U& b)"
        f"{{ return a {_operator} b ? a : b; }}"
    )
std.text(
    """
    template <class... T> struct tuple {
        void put_items() const {}
        void ascemu_put() const { ::ascemu::tagged(::ascemu::LIST), ::ascemu::tagged(::ascemu::END); }
    };
    template <class First, class... Rest> struct tuple<First, Rest...> {
        First first;
        tuple<Rest...> rest;
        constexpr tuple() : first(), rest() {}
        constexpr tuple(const First& head, const Rest&... tail) : first(head), rest(tail...) {}
        template <class Head, class... Tail, class = std::enable_if_t<sizeof...(Tail) == sizeof...(Rest)>>
        constexpr tuple(const tuple<Head, Tail...>& other) : first(other.first), rest(other.rest) {}
        void put_items() const { ::ascemu::put(first), rest.put_items(); }
        void ascemu_put() const { ::ascemu::tagged(::ascemu::LIST), put_items(), ::ascemu::tagged(::ascemu::END); }
    };
    template <class... T> tuple(T...) -> tuple<T...>;
    template <size_t index, class... T> constexpr auto& get(tuple<T...>& t)
    { if constexpr (index == 0) return t.first; else return get<index - 1>(t.rest); }
    template <size_t index, class... T> constexpr auto& get(const tuple<T...>& t)
    { if constexpr (index == 0) return t.first; else return get<index - 1>(t.rest); }
    template <class... T> constexpr tuple<std::decay_t<T>...> make_tuple(T&&... items) { return {items...}; }
    template <class T> struct tuple_size;
    template <class T> struct tuple_size<const T> : tuple_size<T> {};
    template <class... T> struct tuple_size<tuple<T...>> : std::integral_constant<size_t, sizeof...(T)> {};
    template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
    template <size_t index, class T> struct tuple_element
    { using type = std::remove_reference_t<decltype(get<index>(std::declval<T&>()))>; };
    template <class T> struct is_tuple : std::false_type {};
    template <class... T> struct is_tuple<tuple<T...>> : std::true_type {};
    template <class T> constexpr bool is_tuple_v = is_tuple<std::decay_t<T>>::value;
    """,
    names=["tuple", "get", "make_tuple", "tuple_size", "tuple_size_v", "tuple_element", "is_tuple", "is_tuple_v"],
)

api.text("template <class T, class U> struct IsSameType : std::is_same<T, U> {};")
api.text("template <bool test, class Then, class Else> struct Conditional : std::conditional<test, Then, Else> {};")
api.text("template <class T, class... U> constexpr bool SupportType() { return (std::is_same_v<T, U> || ...); }")
api.text("template <class T> using PrimT = ::ascemu::element<T>;")
for _name in ("DivCeil", "Ceil"):
    api.text(
        f"template <class T, class U, class = std::enable_if_t<std::is_integral_v<T> && std::is_integral_v<U>>>"
        f" constexpr auto {_name}(T a, U b) {{ return b == 0 ? 0 : (a + b - 1) / b; }}"
    )
api.text("constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return (a + b - 1) / b * b; }")
api.text("constexpr int16_t GetDataBlockSizeInBytes() { return 32; }")

for _name in ("Shape", "Stride", "Coord"):
    api.text(
        f"template <class... T> using {_name} = Std::tuple<T...>;"
        f"template <class... T> constexpr {_name}<T...> Make{_name}(const T&... items) {{ return {{items...}}; }}"
    )
# A layout arrives in Python as [shape, stride].
api.text(
    """
    template <class T> constexpr int64_t ExtentOf(const T& size) { return size; }
    template <class... T> constexpr int64_t ExtentOf(const Std::tuple<T...>& shape)
    { if constexpr (sizeof...(T) == 0) return 1; else return ExtentOf(shape.first) * ExtentOf(shape.rest); }

    template <class C, class Sizes, class Steps>
    constexpr int64_t Crd2Idx(const C& coord, const Sizes& shape, const Steps& stride)
    {
        if constexpr (!Std::is_tuple_v<Sizes>) return coord * stride;
        else if constexpr (Std::tuple_size_v<Sizes> == 0) return 0;
        else if constexpr (Std::is_tuple_v<C>)
            return Crd2Idx(coord.first, shape.first, stride.first) + Crd2Idx(coord.rest, shape.rest, stride.rest);
        else if constexpr (Std::tuple_size_v<Sizes> == 1) return Crd2Idx(coord, shape.first, stride.first);
        else return Crd2Idx(coord % ExtentOf(shape.first), shape.first, stride.first)
                  + Crd2Idx(coord / ExtentOf(shape.first), shape.rest, stride.rest);
    }
    template <class Sizes, class Steps> struct Layout : Std::tuple<Sizes, Steps> {
        constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : Std::tuple<Sizes, Steps>(shape, stride) {}
        constexpr const Layout& layout() const { return *this; }
        constexpr const Sizes& GetShape() const { return this->first; }
        constexpr const Steps& GetStride() const { return this->rest.first; }
        constexpr int64_t GetSize() const { return ExtentOf(GetShape()); }
        template <class C> constexpr auto operator()(const C& coord) const
        { return Crd2Idx(coord, GetShape(), GetStride()); }
    };
    template <class C, class Sizes, class Steps>
    constexpr int64_t Crd2Idx(const C& coord, const Layout<Sizes, Steps>& layout) { return layout(coord); }
    template <class Sizes, class Steps>
    constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) { return {shape, stride}; }
    template <class T> struct is_layout : std::false_type {};
    template <class Sizes, class Steps> struct is_layout<Layout<Sizes, Steps>> : std::true_type {};
    template <class T> constexpr bool is_layout_v = is_layout<std::decay_t<T>>::value;
    """,
    names=["Layout", "MakeLayout", "Crd2Idx", "is_layout", "is_layout_v"],
)
api.text(
    """
    template <class T, TPosition pos = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>> struct TensorTrait {
        using LiteType = T;
        using LiteLayoutType = LayoutType;
        static constexpr TPosition tPos = pos;
        LayoutType kept;
        constexpr TensorTrait(const LayoutType& layout = {}) : kept(layout) {}
        LayoutType& GetLayout() { return kept; }
        const LayoutType& GetLayout() const { return kept; }
        void SetLayout(const LayoutType& layout) { kept = layout; }
    };
    template <class T, TPosition pos, class LayoutType>
    constexpr TensorTrait<T, pos, LayoutType> MakeTensorTrait(const LayoutType& layout) { return layout; }
    template <class T> struct is_tensorTrait : std::bool_constant<::ascemu::is_tensor_trait<T>> {};
    """
)

# The device's compiler has these built in. The pack makes any overload of the user's, or of std, the better match.
for _name, _operator in (("min", "<"), ("max", ">")):
    api.within("").text(
        f"template <class T, class U, class... None> constexpr auto {_name}(T a, U b, None...)"
        f" -> std::enable_if_t<!sizeof...(None) && std::is_arithmetic_v<T>, decltype(a + b)>"
        f"{{ return a {_operator} b ? a : b; }}",
        names=[_name],
    )
api.within("").text('extern "C" double sqrt(double) noexcept;', names=["sqrt"])
api.refuse(
    "KERNEL_TASK_TYPE TILING_KEY_LIST REGISTER_TILING_FOR_TILINGKEY",
    "it directs the operator compiler; build one key at a time with -DTILING_KEY_VAR=KEY",
)
api.refuse("__BLOCK_LOCAL__", "a global is shared by the cores here; make it a member of the kernel's class")

_CONSTANTS = {
    "uint8_t": "DEFAULT_BLK_NUM=8 DEFAULT_BLK_STRIDE=1 DEFAULT_REPEAT_STRIDE=8 HALF_DEFAULT_REPEAT_STRIDE=4 "
    "ONE_FOURTH_DEFAULT_REPEAT_STRIDE=2 B8_BYTE_SIZE=1 B16_BYTE_SIZE=2 B32_BYTE_SIZE=4 B64_BYTE_SIZE=8 "
    "B16_DATA_NUM_PER_BLOCK=16 B32_DATA_NUM_PER_BLOCK=8 PAD_SIZE=4 MRG_SORT_ELEMENT_LEN=4 DEFAULT_DATA_COPY_NBURST=1 "
    "DEFAULT_DATA_COPY_STRIDE=0 ONE_BYTE_BIT_SIZE=8",
    "uint16_t": "ONE_BLK_SIZE=32 ONE_REPEAT_BYTE_SIZE=256",
    "int32_t": "DEFAULT_C0_SIZE=32 DEFAULT_BLOCK_SIZE=256 MAX_REPEAT_TIMES=255 BLOCK_CUBE=16 CUBE_MAX_SIZE=256 "
    "BYTE_PER_FRACTAL=512 B16_DATA_NUM_PER_REPEAT=128 B32_DATA_NUM_PER_REPEAT=64 NCHW_CONV_ADDR_LIST_SIZE=16 "
    "FULL_MASK_LEN=128 HALF_MASK_LEN=64 CACHE_LINE_SIZE=64",
    "uint32_t": "TOTAL_UB_SIZE=196608 TOTAL_VEC_LOCAL_SIZE=188416 TOTAL_L1_SIZE=524160 TOTAL_L0A_SIZE=65536 "
    "TOTAL_L0B_SIZE=65536 TOTAL_L0C_SIZE=131072",
    "uint64_t": "MASK_PLACEHOLDER=0 FULL_MASK=0xffffffffffffffff",
}
for _type, _definitions in _CONSTANTS.items():
    for _definition in _definitions.split():
        api.text(f"constexpr {_type} {_definition};")
api.text("constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};")
