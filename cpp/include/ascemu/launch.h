// Kernels and launches, as cpp/source/rewrite.py writes them, and what a kernel can ask about its own launch.
#pragma once
#include <typeinfo>
#include <utility>

#include "call.h"

namespace __ascemu {

// The three values between the chevrons. The second is reserved on this architecture.
struct Launch {
    Site site{__ascemu_stack()};
    long long block_dim;
    const void* stream;
    void* outer = *__ascemu_pending_launch();
    bool is_taken = false;

    template <class Reserved = int>
    explicit Launch(long long blocks, Reserved = {}, const void* on = nullptr) : block_dim(blocks), stream(on)
    {
        *__ascemu_pending_launch() = this;
    }
    ~Launch()
    {
        *__ascemu_pending_launch() = outer;
        if (!is_taken) ask("cpp.programs.launching.not_a_kernel", site);
    }
};

// A launch's arguments are their bytes, one after another with no padding.
template <class T>
struct Argument {
    alignas(T) char bytes[sizeof(T)];
    explicit Argument(const char*& from) { memcpy(bytes, from, sizeof(T)), from += sizeof(T); }
};

struct Bytes {
    const char* data;
    size_t size;
    void __ascemu_put() const { __ascemu_put_bytes(Tag::bytes, data, size); }
};

// `Local` is the struct that holds a kernel's body. Its type's name is the kernel's in every build of the source.
template <class Local, class = decltype(Local::__ascemu_body())>
struct Kernel;
template <class Local, class... Parameters>
struct Kernel<Local, void (*)(Parameters...)> {
    struct Unpacked {
        Unpacked(int, Argument<std::decay_t<Parameters>>... arguments)
        {
            Local::__ascemu_body()(reinterpret_cast<std::decay_t<Parameters>&>(arguments.bytes)...);
        }
    };
    static void run(const char* from) { Unpacked{0, Argument<std::decay_t<Parameters>>(from)...}; }

    static void describe()
    {
        uint64_t key = Local::__ascemu_key();
        put("kernel"), put(typeid(Local).name()), put(Local::__ascemu_names()), put(uintptr_t(&run));
        put(key), put(Local::__ascemu_kind(key)), put(Local::__ascemu_is_batch());
        (put_parameter<std::decay_t<Parameters>>(), ...);
    }
    static inline Entry entry{describe, nullptr};
    __ASCEMU_EARLY static void enrol() { __ascemu_register(&entry); }

    static void enter(Parameters... arguments)
    {
        auto* launch = static_cast<Launch*>(*__ascemu_pending_launch());
        if (launch && launch->is_taken) launch = nullptr;
        if (in_kernel()) return launch ? ask("cpp.programs.launching.from_kernel") : Local::__ascemu_body()(arguments...);
        asm("" ::"r"(&enrol));  // Instantiates it.
        if (!launch) return ask("cpp.programs.launching.not_launched");
        launch->is_taken = true;
        char bytes[(sizeof arguments + ... + 1)], *to = bytes;
        ((memcpy(to, __builtin_addressof(arguments), sizeof arguments), to += sizeof arguments), ...);
        uint64_t key = Local::__ascemu_key();
        ask("cpp.programs.launching.submit", launch->site, uintptr_t(&run), key, Local::__ascemu_kind(key), launch->block_dim,
            launch->stream, Bytes{bytes, size_t(to - bytes)});
    }
};

// A host function that Python may call, or a variable that is declared __gm__.
struct Export : Entry {
    explicit Export(void (*describe)()) : Entry{describe, nullptr} { __ascemu_register(this); }
};

template <class T>
void put_table(const char* name, T& table)
{
    put("table"), put(name), put(uintptr_t(&table)), put(sizeof table), put(std::is_const_v<std::remove_all_extents_t<T>>);
}

// An argument of a launch by name, whose caller does not see the kernel's declaration.
template <class T>
auto untyped(const T& value)
{
    if constexpr (std::is_null_pointer_v<T> || std::is_pointer_v<T>) return uintptr_t(static_cast<const void*>(value));
    else if constexpr (std::is_enum_v<T>) return Word(value);
    else if constexpr (dtype_code<T>() != 0) return value;
    else return Bytes{reinterpret_cast<const char*>(&value), sizeof value};
}

// The key is a number in #if, a constant where it was defined as one, and otherwise the launch's.
struct LaunchKey {
    operator uint64_t() const { return *__ascemu_tiling_key_at(); }
    void __ascemu_put() const { put(uint64_t(*this)); }
};
struct KeyTest {
    uint64_t key;
    constexpr KeyTest operator+(uint64_t value) const { return {value}; }
    constexpr bool operator==(uint64_t wanted) const
    {
        if (!__builtin_is_constant_evaluated() && in_kernel()) call("cpp.programs.launching.test_key", wanted);
        return key == wanted;
    }
};

// Which memory a pointer is into, as emulator/hardware/architecture.py numbers them, or -1. The runtime maps them so.
inline int space_of(const volatile void* pointer)
{
    auto address = uintptr_t(pointer);
    return address >> 44 == 2 ? 0 : address >> 44 == 1 ? int(address >> 32 & 7) : address >> 32 ? -1 : 1;
}

inline bool runs_on(int kind) { return __ascemu_uses_core_type = 1, __ascemu_core_kind() == kind; }

}  // namespace __ascemu

constexpr ::__ascemu::LaunchKey __ascemu_tiling_key;
constexpr ::__ascemu::KeyTest __ascemu_key_test{0};

#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR __ascemu_tiling_key
#endif
#define TILING_KEY_IS(key) (__ascemu_key_test + (TILING_KEY_VAR) == (key))
#define ICPU_SET_TILING_KEY(key) (*::__ascemu::__ascemu_tiling_key_at() = (key))

// The rewriter takes these markers out.
#ifndef HAVE_WORKSPACE
#define __ASCEMU_WORKSPACE
#elif defined(HAVE_TILING)
#define __ASCEMU_WORKSPACE __ascemu_workspace__(2)  // Its place among the parameters, from the last.
#else
#define __ASCEMU_WORKSPACE __ascemu_workspace__(1)
#endif
#ifdef GEN_ACLRT  // The folder for the aclrtlaunch_ headers, as in the vendor's build.
#define __ASCEMU_LAUNCH __ascemu_launch__()
#else
#define __ASCEMU_LAUNCH
#endif
#define __global__ __global__ __ascemu_key__(TILING_KEY_VAR) __ASCEMU_WORKSPACE __ASCEMU_LAUNCH
#define KERNEL_TASK_TYPE_DEFAULT(kind) __ascemu_kind__(kind)
#define KERNEL_TASK_TYPE(key, kind) __ascemu_kind__(kind, key)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0, KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2, KERNEL_TYPE_AICORE, KERNEL_TYPE_VECTORCORE, KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE, KERNEL_TYPE_MAX, KERNEL_TYPE_MIX_AIV_HARD_SYNC, KERNEL_TYPE_MIX_AIC_HARD_SYNC,
};

// These are tested as the kernel runs, so that one build serves both kinds of core. Where the source needs a build
// for each anyway, the rewriter makes them `if constexpr`, as they are on the device.
#define ASCEND_IS_AIC (::__ascemu::runs_on(1))
#define ASCEND_IS_AIV (::__ascemu::runs_on(2))
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#define __ASCEMU_DECLARE_LAUNCH(kernel)                                                                     \
    template <class... Arguments>                                                                           \
    uint32_t aclrtlaunch_##kernel(uint32_t blocks, void* stream, const Arguments&... arguments)             \
    {                                                                                                       \
        ::__ascemu::ask("cpp.programs.launching.submit_by_name", #kernel, blocks, stream, ::__ascemu::untyped(arguments)...); \
        return 0;                                                                                           \
    }
