// Lists whose elements follow their header in memory, and the buffer that a tiling function fills.
// paths: exe_graph/runtime/tiling_data.h runtime/continuous_vector.h
#pragma once
#include <ascemu/tiling.h>

#include <memory>
#include <new>
#include <vector>

#include "../../graph/error_codes.h"
#include "../../securec.h"

namespace gert {

class ContinuousVector {
public:
    template <typename T>
    static std::unique_ptr<uint8_t[]> Create(size_t capacity, size_t& total_size)
    {
        if (__builtin_mul_overflow(capacity, sizeof(T), &total_size)) return nullptr;
        if (__builtin_add_overflow(total_size, sizeof(ContinuousVector), &total_size)) return nullptr;
        auto bytes = std::make_unique<uint8_t[]>(total_size);
        (new (bytes.get()) ContinuousVector)->Init(capacity);
        return bytes;
    }
    template <typename T>
    static std::unique_ptr<uint8_t[]> Create(const size_t capacity)
    {
        size_t total_size;
        return Create<T>(capacity, total_size);
    }

    void Init(const size_t capacity) { capacity_ = capacity, size_ = 0; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetSize() const { return size_; }
    ge::graphStatus SetSize(const size_t size)
    {
        return size > capacity_ ? ge::GRAPH_FAILED : (size_ = size, ge::GRAPH_SUCCESS);
    }
    const void* GetData() const { return this + 1; }
    void* MutableData() { return this + 1; }

private:
    size_t capacity_, size_;
};

template <typename T>
class TypedContinuousVector : private ContinuousVector {
public:
    using ContinuousVector::GetCapacity;
    using ContinuousVector::GetSize;
    using ContinuousVector::SetSize;
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector {
public:
    template <typename T>
    ContinuousVector* Add(size_t inner_vector_capacity)
    {
        auto* row = reinterpret_cast<ContinuousVector*>(
            rows_.emplace_back(ContinuousVector::Create<T>(inner_vector_capacity)).get());
        return row->SetSize(inner_vector_capacity), row;
    }
    size_t GetSize() const { return rows_.size(); }
    const ContinuousVector* Get(const size_t index) const
    {
        return index < rows_.size() ? reinterpret_cast<const ContinuousVector*>(rows_[index].get()) : nullptr;
    }

private:
    std::vector<std::unique_ptr<uint8_t[]>> rows_;
};

class TilingData {
public:
    static std::unique_ptr<uint8_t[]> CreateCap(const size_t cap_size)
    {
        auto bytes = std::make_unique<uint8_t[]>(sizeof(TilingData) + cap_size);
        (new (bytes.get()) TilingData)->Init(cap_size, bytes.get() + sizeof(TilingData));
        return bytes;
    }
    TilingData(const TilingData&) = delete;

    void Init(const size_t cap_size, void* const data) { capacity_ = cap_size, size_ = 0, data_ = data; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(const size_t size) { size_ = size; }
    void* GetData() { return __ascemu::Mirror::update(), data_; }
    const void* GetData() const { return __ascemu::Mirror::update(), data_; }

    void* Expand(size_t size)
    {
        if (size_ > capacity_ || size > capacity_ - size_) return nullptr;
        return static_cast<char*>(data_) + (size_ += size) - size;
    }
    template <typename T>
    ge::graphStatus Append(const T* data, size_t append_num)
    {
        void* to = append_num > capacity_ ? nullptr : Expand(sizeof(T) * append_num);
        return to ? (memcpy(to, data, sizeof(T) * append_num), ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }
    template <typename T>
    ge::graphStatus Append(const T& data) { return Append(&data, 1); }

private:
    TilingData() = default;
    size_t capacity_, size_;
    alignas(16) void* data_;
};

template <typename T>
TilingData& operator<<(TilingData& out, const T& data) { return out.Append(data), out; }

}  // namespace gert
