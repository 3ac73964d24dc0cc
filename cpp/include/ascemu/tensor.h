// How tensors are held in C++: which Python tensor or address they mean, and which part of it.
// Slicing one sends nothing. basic_api/kernel_tensor.h has the classes that kernels use.
#pragma once
#include "call.h"

namespace __ascemu {

template <class T>
constexpr int64_t bits = std::is_same_v<element<T>, int4b_t> ? 4 : 8 * sizeof(element<T>);

// Lengths and offsets count bits, so that they mean the same under any element type.
struct Part {
    int64_t offset_bits = 0;
    int64_t length_bits = -1;  // Negative: as far as the whole goes.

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
    uintptr_t origin = 0;  // What SetGlobalBuffer was given, and where. It decides the allocation.
    Site site;
    uint8_t read_mode = 0, write_mode = 0;
};

// What `tensor(i)` gives. Reading and writing it are the tensor's GetValue and SetValue.
template <class Tensor, class T>
struct Reference {
    Tensor tensor;
    uint64_t index;

    operator T() const { return tensor.GetValue(index); }
    T* operator&() const { return (T*)tensor.GetPhyAddr(index); }
    Reference& operator=(T value) { return tensor.SetValue(index, value), *this; }
    Reference& operator=(const Reference& other) { return *this = T(other); }
#define __ASCEMU_UPDATE(op) \
    template <class U>      \
    Reference& operator op##=(U value) { return *this = T(T(*this) op value); }
    __ASCEMU_UPDATE(+) __ASCEMU_UPDATE(-) __ASCEMU_UPDATE(*) __ASCEMU_UPDATE(/) __ASCEMU_UPDATE(%)
    __ASCEMU_UPDATE(&) __ASCEMU_UPDATE(|) __ASCEMU_UPDATE(^) __ASCEMU_UPDATE(<<) __ASCEMU_UPDATE(>>)
#undef __ASCEMU_UPDATE
    Reference& operator++() { return *this += 1; }
    Reference& operator--() { return *this -= 1; }
    T operator++(int) { T old = *this; return *this = T(old + 1), old; }
    T operator--(int) { T old = *this; return *this = T(old - 1), old; }
    void __ascemu_put() const { put(T(*this)); }
};

}  // namespace __ascemu
