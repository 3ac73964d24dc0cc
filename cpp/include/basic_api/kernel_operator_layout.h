// Shapes, strides and coordinates, and the traits that give a tensor a layout.
// paths: basic_api/kernel_operator_{coord,tensor_trait}.h
#pragma once
#include "../utils/std/tuple.h"
#include "kernel_tensor.h"

namespace __ascemu {

// How many elements a shape has.
template <class Sizes>
constexpr int64_t extent(const Sizes& shape)
{
    if constexpr (!AscendC::Std::is_tuple_v<Sizes>) return shape;
    else if constexpr (AscendC::Std::tuple_size_v<Sizes> == 0) return 1;
    else return extent(shape.__ascemu_first) * extent(shape.__ascemu_rest);
}

// How far the outermost dimension reaches, gaps included.
template <class Sizes, class Steps>
constexpr int64_t reach(const Sizes& shape, const Steps& stride)
{
    if constexpr (!AscendC::Std::is_tuple_v<Sizes>) return int64_t(shape) * int64_t(stride);
    else if constexpr (AscendC::Std::tuple_size_v<Sizes> == 0) return 0;
    else return AscendC::Std::max(reach(shape.__ascemu_first, stride.__ascemu_first),
                                  reach(shape.__ascemu_rest, stride.__ascemu_rest));
}

}  // namespace __ascemu

namespace AscendC {

#define __ASCEMU_TUPLE(Name)          \
    template <class... T>             \
    using Name = Std::tuple<T...>;    \
    template <class... T>             \
    constexpr Name<T...> Make##Name(const T&... items) { return {items...}; }
__ASCEMU_TUPLE(Shape) __ASCEMU_TUPLE(Stride) __ASCEMU_TUPLE(Coord)
#undef __ASCEMU_TUPLE

template <class C, class Sizes, class Steps>
constexpr int64_t Crd2Idx(const C& coord, const Sizes& shape, const Steps& stride)
{
    if constexpr (!Std::is_tuple_v<Sizes>) return coord * stride;
    else if constexpr (Std::tuple_size_v<Sizes> == 0) return 0;
    else {
        const auto& [size, sizes] = shape;
        const auto& [step, steps] = stride;
        if constexpr (Std::is_tuple_v<C>)
            return Crd2Idx(coord.__ascemu_first, size, step) + Crd2Idx(coord.__ascemu_rest, sizes, steps);
        else if constexpr (Std::tuple_size_v<Sizes> == 1) return Crd2Idx(coord, size, step);
        else return Crd2Idx(coord % __ascemu::extent(size), size, step)
                  + Crd2Idx(coord / __ascemu::extent(size), sizes, steps);
    }
}

template <class Sizes, class Steps>
struct Layout {
    constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape(shape), stride(stride) {}
    constexpr const Layout& layout() const { return *this; }
    template <size_t... index>
    constexpr decltype(auto) GetShape() const { return pick<index...>(shape); }
    template <size_t... index>
    constexpr decltype(auto) GetStride() const { return pick<index...>(stride); }
    constexpr uint32_t GetSize() const { return __ascemu::reach(shape, stride); }
    template <class C>
    constexpr auto operator()(const C& coord) const { return Crd2Idx(coord, shape, stride); }

private:
    Sizes shape;
    Steps stride;

    template <size_t... index, class T>
    static constexpr decltype(auto) pick(const T& items)
    {
        if constexpr (sizeof...(index) == 0) return items;
        else return Std::make_tuple(Std::get<index>(items)...);
    }
};

template <class C, class Sizes, class Steps>
constexpr int64_t Crd2Idx(const C& coord, const Layout<Sizes, Steps>& layout) { return layout(coord); }
template <class Sizes, class Steps>
constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) { return {shape, stride}; }
template <class T>
struct is_layout : Std::false_type {};
template <class Sizes, class Steps>
struct is_layout<Layout<Sizes, Steps>> : Std::true_type {};
template <class T>
constexpr bool is_layout_v = is_layout<Std::decay_t<T>>::value;

template <class T, TPosition pos = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = pos;

    constexpr TensorTrait(const LayoutType& layout = {}) : kept(layout) {}
    LayoutType& GetLayout() { return kept; }
    const LayoutType& GetLayout() const { return kept; }
    void SetLayout(const LayoutType& layout) { kept = layout; }
    decltype(auto) GetShape() const { return kept.GetShape(); }
    decltype(auto) GetStride() const { return kept.GetStride(); }

private:
    LayoutType kept;
};

template <class T, TPosition pos, class LayoutType>
constexpr TensorTrait<T, pos, LayoutType> MakeTensorTrait(const LayoutType& layout) { return layout; }
template <class T>
struct is_tensorTrait : Std::false_type {};
template <class T, TPosition pos, class LayoutType>
struct is_tensorTrait<TensorTrait<T, pos, LayoutType>> : Std::true_type {};
template <class T>
constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;

}  // namespace AscendC
