// How host code gives the library's calculators a shape and an element type.
// paths: tiling/utils/types.h
#pragma once
#include "../../graph/tensor.h"
#include "../../graph/types.h"

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
}  // namespace AscendC
