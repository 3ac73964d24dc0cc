// AscendC::Std::tuple.
#pragma once
#include "type_traits.h"

namespace AscendC::Std {

template <class... T>
class tuple {};

template <class First, class... Rest>
class tuple<First, Rest...> {
public:
    First __ascemu_first;
    tuple<Rest...> __ascemu_rest;

    constexpr tuple() : __ascemu_first(), __ascemu_rest() {}
    constexpr tuple(const First& first, const Rest&... rest) : __ascemu_first(first), __ascemu_rest(rest...) {}
    template <class Head, class... Tail, class = enable_if_t<sizeof...(Tail) == sizeof...(Rest)>>
    constexpr tuple(const tuple<Head, Tail...>& other)
        : __ascemu_first(other.__ascemu_first), __ascemu_rest(other.__ascemu_rest) {}
    template <class Head, class... Tail>
    constexpr tuple& operator=(const tuple<Head, Tail...>& other)
    { return __ascemu_first = other.__ascemu_first, __ascemu_rest = other.__ascemu_rest, *this; }
};
template <class... T>
tuple(T...) -> tuple<T...>;

template <class T>
struct tuple_size;
template <class T>
struct tuple_size<const T> : tuple_size<T> {};
template <class... T>
struct tuple_size<tuple<T...>> : Int<sizeof...(T)> {};
template <class T>
constexpr size_t tuple_size_v = tuple_size<T>::value;

template <size_t index, class T>
struct tuple_element;
template <size_t index, class T>
struct tuple_element<index, const T> : add_const<typename tuple_element<index, T>::type> {};
template <size_t index, class First, class... Rest>
struct tuple_element<index, tuple<First, Rest...>> : tuple_element<index - 1, tuple<Rest...>> {};
template <class First, class... Rest>
struct tuple_element<0, tuple<First, Rest...>> { using type = First; };

template <class T>
struct is_tuple : false_type {};
template <class... T>
struct is_tuple<tuple<T...>> : true_type {};
template <class T>
constexpr bool is_tuple_v = is_tuple<decay_t<T>>::value;

template <size_t index, class... T>
constexpr auto& get(tuple<T...>& items)
{
    if constexpr (index == 0) return items.__ascemu_first;
    else return get<index - 1>(items.__ascemu_rest);
}
template <size_t index, class... T>
constexpr auto& get(const tuple<T...>& items)
{
    if constexpr (index == 0) return items.__ascemu_first;
    else return get<index - 1>(items.__ascemu_rest);
}

template <class... T>
constexpr tuple<decay_t<T>...> make_tuple(T&&... items) { return {items...}; }
template <class... T>
constexpr tuple<T&...> tie(T&... items) { return {items...}; }
template <class... T>
constexpr tuple<T&...> forward_as_tuple(T&&... items) { return {items...}; }

struct ignore_t {
    template <class T>
    constexpr const ignore_t& operator=(const T&) const { return *this; }
};
constexpr ignore_t ignore;

}  // namespace AscendC::Std
