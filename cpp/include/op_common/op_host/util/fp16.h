// The operator libraries' names for the host's 16-bit numbers.
// paths: {op_host/,}util/{fp16,bfloat16}.h op_common/op_host/util/bfloat16.h
#pragma once
#include "../../../opdev/bfloat16.h"

namespace Ops::Base {
using op::bfloat16;
using op::fp16_t;
}  // namespace Ops::Base
