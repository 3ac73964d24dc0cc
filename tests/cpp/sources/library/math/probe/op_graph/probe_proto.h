#pragma once
#include "graph/operator_reg.h"

namespace ge {
REG_OP(Probe)
    .INPUT(x, TensorType({DT_INT32, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_INT32, DT_FLOAT}))
    .ATTR(fault, String, "")
    .OP_END_FACTORY_REG(Probe)
}
