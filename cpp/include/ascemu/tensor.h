// How tensors are held in C++: which Python tensor or address they mean, and which part of it.
// Slicing one sends nothing. basic_api/kernel_tensor.h has the classes that kernels use.
#pragma once
#include "call.h"

namespace __ascemu {

template <class T>
constexpr int64_t bits = std::is_same_v<element<T>, int4b_t> ? 4 : 8 * sizeof(element<T>);

struct Part : Place {
    void skip(int64_t count_bits)
    {
        offset_bits += count_bits;
        if (length_bits >= 0) length_bits = length_bits > count_bits ? length_bits - count_bits : 0;
    }
    void put() const { __ascemu_word(offset_bits), __ascemu_word(length_bits); }
};

struct Local : Part {
    Object whole;
    Word dtype = 0;  // Of `whole`, while this is still that tensor as Python returned it.
};

struct Global : Part {
    Site site;  // Of SetGlobalBuffer. The pointer that it was given is the key, and decides the allocation.
    uint8_t read_mode = 0, write_mode = 0;
};

// Sends the tensor whose Place this is.
template <class Tensor>
void put_around(const void* place)
{
    if (!place) ask("lang.calling.origin.here");
    reinterpret_cast<const Tensor*>(static_cast<const char*>(place) - Tensor::__ascemu_place_at())->__ascemu_put();
}

template <size_t size>
using Bits = std::conditional_t<size == 1, uint8_t, std::conditional_t<size == 2, uint16_t,
                                std::conditional_t<size == 4, uint32_t, uint64_t>>>;

template <class T, class Tensor>
__attribute__((always_inline)) inline T load_element(const Tensor& tensor, const Place& place, Word index)
{
    constexpr auto load = sizeof(T) == 1 ? __ascemu_load1 : sizeof(T) == 2 ? __ascemu_load2
                        : sizeof(T) == 4 ? __ascemu_load4 : __ascemu_load8;
    if constexpr (bits<T> < 8) return ask<T>("lang.BaseTensor.get_value", tensor, index);
    else if constexpr (std::is_same_v<T, bool>) return load(&place, put_around<Tensor>, index) != 0;
    else return __builtin_bit_cast(T, Bits<sizeof(T)>(load(&place, put_around<Tensor>, index)));
}

template <class T, class Tensor>
__attribute__((always_inline)) inline void store_element(const Tensor& tensor, const Place& place, Word index, T value)
{
    constexpr auto store = sizeof(T) == 1 ? __ascemu_store1 : sizeof(T) == 2 ? __ascemu_store2
                         : sizeof(T) == 4 ? __ascemu_store4 : __ascemu_store8;
    if constexpr (bits<T> < 8) call("lang.BaseTensor.set_value", tensor, index, value);
    else store(&place, put_around<Tensor>, index, __builtin_bit_cast(Bits<sizeof(T)>, value));
}

}  // namespace __ascemu
