// Shapes, strides and formats, as an operator's host functions see them.
// paths: exe_graph/runtime/{storage_shape,storage_format,stride,range,expand_dims_type}.h runtime/storage_shape.h
#pragma once
#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <limits>

#include "../../graph/error_codes.h"
#include "../../graph/types.h"

namespace __ascemu {

// A number for each axis. What would not fit is dropped, as in the toolkit.
class PerAxis {
public:
    static constexpr size_t kMaxDimNum = 25;
    PerAxis() = default;
    PerAxis(const std::initializer_list<int64_t>& values)
    {
        if (values.size() <= kMaxDimNum)
            for (int64_t value : values) append(value);
    }
    size_t GetDimNum() const { return count_; }
    void SetDimNum(const size_t dim_num) { count_ = dim_num; }
    const int64_t& operator[](const size_t idx) const { return values_[idx]; }
    int64_t& operator[](const size_t idx) { return values_[idx]; }

protected:
    static constexpr int64_t invalid = std::numeric_limits<int64_t>::min();
    int64_t get(size_t axis) const { return axis < kMaxDimNum ? values_[axis] : invalid; }
    // The count rises to `axis`, not past it, so setting a new axis does not add it.
    void set(size_t axis, int64_t value)
    {
        if (axis < kMaxDimNum) values_[axis] = value, count_ = std::max(count_, axis);
    }
    void append(int64_t value) { if (count_ < kMaxDimNum) values_[count_++] = value; }
    bool equals(const PerAxis& other) const
    {
        return count_ == other.count_ && std::equal(values_, values_ + count_, other.values_);
    }

private:
    size_t count_ = 0;
    int64_t values_[kMaxDimNum] = {};
};

}  // namespace __ascemu

namespace gert {

struct Shape : __ascemu::PerAxis {
    static constexpr int64_t kInvalidDimValue = invalid;
    Shape() {}
    Shape(const std::initializer_list<int64_t>& args) : PerAxis(args) {}
    bool operator==(const Shape& other) const { return equals(other); }
    bool operator!=(const Shape& other) const { return !equals(other); }
    bool IsScalar() const { return !GetDimNum(); }
    void SetScalar() { SetDimNum(0); }
    int64_t GetDim(const size_t idx) const { return get(idx); }
    void SetDim(size_t idx, const int64_t dim_value) { set(idx, dim_value); }
    Shape& AppendDim(const int64_t value) { return append(value), *this; }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < GetDimNum(); ++axis)
            if (__builtin_mul_overflow(size, get(axis), &size)) return kInvalidDimValue;
        return size;
    }
};

struct Stride : __ascemu::PerAxis {
    static constexpr int64_t kInvalidStrideValue = invalid;
    Stride() {}
    Stride(const std::initializer_list<int64_t>& args) : PerAxis(args) {}
    bool operator==(const Stride& other) const { return equals(other); }
    bool operator!=(const Stride& other) const { return !equals(other); }
    int64_t GetStride(const size_t idx) const { return get(idx); }
    void SetStride(size_t idx, const int64_t stride) { set(idx, stride); }
    Stride& AppendStride(const int64_t value) { return append(value), *this; }
};

struct StorageShape {
    StorageShape() {}
    StorageShape(const std::initializer_list<int64_t>& origin_shape,
        const std::initializer_list<int64_t>& storage_shape)
        : origin_(origin_shape), storage_(storage_shape) {}
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

// Only the graph engine inserts axes, so this is always the empty rule.
struct ExpandDimsType {};

struct StorageFormat {
    StorageFormat() {}
    StorageFormat(const ge::Format origin_format, const ge::Format storage_format, const ExpandDimsType&)
        : origin_(origin_format), storage_(storage_format) {}
    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }
    void SetOriginFormat(const ge::Format format) { origin_ = format; }
    void SetStorageFormat(const ge::Format format) { storage_ = format; }
    bool operator==(const StorageFormat& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageFormat& other) const { return !(*this == other); }

private:
    ge::Format origin_ = ge::FORMAT_ND, storage_ = ge::FORMAT_ND;
};

template <typename T>
class Range {
public:
    Range() = default;
    Range(T* min, T* max) : min_(min), max_(max) {}
    explicit Range(T* same_ele) : Range(same_ele, same_ele) {}
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }
    const T* GetMin() const { return min_; }
    const T* GetMax() const { return max_; }
    T* GetMin() { return min_; }
    T* GetMax() { return max_; }

private:
    T *min_ = nullptr, *max_ = nullptr;
};

}  // namespace gert
