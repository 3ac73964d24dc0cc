// printf and assertions, which host code and kernels spell alike.
// paths: utils/debug/asc_{printf,assert}.h
#pragma once
#include <ascemu/call.h>
#include <stdio.h>
#include <stdlib.h>

namespace __ascemu {

#if defined(ASCENDC_DUMP) && !ASCENDC_DUMP
constexpr bool prints = false;
#else
constexpr bool prints = true;
#endif

template <class T>
auto promoted(T value)
{
    if constexpr (is_real<T> && sizeof(T) < 8) return double(value);
    else return value;
}

template <class T>
auto shown(T value)
{
    if constexpr (std::is_same_v<T, uint64_t>) return as_on_device(value);
    else return value;
}

// The rewriter sends every printf here, since the host's and a kernel's cannot be told apart by their arguments.
template <class... A>
inline int print(const char* text, A... values)
{
    if (!in_kernel()) return ::printf(text, promoted(values)...);
    if (prints) ask("lang.printf", text, shown(values)...);
    return 0;
}

template <class... A>
[[noreturn]] inline void failed(const char* file, int line, const char* condition, const char* text = "", A... values)
{
    if (in_kernel()) ask("cpp.api.debug.failed", condition, text, values...);
    fprintf(stderr, "%s:%d: Assertion `%s' failed.\n", file, line, condition);
    abort();
}

}  // namespace __ascemu

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ::__ascemu::failed(__FILE__, __LINE__, #condition, ##__VA_ARGS__))
