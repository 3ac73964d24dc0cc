// What cpp/rewrite.py turns kernels and launches into.
#pragma once
#include <stdio.h>
#include <stdlib.h>

#include <typeinfo>
#include <utility>

#include "wire.h"

namespace ascemu {

template <class Body>
void run_copy(const void* kept) { Body(*static_cast<const Body*>(kept))(); }

// A kernel's body becomes a lambda that is handed to this operator. On the host the lambda,
// with its copies of the arguments, is kept for the launch that follows.
template <class Body>
void operator<<(const Kernel& kernel, Body body)
{
    if (in_kernel()) return body();
    prepare(kernel, {new Body(body), sizeof body, typeid(Body).name(), run_copy<Body>,
                     [](void* kept) { delete static_cast<Body*>(kept); }});
}

// When cube cores have a build of their own, it finds the lambda by name and is sent its bytes.
template <class Body>
struct Twin {
    struct Bytes {
        alignas(Body) char data[sizeof(Body)];
    };
    static void run(Bytes bytes) { run_copy<Body>(&bytes); }
    static inline Export entry{typeid(Body).name(), [] { put(&run); }};
};
template <class Body>
void operator&(const Kernel& kernel, Body body) { (void)&Twin<Body>::entry, kernel << body; }
template <class... T>
void capture(const T&...) {}

// The three values between the chevrons. The second is reserved on this architecture.
struct Launch {
    Site site;
    explicit Launch(Site at = Site()) : site(at) {}
    template <class Reserved = int>
    void operator()(long long block_dim, Reserved = {}, const void* stream = nullptr) const
    {
        submit(site, block_dim, stream);
    }
};

// An argument of ACLRT_LAUNCH_KERNEL, whose caller does not see the kernel's declaration.
// It passes a struct by its address.
struct Untyped {
    const void* address = nullptr;
    long long whole = 0;
    double real = 0;

    template <class T>
    Untyped(const T& value)
    {
        if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) address = value;
        else if constexpr (is_real<T>) real = value, whole = real;
        else if constexpr (is_whole<T> || std::is_enum_v<T>) whole = Word(value), real = whole;
        else address = &value;
    }
    template <class T>
    T as() const
    {
        if constexpr (std::is_pointer_v<T>) return T(address);
        else if constexpr (is_real<T>) return T(real);
        else if constexpr (is_whole<T> || std::is_enum_v<T>) return T(whole);
        else return *static_cast<const T*>(address);
    }
};

template <class... P, size_t... index>
void call_untyped(void (*kernel)(P...), const Untyped* given, std::index_sequence<index...>)
{
    kernel(given[index].template as<std::decay_t<P>>()...);
}

template <class... P>
void call_untyped(void (*kernel)(P...), const Untyped* given, size_t count)
{
    if (count != sizeof...(P))
        fprintf(stderr, "the kernel takes %zu arguments, not %zu\n", sizeof...(P), count), abort();
    call_untyped(kernel, given, std::index_sequence_for<P...>());
}

}  // namespace ascemu

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#define ASCEMU_DECLARE_LAUNCH(kernel)                                                         \
    void ascemu_prepare_##kernel(const ::ascemu::Untyped* given, size_t count);               \
    template <class... A>                                                                     \
    uint32_t aclrtlaunch_##kernel(::ascemu::Located<uint32_t> blocks, void* stream, const A&... a) \
    {                                                                                         \
        const ::ascemu::Untyped given[] = {a..., 0};                                          \
        ascemu_prepare_##kernel(given, sizeof...(A));                                         \
        return ::ascemu::Launch(blocks.site)(blocks.value, 0, stream), 0;                     \
    }
