// What changes when a kernel is built as part of its operator: the key is a literal, and the tiling's size is known.
#pragma once
#include "fields.h"
#include "tiling.h"

namespace __ascemu {

template <class T, class From>
T load_tiling(const From& from, bool is_whole)
{
    if constexpr (std::is_pointer_v<From>) {
        static bool is_described;
        Fields fields = is_described ? Fields() : Fields{put_fields<T>};
        is_described = true;
        call("cpp.operators.checks.tiling_read", uintptr_t(from), sizeof(T), is_whole, uintptr_t(&is_described), fields);
    }
    return load<T>(from);
}

}  // namespace __ascemu

#undef TILING_KEY_IS
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#undef GET_TILING_DATA
#undef GET_TILING_DATA_WITH_STRUCT
#define __ASCEMU_WHOLE_TILING(name, pointer, ...) __VA_ARGS__ name = ::__ascemu::load_tiling<__VA_ARGS__>(pointer, true)
#define GET_TILING_DATA(name, pointer) __ASCEMU_WHOLE_TILING(name, pointer, __ascemu_tiling_type__)
#define GET_TILING_DATA_WITH_STRUCT(type, name, pointer) type name = ::__ascemu::load_tiling<type>(pointer, false)
