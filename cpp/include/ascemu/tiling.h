// The macros with which operator projects define a tiling struct and read it in the kernel.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

namespace ascemu {

inline void save(void* to, size_t room, const void* from, size_t size)
{
    if (room < size) {
        fprintf(stderr, "SaveToBuffer: %zu bytes of tiling data do not fit in %zu\n", size, room);
        abort();
    }
    memcpy(to, from, size);
}

template <class T>
T load(const void* from)
{
    T value;
    memcpy(static_cast<void*>(&value), from, sizeof value);
    return value;
}

inline uint64_t tiling_key;

}  // namespace ascemu

#define BEGIN_TILING_DATA_DEF(name)                                                          \
    __ascemu_tiling_defined__(name) struct alignas(8) name {                                 \
        size_t GetDataSize() const { return sizeof *this; }                                  \
        void SaveToBuffer(void* to, size_t room) const { ::ascemu::save(to, room, this, sizeof *this); }
#define TILING_DATA_FIELD_DEF(type, field)          \
    type field{};                                   \
    void set_##field(type value) { field = value; } \
    type get_##field() const { return field; }
#define TILING_DATA_FIELD_DEF_ARR(type, length, field)                    \
    type field[length]{};                                                 \
    void set_##field(const type* values) { memcpy(field, values, sizeof field); } \
    type* get_##field() { return field; }
#define TILING_DATA_FIELD_DEF_STRUCT(type, field) alignas(8) type field{};
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(operation, name) __ascemu_tiling_registered__(name)
#define REGISTER_TILING_DEFAULT(name) __ascemu_tiling_default__(name)

#define GET_TILING_DATA_WITH_STRUCT(type, name, pointer) type name = ::ascemu::load<type>(pointer)
#define GET_TILING_DATA(name, pointer) GET_TILING_DATA_WITH_STRUCT(__ascemu_tiling_type__, name, pointer)
#define GET_TILING_DATA_MEMBER(type, member, name, pointer) auto name = ::ascemu::load<type>(pointer).member
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, pointer) const type* name = reinterpret_cast<const type*>(pointer)
#define COPY_TILING_WITH_STRUCT(type, from, name) \
    const type name##_copy = ::ascemu::load<type>(&(from)), *name = &name##_copy
#define COPY_TILING_WITH_ARRAY(type, length, from, name) \
    type name##_copy[length];                            \
    memcpy(name##_copy, from, sizeof name##_copy);       \
    const type(*name)[length] = &name##_copy
#define REGISTER_NONE_TILING

#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR ::ascemu::tiling_key
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define ICPU_SET_TILING_KEY(key) (::ascemu::tiling_key = (key))
