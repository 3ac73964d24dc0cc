// The macros with which operator projects define a tiling struct and read it in the kernel.
//
// A struct from BEGIN_TILING_DATA_DEF is laid out as the kernel reads it, so host and kernel share one definition.
#pragma once
#include <stdlib.h>
#include <string.h>

#include "call.h"

extern "C" void* __wrap_memcpy(void* to, const void* from, size_t size);  // The runtime's, which checks and times it.

namespace __ascemu {

// The padding at the end of a struct from BEGIN_TILING_DATA_DEF is not read: a class derived from it starts there.
template <class T>
T load(const void* from)
{
    T value;
    size_t size = sizeof value;
    if constexpr (std::is_class_v<T> && !std::is_final_v<T>) {
        struct Derived : T {
            char next;
        };
        size = __builtin_offsetof(Derived, next);
    }
    __wrap_memcpy(static_cast<void*>(&value), from, size);
    return value;
}

template <class T>
T load(const std::enable_if_t<std::is_class_v<T>, T>& from) { return load<T>(static_cast<const void*>(&from)); }

template <class T>
T load_default(const void* from, bool key_has_another_struct)
{
    if (key_has_another_struct) ask("cpp.api.operators.refuse_keyed_struct");
    return load<T>(from);
}

// What SetDataPtr sets up. Library tilers fill a struct's fields directly, so a setter cannot do the writing: the
// changes go to the buffer when the buffer is asked for, and when the struct ends.
struct Mirror {
    const char* object;
    char *buffer, *seen;
    size_t size;
    Mirror* next;
    static inline thread_local Mirror* first;

    static void begin(const void* object, void* buffer, size_t size)
    {
        end(object, size);
        if (!buffer) return;
        char* seen = static_cast<char*>(memcpy(malloc(size), object, size));
        memcpy(buffer, object, size);
        first = new Mirror{static_cast<const char*>(object), static_cast<char*>(buffer), seen, size, first};
    }

    static void update()
    {
        for (Mirror* m = first; m; m = m->next)
            for (size_t i = 0; i < m->size; ++i)
                if (m->seen[i] != m->object[i]) m->buffer[i] = m->seen[i] = m->object[i];
    }

    static void end(const void* object, size_t size)
    {
        update();
        for (Mirror** link = &first; Mirror* m = *link; link = &m->next)
            if (m->object == object && m->size == size) return *link = m->next, free(m->seen), delete m;
    }
};

struct TilingField {
    enum Kind { number, array, record } kind;
    const char *type, *name;
    size_t offset, size, length;
};

template <int>
struct Nth {};

// Hands each field of a tiling struct to `visit`, in order.
template <class T, class Visitor, int... n>
void each_field(const T& object, Visitor visit, std::integer_sequence<int, n...>)
{
    (visit(object.__ascemu_field(Nth<n + 1>())), ...);
}

// A tiling struct whose type is known only as the program runs.
struct TilingClass {
    const char* name;
    size_t size;
    void (*fields)(void (*visit)(void*, TilingField), void* state);
};
template <class T>
constexpr TilingClass tiling_class{T::__ascemu_name, sizeof(T), [](void (*visit)(void*, TilingField), void* state) {
    auto positions = std::make_integer_sequence<int, T::__ascemu_count>();
    each_field(T(), [=](TilingField field) { visit(state, field); }, positions);
}};

// One use of REGISTER_TILING_DATA_CLASS.
struct TilingEntry {
    const char* op_type;
    const TilingClass& tiling;
    const TilingEntry* next = first;
    static inline const TilingEntry* first;
    TilingEntry(const char* type, const TilingClass& of) : op_type(type), tiling(of) { first = this; }
};

}  // namespace __ascemu

#ifndef __ASCEMU_PRELUDE  // Another compiler has no rewriter to take the markers out.
#define __ascemu_tiling_defined__(name)
#define __ascemu_tiling_registered__(name)
#endif

#define BEGIN_TILING_DATA_DEF(name)                                                                      \
    __ascemu_tiling_defined__(name) struct alignas(8) name {                                             \
        static constexpr const char* __ascemu_name = #name;                                              \
        static constexpr int __ascemu_first = __COUNTER__;                                               \
        name() { memset(static_cast<void*>(this), 0, sizeof *this); /* the padding too */ }              \
        explicit name(void* __ascemu_to) : name() { SetDataPtr(__ascemu_to); }                           \
        ~name() { if (::__ascemu::Mirror::first) ::__ascemu::Mirror::end(this, sizeof *this); }          \
        const char* GetTilingClassName() const { return #name; }                                         \
        size_t GetDataSize() const { return sizeof *this; }                                              \
        void SetDataPtr(void* __ascemu_to) { ::__ascemu::Mirror::begin(this, __ascemu_to, sizeof *this); } \
        void SaveToBuffer(void* __ascemu_to, size_t __ascemu_room) const                                 \
        {                                                                                                \
            ::__ascemu::save(__ascemu_to, __ascemu_room, this, sizeof *this);                            \
        }
#define __ASCEMU_TILING_FIELD(kind, type, field, length)                                                  \
    ::__ascemu::TilingField __ascemu_field(::__ascemu::Nth<__COUNTER__ - __ascemu_first>) const           \
    {                                                                                                     \
        return {::__ascemu::TilingField::kind, #type, #field, size_t((const char*)&field - (const char*)this), \
                sizeof field, size_t(length)};                                                            \
    }
#define TILING_DATA_FIELD_DEF(type, field)                            \
    type field{};                                                     \
    void set_##field(type __ascemu_value) { field = __ascemu_value; } \
    type get_##field() const { return field; }                        \
    __ASCEMU_TILING_FIELD(number, type, field, 1)
#define TILING_DATA_FIELD_DEF_ARR(type, length, field)                                               \
    type field[length]{};                                                                            \
    void set_##field(const type* __ascemu_values) { memmove(field, __ascemu_values, sizeof field); } \
    type* get_##field() { return field; }                                                            \
    __ASCEMU_TILING_FIELD(array, type, field, length)
#define TILING_DATA_FIELD_DEF_STRUCT(type, field) alignas(8) type field{}; __ASCEMU_TILING_FIELD(record, type, field, 1)
#define END_TILING_DATA_DEF static constexpr int __ascemu_count = __COUNTER__ - __ascemu_first - 1; };
#define REGISTER_TILING_DATA_CLASS(op_type, name)                                  \
    __ascemu_tiling_registered__(name) static const ::__ascemu::TilingEntry        \
        __ASCEMU_JOIN(__ascemu_tiling_entry, __COUNTER__)(#op_type, ::__ascemu::tiling_class<name>);

#define REGISTER_TILING_DEFAULT(name) __ascemu_tiling_default__(name)
#define REGISTER_TILING_FOR_TILINGKEY(expression, ...) __ascemu_tiling_keyed__(expression, TILING_KEY_VAR, __VA_ARGS__)
#define REGISTER_NONE_TILING
// Up to eight keys. A shorter list is repeated to fill them.
#define TILING_KEY_LIST(...) \
    __ASCEMU_KEYS(__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
        __VA_ARGS__, )
#define __ASCEMU_KEYS(a, b, c, d, e, f, g, h, ...)                                                       \
    (TILING_KEY_IS(a) || TILING_KEY_IS(b) || TILING_KEY_IS(c) || TILING_KEY_IS(d) || TILING_KEY_IS(e) || \
     TILING_KEY_IS(f) || TILING_KEY_IS(g) || TILING_KEY_IS(h))

#define GET_TILING_DATA_WITH_STRUCT(type, name, pointer) type name = ::__ascemu::load<type>(pointer)
#define GET_TILING_DATA(name, pointer) \
    __ascemu_tiling_type__ name = ::__ascemu::load_default<__ascemu_tiling_type__>(pointer, __ascemu_tiling_guard__)
#define GET_TILING_DATA_MEMBER(type, member, name, pointer) auto name = ::__ascemu::load<type>(pointer).member
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, pointer) const type* name = reinterpret_cast<const type*>(pointer)
#define COPY_TILING_WITH_STRUCT(type, from, name) \
    const type name##_copy = ::__ascemu::load<type>(from), *name = &name##_copy
#define COPY_TILING_WITH_ARRAY(type, length, from, name) \
    type name##_copy[length];                            \
    memcpy(name##_copy, from, sizeof name##_copy);       \
    const type(*name)[length] = &name##_copy
inline void copy_data_align64(uint8_t* to, const uint8_t* from, int64_t size) { memcpy(to, from, size); }
