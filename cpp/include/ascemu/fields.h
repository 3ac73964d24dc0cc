// The numbers in a plain struct and where they lie, by which the host's tiling struct is held against the kernel's.
#pragma once
#include "call.h"

namespace __ascemu {

// clang calls it as it would printf: for a field, with an indent, the type, the name and the field itself.
struct FieldPutter {
    uintptr_t start, size;

    template <class Field>
    void operator()(const char*, const char*, const char*, const char* name, const Field& field) const
    {
        if constexpr (dtype_code<Field>() != 0) {
            uintptr_t offset = uintptr_t(&field) - start;
            if (offset < size) open_list(), Putter()(name, offset, dtype_code<Field>()), close_list();  // not a bit field
        }
    }
    void operator()(const char*, const char* = nullptr, const char* = nullptr, const char* = nullptr) const {}
    void operator()(...) const {}
};

// Sends a list, which is empty under g++: it cannot list a struct's fields.
struct Fields {
    void (*put_each)() = [] {};
    void __ascemu_put() const { open_list(), put_each(), close_list(); }
};

template <class T>
void put_fields()
{
#ifdef __clang__
    if constexpr (std::is_class_v<T>) {
        alignas(T) static char room[sizeof(T)];
        __builtin_dump_struct(reinterpret_cast<T*>(room), FieldPutter{uintptr_t(room), sizeof room});
    }
#endif
}

}  // namespace __ascemu
