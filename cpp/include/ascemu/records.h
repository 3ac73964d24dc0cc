// Records and enums that reach Python. Those that Python declares get their members from <ascemu/shared.h>,
// which cpp/builds/shared.py writes after reading how these macros are used.
#pragma once
#include <ascemu/shared.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire.h"

#define __ASCEMU_KNOWN_ENUM(name, text) constexpr const char* __ascemu_enum(name) { return text; }
#define __ASCEMU_ENUM(name, base, path) \
    enum class name : base { __ASCEMU_SHARED(__ASCEMU_ENUM_##name) }; __ASCEMU_KNOWN_ENUM(name, #path)
#define __ASCEMU_PLAIN_ENUM(name, base, path) \
    enum name : base { __ASCEMU_SHARED(__ASCEMU_ENUM_##name) }; __ASCEMU_KNOWN_ENUM(name, #path)
#define __ASCEMU_NAMED_ENUM(name, base, ...) \
    enum class name : base { __VA_ARGS__ }; __ASCEMU_KNOWN_ENUM(name, #name ":" #__VA_ARGS__)
#define __ASCEMU_NAMED_PLAIN_ENUM(name, base, ...) \
    enum name : base { __VA_ARGS__ }; __ASCEMU_KNOWN_ENUM(name, #name ":" #__VA_ARGS__)

#define __ASCEMU_VISITS(text, ...)                                  \
    static constexpr const char* __ascemu_record() { return text; } \
    template <class __ascemu_Visitor>                               \
    void __ascemu_visit(__ascemu_Visitor __ascemu_visitor) { __ascemu_visitor(__VA_ARGS__); }
#define __ASCEMU_RECORD(path, ...) __ASCEMU_VISITS(#path " " #__VA_ARGS__, __VA_ARGS__)
#define __ASCEMU_FIELDS(name, path) __ASCEMU_SHARED(__ASCEMU_FIELDS_##name)
#define __ASCEMU_CONSTRUCTOR(name, count) __ASCEMU_SHARED(__ASCEMU_CONSTRUCTOR_##name##_##count)
#define __ASCEMU_ACCESSORS(name)                        \
    __ASCEMU_SHARED(__ASCEMU_ACCESSORS_##name)          \
    size_t GetDataSize() const { return sizeof *this; } \
    void SaveToBuffer(void* to, size_t room) const { ::__ascemu::save(to, room, this, sizeof *this); }

namespace __ascemu {

inline void save(void* to, size_t room, const void* from, size_t size)
{
    if (room < size) fprintf(stderr, "SaveToBuffer: %zu bytes of tiling data do not fit in %zu\n", size, room), abort();
    memcpy(to, from, size);
}

}  // namespace __ascemu
