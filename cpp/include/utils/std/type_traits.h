// AscendC::Std's traits and small functions, which are the standard library's where it has them.
// paths: utils/std/{algorithm,cmath,utility}.h
#pragma once
#include <ascemu/call.h>

#include <type_traits>
#include <utility>

namespace AscendC::Std {

#define __ASCEMU_TYPE(name) using std::name, std::name##_t;
#define __ASCEMU_TEST(name) using std::name, std::name##_v;
__ASCEMU_TYPE(add_const) __ASCEMU_TYPE(add_cv) __ASCEMU_TYPE(add_volatile) __ASCEMU_TYPE(add_pointer)
__ASCEMU_TYPE(add_lvalue_reference) __ASCEMU_TYPE(add_rvalue_reference) __ASCEMU_TYPE(remove_reference)
__ASCEMU_TYPE(remove_const) __ASCEMU_TYPE(remove_cv) __ASCEMU_TYPE(remove_volatile) __ASCEMU_TYPE(remove_pointer)
__ASCEMU_TYPE(remove_extent) __ASCEMU_TYPE(conditional) __ASCEMU_TYPE(decay) __ASCEMU_TYPE(enable_if)
__ASCEMU_TEST(is_array) __ASCEMU_TEST(is_base_of) __ASCEMU_TEST(is_class) __ASCEMU_TEST(is_const)
__ASCEMU_TEST(is_convertible) __ASCEMU_TEST(is_function) __ASCEMU_TEST(is_pointer) __ASCEMU_TEST(is_reference)
__ASCEMU_TEST(is_same) __ASCEMU_TEST(is_union) __ASCEMU_TEST(is_void)
#undef __ASCEMU_TYPE
#undef __ASCEMU_TEST
using std::bool_constant, std::false_type, std::integral_constant, std::true_type, std::void_t;
using std::declval, std::forward, std::index_sequence, std::make_index_sequence, std::move;

template <size_t value>
using Int = integral_constant<size_t, value>;
template <class T>
struct remove_cvref : remove_cv<remove_reference_t<T>> {};
template <class T>
using remove_cvref_t = typename remove_cvref<T>::type;

template <class T>
struct is_floating_point : bool_constant<__ascemu::is_real<remove_cv_t<T>>> {};
template <class T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;
template <class T>
struct is_integral : std::is_integral<T> {};
template <class T, T value>
struct is_integral<integral_constant<T, value>> : true_type {};
template <class T>
constexpr bool is_integral_v = is_integral<T>::value;
template <class T, class... U>
struct is_one_of : bool_constant<(is_same_v<T, U> || ...)> {};
template <class T, class... U>
constexpr bool is_one_of_v = is_one_of<T, U...>::value;

template <class T, class U>
constexpr auto min(const T& a, const U& b) { return a < b ? a : b; }
template <class T, class U>
constexpr auto max(const T& a, const U& b) { return a > b ? a : b; }
template <class T>
inline T abs(const T value) { return value <= 0 ? T(0) - value : value; }
template <class T>
inline T sqrt(const T value) { return T(__builtin_sqrtl(value)); }
template <class T, class U>
constexpr auto divide(const T& a, const U& b) { return a / b; }
template <class T, class U>
constexpr auto ceil_division(const T& a, const U& b) { return (a + b - 1) / b; }
template <class T, class U>
constexpr auto ceil_align(const T& a, const U& b) { return ceil_division(a, b) * b; }

}  // namespace AscendC::Std
