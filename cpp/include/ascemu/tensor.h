// How tensors are held in C++: which Python tensor or address they mean, and which part of it.
// Slicing one sends nothing. cpp/api/tensors.py declares the classes that kernels use.
#pragma once
#include <initializer_list>

#include "wire.h"

namespace AscendC {

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif
constexpr int K_MAX_DIM = 8;

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

struct ShapeInfo {
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(uint8_t dim, const uint32_t sizes[], uint8_t originalDim, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dim), originalShapeDim(originalDim), dataFormat(format)
    {
        for (int i = 0; i < dim && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
        for (int i = 0; i < originalDim && i < K_MAX_DIM; ++i) originalShape[i] = originalSizes[i];
    }
    ShapeInfo(uint8_t dim, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dim, sizes, dim, sizes, format) {}

    void ascemu_put() const
    {
        if (!shapeDim && !originalShapeDim) return ascemu::tagged(ascemu::NONE);
        ascemu::tagged(ascemu::SHAPE);
        ascemu::put_array(shape, shapeDim);
        ascemu::put_array(originalShape, originalShapeDim);
        ascemu::put(dataFormat);
        ascemu::tagged(ascemu::END);
    }
};

}  // namespace AscendC

namespace ascemu {

template <class T, bool = is_tensor_trait<T>>
struct Element { using type = T; };
template <class T>
struct Element<T, true> { using type = typename T::LiteType; };
template <class T>
using element = typename Element<T>::type;

template <class T>
constexpr int64_t bits = std::is_same_v<element<T>, int4b_t> ? 4 : 8 * sizeof(element<T>);

// Lengths and offsets count bits, so that they mean the same under any element type.
struct Part {
    int64_t length_bits = -1;  // Negative: as far as the whole goes.
    AscendC::ShapeInfo shape_info;

    void skip(int64_t count_bits)
    {
        if (length_bits >= 0) length_bits = length_bits > count_bits ? length_bits - count_bits : 0;
    }
    void put_part() const { word(length_bits), shape_info.ascemu_put(); }
};

struct Local : Object, Part {
    int64_t offset_bits = 0;
    bool whole = true;  // It is the Python tensor as that was returned.

    Local() = default;
    explicit Local(Blank) {}
    void put_as(Word dtype) const
    {
        if (whole && ascemu_handle) return Object::ascemu_put();
        tagged(VIEW, dtype), word(ascemu_handle), word(offset_bits), put_part();
    }
    void ascemu_get() { *this = Local(), Object::ascemu_get(); }
};

struct Global : Part {
    uintptr_t origin = 0;  // What SetGlobalBuffer was given, and where. It decides the allocation.
    Site site{nullptr, 0};
    int64_t offset_bits = 0;
    uint8_t read_mode = 0, write_mode = 0;

    void put_as(Word dtype) const
    {
        tagged(GLOBAL, dtype | read_mode << 16 | Word(write_mode) << 24);
        word(origin), word(site.packed()), word(offset_bits), put_part();
    }
    void ascemu_get() { *this = Global(), next(), origin = next(), length_bits = next(); }
};

// What `tensor(i)` gives. Reading and writing it are the tensor's GetValue and SetValue.
template <class Tensor, class T>
struct Reference {
    Tensor tensor;
    Located<uint64_t> index;

    operator T() const { return tensor.GetValue(index.value, index.site); }
    Reference& operator=(T value) { return tensor.SetValue(index.value, value, index.site), *this; }
    Reference& operator=(const Reference& other) { return *this = T(other); }
#define ASCEMU_UPDATE(op) \
    template <class U>    \
    Reference& operator op##=(U value) { return *this = T(T(*this) op value); }
    ASCEMU_UPDATE(+) ASCEMU_UPDATE(-) ASCEMU_UPDATE(*) ASCEMU_UPDATE(/) ASCEMU_UPDATE(%)
    ASCEMU_UPDATE(&) ASCEMU_UPDATE(|) ASCEMU_UPDATE(^) ASCEMU_UPDATE(<<) ASCEMU_UPDATE(>>)
#undef ASCEMU_UPDATE
    Reference& operator++() { return *this += 1; }
    Reference& operator--() { return *this -= 1; }
    T operator++(int) { T old = *this; return *this = T(old + 1), old; }
    T operator--(int) { T old = *this; return *this = T(old - 1), old; }
    void ascemu_put() const { put(T(*this)); }
};

}  // namespace ascemu
