// The shape that the high-level library's tiling functions take.
#pragma once
#include <string>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "error_codes.h"
#include "types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_ == UNKNOWN_RANK ? 0 : dims_.size(); }
    int64_t GetDim(size_t idx) const { return idx < dims_.size() ? dims_[idx] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t idx, int64_t value)
    {
        if (idx >= dims_.size()) return GRAPH_FAILED;
        dims_[idx] = value;
        return GRAPH_SUCCESS;
    }

    // 0 without dimensions, and -1 if one is unknown.
    int64_t GetShapeSize() const
    {
        int64_t size = !dims_.empty();
        for (int64_t extent : dims_) {
            if (extent == UNKNOWN_DIM || extent == UNKNOWN_DIM_NUM) return UNKNOWN_DIM;
            if (__builtin_mul_overflow(size, extent, &size)) return 0;
        }
        return size;
    }

    void __ascemu_put() const { __ascemu::put(dims_); }

private:
    std::vector<int64_t> dims_;
};

}  // namespace ge
